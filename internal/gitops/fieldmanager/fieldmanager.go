// Package fieldmanager is the one table of what syncgov knows about writers, by their names in managedFields.
package fieldmanager

import "strings"

// The names that other packages need one by one.
const (
	ArgoCD    = "argocd-controller"
	Kustomize = "kustomize-controller"
	Helm      = "helm"
	// HPA is the HPA controller's on most clusters.
	HPA  = "kube-controller-manager"
	KEDA = "keda"
)

// Trait is a set of things that are true of a writer.
type Trait uint8

// The traits.
const (
	// Deploys writes rendered manifests.
	Deploys Trait = 1 << iota
	// ByHand is the tool of a person, or of a script.
	ByHand
	// Autoscales is the HPA controller or KEDA. These names are advised for all of Argo CD, so each is exact.
	Autoscales
	// Releases scales a Deployment with a plain update, as a step of a progressive release.
	Releases
	// DryRunsFirst applies a manifest on each reconcile, but only if its dry run shows a change.
	DryRunsFirst
	// IgnoresOutcome does not look at what its write has stored, so a kept value never makes it write again.
	IgnoresOutcome
)

// known is searched in order. A name that ends in * stands for all that start with it.
var known = []struct {
	name   string
	traits Trait
}{
	{ArgoCD, Deploys},
	{Kustomize, Deploys | DryRunsFirst},
	{"flux-operator", Deploys | DryRunsFirst},
	{"helm-controller", Deploys | IgnoresOutcome},
	{"helm-operator", Deploys | IgnoresOutcome},
	{Helm + "*", Deploys},
	{"kubectl", Deploys | ByHand},
	{"kubectl-client-side-apply", Deploys | ByHand},
	{"kubectl-replace", Deploys | ByHand},
	{"kubectl*", ByHand},
	{"oc", ByHand},
	{"k9s*", ByHand},
	{"Mozilla*", ByHand}, // A dashboard.
	{"argocd*", ByHand},  // Its UI and CLI.
	{HPA, Autoscales},
	{"vpa-recommender", Autoscales}, // GKE.
	{"k3s", Autoscales},
	{"kubelite", Autoscales}, // MicroK8s.
	{KEDA, Autoscales},
	{"keda-operator", Autoscales},
	{"rollouts*", Releases},
	{"argo-rollouts*", Releases},
	{"flagger*", Releases},
}

// Is says whether a field manager has any of the traits.
func Is(manager string, traits Trait) bool {
	for _, each := range known {
		if prefix, open := strings.CutSuffix(each.name, "*"); manager == each.name || open && strings.HasPrefix(manager, prefix) {
			return each.traits&traits != 0
		}
	}
	return false
}
