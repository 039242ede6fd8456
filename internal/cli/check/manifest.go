package check

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

// manifest is one object in a file.
type manifest struct {
	object.Ref
	file string
	node *yaml.Node
	// within names the object that holds it, if it is a patch.
	within string
}

// manifests yields the objects of a file. After a document that does not parse, it goes on with the next.
func manifests(file input.File) iter.Seq2[manifest, *input.Error] {
	return func(yield func(manifest, *input.Error) bool) {
		for document := range file.Documents() {
			for item, err := range document.Items() {
				m := manifest{file: file.Name, node: item.Node()}
				if m.node != nil && m.node.Kind == yaml.MappingNode {
					m.Ref = refOf(m.node)
					if m.Kind == "" && isKustomizationFile(file.Name) { // Kustomize needs neither field.
						m.APIVersion, m.Kind = kustomizeGroup+"/v1beta1", "Kustomization"
					}
				}
				if (m.Kind != "" || err != nil) && !yield(m, err) {
					return
				}
			}
		}
	}
}

func refOf(node *yaml.Node) object.Ref {
	return object.Ref{
		APIVersion: text(member(node, "apiVersion")), Kind: text(member(node, "kind")),
		Namespace: text(descend(node, "metadata", "namespace")), Name: text(descend(node, "metadata", "name")),
	}
}

func (m manifest) finding(at *yaml.Node, message string) Finding {
	return Finding{File: m.file, Line: at.Line, Object: cmp.Or(m.within, m.String()), Message: message}
}

// resource gives the kind's plural name. Only a cluster knows it for sure, so a listed resource that
// could be the plural comes before the rules of English.
func (m manifest) resource(kinds *policy.ExtraKinds) schema.GroupResource {
	group, singular := m.GroupKind().Group, strings.ToLower(m.Kind)
	stem := strings.TrimSuffix(singular, "y")
	for _, listed := range slices.Concat(kinds.Keep, kinds.Storms, kinds.Replicas) {
		if listed.Group == group && slices.Contains([]string{singular, singular + "s", singular + "es", stem + "ies"}, listed.Resource) {
			return listed
		}
	}
	endsIn := func(text string, endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
	}
	plural := singular + "s"
	if endsIn(singular, "s", "x", "ch", "sh") {
		plural = singular + "es"
	} else if stem != singular && !endsIn(stem, "a", "e", "o", "u") {
		plural = stem + "ies"
	}
	return schema.GroupResource{Group: group, Resource: plural}
}

// metadata reads the object's labels and annotations, and those of its template.
func (m manifest) metadata(kinds *policy.ExtraKinds) (own, template policy.Metadata) {
	own, template = policy.MetadataPlaces(m.resource(kinds), m.Kind)
	if own.Namespace = m.Namespace; own.Resource == policy.Namespaces {
		own.Namespace = m.Name
	}
	for _, metadata := range []*policy.Metadata{&own, &template} {
		if metadata.At != nil {
			metadata.Labels = stringMap(descend(m.node, metadata.At.Child(string(policy.InLabels))...))
			metadata.Annotations = stringMap(descend(m.node, metadata.At.Child(string(policy.InAnnotations))...))
		}
	}
	return own, template
}

func stringMap(mapping *yaml.Node) (pairs object.StringMap) {
	for key, value := range members(mapping) {
		pairs = append(pairs, object.Pair{Key: key.Value, Value: text(value)})
	}
	return pairs
}
