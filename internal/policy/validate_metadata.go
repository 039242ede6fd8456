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
	metadataAt  = rawjson.Pointer{"metadata"}
	templateAt  = rawjson.Pointer{"spec", "template", "metadata"}
	podTemplate = Metadata{Resource: Pods, Kind: "pod template", At: templateAt}
)

var templates = map[schema.GroupResource]Metadata{
	applicationSets:                              {Resource: applications, Kind: "Application template", At: templateAt},
	{Resource: "replicationcontrollers"}:         podTemplate,
	{Group: "apps", Resource: "daemonsets"}:      podTemplate,
	{Group: "apps", Resource: "deployments"}:     podTemplate,
	{Group: "apps", Resource: "replicasets"}:     podTemplate,
	{Group: "apps", Resource: "statefulsets"}:    podTemplate,
	{Group: "argoproj.io", Resource: "rollouts"}: podTemplate,
	{Group: "batch", Resource: "jobs"}:           podTemplate,
	{Group: "batch", Resource: "cronjobs"}:       {Resource: Pods, Kind: podTemplate.Kind, At: rawjson.Pointer{"spec", "jobTemplate"}.Child(templateAt...)},
}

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
