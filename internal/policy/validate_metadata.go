package policy

import (
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Places lists both places of a pair.
var Places = [...]Place{InLabels, InAnnotations}

// Metadata is the labels and annotations of an object, or of the template inside one.
type Metadata struct {
	// Resource is what they end up on, and Kind is how a message calls their holder.
	Resource schema.GroupResource
	Kind     string
	// At is where they are in the object. It is nil for the template of a kind that has none.
	At                  rawjson.Pointer
	Labels, Annotations object.StringMap
	// Namespace is empty where it is not known.
	Namespace       string
	NamespaceLabels object.StringMap
}

// In returns the labels or the annotations.
func (m Metadata) In(place Place) object.StringMap {
	if place == InLabels {
		return m.Labels
	}
	return m.Annotations
}

// validPairs yields the keys of syncgov that have a valid value, and are in their place.
func (m Metadata) validPairs() iter.Seq2[Place, object.Pair] {
	return func(yield func(Place, object.Pair) bool) {
		for _, place := range Places {
			for _, pair := range m.In(place) {
				if strings.HasPrefix(pair.Key, Prefix) && fault(place, pair) == "" && !yield(place, pair) {
					return
				}
			}
		}
	}
}

var (
	metadataAt = rawjson.Pointer{"metadata"}
	templateAt = rawjson.Pointer{"spec", "template"}
)

// PodTemplates says where each kind of workload has its pod template.
var PodTemplates = map[schema.GroupKind]rawjson.Pointer{
	{Kind: "ReplicationController"}:         templateAt,
	{Group: "apps", Kind: "DaemonSet"}:      templateAt,
	{Group: "apps", Kind: "Deployment"}:     templateAt,
	{Group: "apps", Kind: "ReplicaSet"}:     templateAt,
	{Group: "apps", Kind: "StatefulSet"}:    templateAt,
	{Group: "argoproj.io", Kind: "Rollout"}: templateAt,
	{Group: "batch", Kind: "Job"}:           templateAt,
	{Group: "batch", Kind: "CronJob"}:       {"spec", "jobTemplate", "spec", "template"},
}

var templates = func() map[schema.GroupResource]Metadata {
	all := map[schema.GroupResource]Metadata{
		applicationSets: {Resource: applications, Kind: "Application template", At: templateAt.Child(metadataAt...)},
	}
	for kind, at := range PodTemplates {
		resource := schema.GroupResource{Group: kind.Group, Resource: strings.ToLower(kind.Kind) + "s"}
		all[resource] = Metadata{Resource: Pods, Kind: "pod template", At: at.Child(metadataAt...)}
	}
	return all
}()

// MetadataPlaces says where the objects of a resource have labels and annotations. It fills in none.
func MetadataPlaces(resource schema.GroupResource, kind string) (own, template Metadata) {
	return Metadata{Resource: resource, Kind: kind, At: metadataAt}, templates[resource]
}

// MetadataOf reads an object's labels and annotations, and those of its template.
func MetadataOf(resource schema.GroupResource, o *object.Object) (own, template Metadata) {
	own, template = MetadataPlaces(resource, o.Kind)
	own.Labels, own.Annotations, own.Namespace = o.Labels, o.Annotations, o.Namespace
	if resource == Namespaces {
		own.Namespace = o.Name
	}
	if template.At != nil {
		inner := object.Parse(template.At[:len(template.At)-1].In(o.Document))
		template.Labels, template.Annotations = inner.Labels, inner.Annotations
	}
	return own, template
}
