package argocd

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// The annotation and the labels by which Argo CD tracks what it deploys.
const (
	TrackingAnnotation = "argocd.argoproj.io/tracking-id"
	InstanceLabel      = "argocd.argoproj.io/instance"
	// DefaultInstanceLabel is the one under label tracking, the default before Argo CD 3.
	DefaultInstanceLabel = "app.kubernetes.io/instance"
)

// FieldManager is the name under which Argo CD applies.
const FieldManager = fieldmanager.ArgoCD

// ControllerSuffix ends the name of the application controller's ServiceAccount, however it was installed.
const ControllerSuffix = "application-controller"

// Deployed says whether Argo CD writes an object. Its labels cannot tell, as charts set them too.
func Deployed(o *object.Object) bool {
	return o.Annotations.Has(TrackingAnnotation) ||
		slices.ContainsFunc(o.Entries, func(entry object.ManagedFieldsEntry) bool { return entry.Name == FieldManager })
}

// Tracker returns the Application that an object names as its own. Its namespace is empty for Argo CD's.
// Whoever writes the object can name any, so ask Deploys before acting on it.
func Tracker(o *object.Object) (types.NamespacedName, bool) {
	tracked, _, _ := strings.Cut(o.Annotations.Get(TrackingAnnotation), ":")
	app := types.NamespacedName{Name: strings.Clone(cmp.Or(tracked, o.Labels.Get(InstanceLabel), o.Labels.Get(DefaultInstanceLabel)))}
	namespace, name, elsewhere := strings.Cut(app.Name, "_")
	if elsewhere {
		app = types.NamespacedName{Namespace: namespace, Name: name}
	}
	if !isObjectName(app.Name) || elsewhere && len(validation.IsDNS1123Label(namespace)) > 0 {
		return types.NamespacedName{}, false
	}
	return app, true
}

// Deploys says whether an Application has an object in its manifests, on whichever cluster. Until
// Argo CD has compared it, its destination's namespace decides.
func Deploys(app *object.Object, ref object.Ref) bool {
	resources := app.Status.Get("resources")
	if !resources.Exists() {
		return ref.Namespace != "" && Subject(app).Destination.Namespace == ref.Namespace
	}
	// Argo CD also lists, for pruning, whatever only carries the Application's tracking-id.
	return slices.ContainsFunc(resources.Array(), func(resource rawjson.Value) bool {
		return isEntryOf(resource, ref) && !resource.Get("requiresPruning").Bool()
	})
}

// isEntryOf says whether an entry of status.resources stands for an object.
func isEntryOf(resource rawjson.Value, ref object.Ref) bool {
	return resource.Get("kind").Str == ref.Kind && resource.Get("namespace").Str == ref.Namespace && resource.Get("name").Str == ref.Name
}

// DeploysElsewhere says whether an Application names a cluster other than Argo CD's own, where an
// object of the same name may be another team's.
func DeploysElsewhere(app *object.Object) bool {
	to := Subject(app).Destination
	cluster := cmp.Or(to.Server, to.Name)
	return cluster != "" && !local.is(cluster)
}

func isObjectName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }
