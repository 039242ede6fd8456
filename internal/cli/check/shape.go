package check

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncgov/syncgov/internal/policy"
)

// checkShape finds the slips of YAML that keep a key from being a label or an annotation.
func (v *validator) checkShape(node *yaml.Node) {
	metadata := member(node, "metadata")
	v.checkRepeats(node, "; is a --- missing?", "metadata")
	v.checkRepeats(metadata, "; join them.", string(policy.InLabels), string(policy.InAnnotations))
	for key, value := range members(metadata) {
		holdsPairs := key.Value == string(policy.InLabels) || key.Value == string(policy.InAnnotations)
		switch {
		case isOurs(key):
			v.fail(key, key.Value+": it is directly under metadata; indent it under annotations or labels.")
		case holdsPairs && value.Kind != yaml.MappingNode && mentionsUs(value):
			v.fail(key, "metadata."+key.Value+" must be lines of `key: value`, with a space after the colon and no dash before the key.")
		}
	}
}

func (v *validator) checkRepeats(mapping *yaml.Node, advice string, names ...string) {
	seen := map[string]bool{}
	for key := range members(mapping) {
		if seen[key.Value] && slices.Contains(names, key.Value) {
			v.fail(key, key.Value+" is repeated, and only the last counts"+advice)
		}
		seen[key.Value] = true
	}
}

func isOurs(node *yaml.Node) bool { return strings.HasPrefix(node.Value, policy.Prefix) }

func mentionsUs(node *yaml.Node) bool {
	return strings.Contains(node.Value, strings.TrimSuffix(policy.Prefix, "/")) || slices.ContainsFunc(node.Content, mentionsUs)
}
