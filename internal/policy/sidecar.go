package policy

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncgov/syncgov/internal/object"
)

// Sidecars is what the chart says about injecting the sidecar.
type Sidecars struct {
	// Enabled honours LabelProxy on pods.
	Enabled bool
	Image   Image
	// Resources holds only what the chart names.
	Resources corev1.ResourceRequirements
	ArgoCD    ArgoController
}

// Image is syncgov's image.
type Image struct {
	Name string
	// Assumed is true where the configuration names none, and Name is the default.
	Assumed    bool
	PullPolicy corev1.PullPolicy
	// PullSecrets are named in the pod's own namespace.
	PullSecrets []string
}

// DefaultRepository is a name that this project does not own. Whoever takes it must not get to run code.
const DefaultRepository = "ghcr.io/syncgov/syncgov"

// Unpublished says whether the image has that name, with no digest to vouch for it.
func (i Image) Unpublished() bool {
	repository, _, _ := strings.Cut(i.Name, ":")
	return repository == DefaultRepository && !strings.Contains(i.Name, "@")
}

// Policy is the pull policy to give a container.
func (i Image) Policy() corev1.PullPolicy {
	if i.Unpublished() {
		return corev1.PullNever
	}
	return i.PullPolicy
}

// ArgoController says what Argo CD's application controller gets, with no label of ours.
type ArgoController struct {
	Namespace  string
	Selector   labels.Selector
	BoundCalls bool
	// RelistInterval is zero for no relists, and nil to leave them as they are.
	RelistInterval *time.Duration
}

// GetsAnything is true where the chart asks for a change to that controller's pod.
func (a ArgoController) GetsAnything() bool { return a.BoundCalls || a.RelistInterval != nil }

// Is says whether a pod is that controller's.
func (a ArgoController) Is(namespace string, podLabels object.StringMap) bool {
	return a.Selector != nil && namespace == a.Namespace && a.Selector.Matches(podLabels)
}
