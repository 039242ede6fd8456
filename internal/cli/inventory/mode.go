package inventory

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

// Scope is what decides the mode of the objects in a namespace.
func (s *Inventory) Scope(namespace string) policy.Scope {
	return s.Config.Scope(s.namespaces[namespace])
}

// Subject is an object with the labels of its namespace.
func (s *Inventory) Subject(resource schema.GroupResource, o *object.Object) config.Subject {
	return config.SubjectOf(resource, o, s.namespaces[o.Namespace])
}

// ModeOf gives a part's mode for an object, with the setting that decides it.
func (s *Inventory) ModeOf(part policy.Part, resource schema.GroupResource, o *object.Object) (policy.Mode, policy.Origin) {
	return s.Config.ModeOf(part, s.Subject(resource, o))
}

// Reaches says whether a part is enabled, and is let into a namespace.
func (s *Inventory) Reaches(part policy.Part, namespace string) bool {
	return s.Config.LeftOut(part, config.Subject{Namespace: namespace, NamespaceLabels: s.namespaces[namespace]}) == ""
}

// Metadata reads the labels and annotations of an object and its template, with those of its namespace.
func (s *Inventory) Metadata(resource schema.GroupResource, o *object.Object) (own, template policy.Metadata) {
	own, template = policy.MetadataOf(resource, o)
	own.NamespaceLabels = s.Subject(resource, o).NamespaceLabels
	return own, template
}

// IsLabel tells a mode that a label set from one that the chart set.
func IsLabel(origin policy.Origin) bool { return strings.Contains(string(origin), policy.Prefix) }

// Describe words an origin to follow "by" or "from".
func Describe(origin policy.Origin) string {
	switch {
	case IsLabel(origin) || origin == policy.FromAnnotation:
		return "the " + string(origin)
	case origin == FromUntracked:
		return "the lack of a label or annotation from Argo CD, Flux or Helm"
	case origin == policy.FromAKS:
		return "the " + string(origin) + ", with which AKS keeps webhooks out of its own namespaces"
	case origin == policy.FromExcluded:
		return "the chart value " + string(origin) + ", which always includes kube-node-lease and syncgov's own namespace"
	case origin == policy.FromKubeSystem:
		return "the chart value " + string(origin) + ", which opens kube-system to keep and replicas, and to nothing else"
	default:
		return "the chart value " + string(origin)
	}
}
