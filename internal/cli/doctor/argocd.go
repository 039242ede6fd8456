package doctor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// argoCD is the Argo CD of the cluster. What was not found is an Object that does not exist.
type argoCD struct {
	settings, parameters, controller object.Object
	// selected is false where argocd.controllerSelector misses the controller.
	selected bool
	// guessed is true where nothing shows that the settings are Argo CD's.
	guessed bool
	// operator names the ArgoCD resource from which an operator generates the rest, if one does.
	operator string
	// err is why some of it could not be read.
	err error
}

func (e *examination) checkArgoCD(ctx context.Context) ([]Finding, error) {
	argo := e.findArgoCD(ctx)
	if argo.err != nil && !argo.settings.Exists() {
		return nil, argo.err
	}
	findings, err := e.missingDiffEntries(ctx, argo)
	switch {
	case err != nil || argo.err != nil:
		return findings, cmp.Or(err, argo.err)
	case !argo.settings.Exists():
		return e.forTheHub(findings), nil
	default:
		return argo.hedged(slices.Concat(findings, e.destinations(), e.misplaced(argo), e.shortSyncTimeout(argo), e.relists(argo))), nil
	}
}

func (e *examination) findArgoCD(ctx context.Context) *argoCD {
	if e.argo == nil {
		e.argo = new(argoCD)
		e.argo.err = e.readArgoCD(ctx, e.argo)
	}
	return e.argo
}

// readArgoCD looks for argocd-cm where the chart says, and then anywhere.
func (e *examination) readArgoCD(ctx context.Context, argo *argoCD) (err error) {
	argo.settings, err = e.Lookup(ctx, apiclient.ConfigMaps.Named(e.Config.ArgoCD.Namespace, argocd.SettingsName))
	if err == nil && !argo.settings.Exists() {
		err = e.findStraySettings(ctx, argo)
	}
	namespace := cmp.Or(argo.settings.Namespace, e.Config.ArgoCD.Namespace)
	argo.operator = argocd.OperatorResource(&argo.settings)
	argo.controller.Ref = object.Ref{Kind: "StatefulSet", Namespace: namespace, Name: cmp.Or(argo.operator, "argocd") + "-application-controller"}
	if !argo.settings.Exists() {
		return err
	}

	usualName := argo.controller.Name
	for _, resource := range []apiclient.Resource{apiclient.Deployments, apiclient.StatefulSets} {
		if _, err := e.Client.List(ctx, resource.In(namespace), func(o *object.Object) {
			if selected := e.Config.ArgoCD.ControllerSelector.Matches(o.Labels); selected || o.Name == usualName && !argo.selected {
				argo.controller, argo.selected = *o, selected
			}
		}); err != nil {
			return err
		}
	}
	argo.parameters, err = e.Lookup(ctx, apiclient.ConfigMaps.Named(namespace, argocd.ParametersName))
	return err
}

// misplaced finds chart values that do not lead to Argo CD. What acts on its controller fails without them.
func (e *examination) misplaced(argo *argoCD) (findings []Finding) {
	level, told, controller := Info, e.Config.ArgoCD, &argo.controller
	if e.Config.Sync.RestartHungController || e.Config.Proxy.ArgoCD.GetsAnything() {
		level = Warning
	}
	if controller.Namespace != told.Namespace {
		findings = append(findings, Finding{
			Level: level, Fix: "Set the chart value argocd.namespace to " + controller.Namespace + ".",
			Message: fmt.Sprintf("Argo CD runs in %s, and syncgov looks for it in %s.", controller.Namespace, told.Namespace),
		})
	}
	if argo.selected {
		return findings
	}
	const nameLabel = "app.kubernetes.io/name"
	finding := Finding{
		Level: level, Fix: "Set the chart value argocd.controllerSelector to labels that it and its pod have.",
		Message: fmt.Sprintf("No workload in %s matches %s, so Argo CD's application controller is taken to be %s.", controller.Namespace, told.ControllerSelector, controller.Ref),
	}
	if name := controller.Labels.Get(nameLabel); name != "" {
		finding.Fix = fmt.Sprintf("Set the chart value argocd.controllerSelector to %s=%s.", nameLabel, name)
	}
	return append(findings, finding)
}

func (a *argoCD) container() rawjson.Value {
	containers := a.controller.Spec.Get("template.spec.containers")
	if own := containers.Get(`#(name%"*application-controller")`); own.Exists() {
		return own
	}
	return containers.Get("0")
}

func (a *argoCD) variable(name string) string {
	return a.container().Get(`env.#(name=="` + name + `").value`).Str
}

// option is a setting of the application controller, by its three names.
type option struct{ flag, variable, parameter string }

// value gives a flag precedence over a variable, and that over argocd-cmd-params-cm, as Argo CD does.
func (a *argoCD) value(o option) string {
	var words []string
	for _, arg := range slices.Concat(a.container().Get("command").Array(), a.container().Get("args").Array()) {
		words = append(words, strings.SplitN(arg.Str, "=", 2)...)
	}
	switch i := slices.Index(words, o.flag); {
	case i < 0:
		return strings.TrimSpace(cmp.Or(a.variable(o.variable), rawjson.Pointer{"data", o.parameter}.In(a.parameters.Document).Str))
	case i+1 == len(words) || strings.HasPrefix(words[i+1], "--"):
		return strconv.FormatBool(true)
	default:
		return words[i+1]
	}
}

// inOperator names the place where a setting of the controller lasts.
func (a *argoCD) inOperator(fields string) string {
	return fmt.Sprintf("%s of ArgoCD/%s in %s, since its operator reverts other edits", fields, a.operator, a.controller.Namespace)
}

var imageTag = regexp.MustCompile(`:(v\d+\.\d+\.\d+)[^/:]*(@|$)`)

// version is nil where neither the image's tag nor the labels tell.
func (a *argoCD) version() *version.Version {
	text := a.controller.Labels.Get("app.kubernetes.io/version")
	if tag := imageTag.FindStringSubmatch(a.container().Get("image").Str); tag != nil {
		text = tag[1]
	}
	parsed, _ := version.ParseGeneric(text)
	if a.operator != "" && parsed != nil && parsed.Major() < 2 { // OpenShift GitOps tags images with its own version.
		return nil
	}
	return parsed
}
