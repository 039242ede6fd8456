package flux

import (
	"fmt"
	"strings"
)

func (r *Resource) controller() string {
	name, _, _ := strings.Cut(r.group(), ".")
	return name + "-controller"
}

func (r *Resource) group() string {
	switch r.Kind {
	case Kustomization.Kind:
		return Kustomization.Group
	case HelmRelease.Kind:
		return HelmRelease.Group
	default:
		return SourceGroup
	}
}

func (r *Resource) checkController() string {
	return fmt.Sprintf("Flux's %s is down, hung or busy. Start or restart it: kubectl get pods -A -l app=%[1]s", r.controller())
}

// kubectl starts a command. The group is there because other projects have kinds of these names.
func (r *Resource) kubectl(verb string) string {
	return fmt.Sprintf("kubectl %s -n %s %s.%s %s", verb, r.Namespace, strings.ToLower(r.Kind), r.group(), r.Name)
}

// request does what `flux reconcile` does. Flux takes any value that it has not handled yet.
func (r *Resource) request(annotations ...string) string {
	words := []string{r.kubectl("annotate --overwrite")}
	for _, name := range annotations {
		words = append(words, "reconcile.fluxcd.io/"+name+"="+r.resourceVersion)
	}
	return strings.Join(words, " ")
}

func (r *Resource) setSuspend(suspend bool) string {
	return fmt.Sprintf(`%s --type=merge -p '{"spec":{"suspend":%t}}'`, r.kubectl("patch"), suspend)
}
