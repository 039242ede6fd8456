package check

import (
	"iter"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// members yields a mapping's keys and values, those that it merges in with << too. An own key hides
// a merged one.
func members(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		named, opened := map[string]bool{}, map[*yaml.Node]bool{}
		for pending := []*yaml.Node{mapping}; len(pending) > 0; pending = pending[1:] {
			node := resolve(pending[0])
			if node == nil || opened[node] {
				continue
			}
			opened[node] = true
			if node.Kind == yaml.SequenceNode && node != resolve(mapping) {
				pending = append(pending, node.Content...)
			}
			for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
				switch key, value := node.Content[i], node.Content[i+1]; {
				case key.Tag == "!!merge":
					pending = append(pending, value)
				case node == resolve(mapping) || !named[key.Value]:
					if named[key.Value] = true; !yield(key, resolve(value)) {
						return
					}
				}
			}
		}
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// member returns the value of a key, or nil. Of a repeated key, Kubernetes takes the last.
func member(mapping *yaml.Node, name string) (found *yaml.Node) {
	for key, value := range members(mapping) {
		if key.Value == name {
			found = value
		}
	}
	return found
}

func text(node *yaml.Node) string {
	if node == nil || node.Tag == "!!null" {
		return ""
	}
	return node.Value
}

// oldBoolean is what Kubernetes, which reads YAML 1.1, takes for a boolean and this parser does not.
var oldBoolean = regexp.MustCompile(`^(y|Y|yes|Yes|YES|n|N|no|No|NO|on|On|ON|off|Off|OFF)$`)

// isString says whether Kubernetes reads a scalar as a string, which it does for a date.
func isString(scalar *yaml.Node) bool {
	switch scalar.Tag {
	case "!!int", "!!float", "!!bool":
		return false
	default:
		return scalar.Style != 0 || !oldBoolean.MatchString(scalar.Value)
	}
}

// elements returns those of a sequence, and none for anything else.
func elements(sequence *yaml.Node) (nodes []*yaml.Node) {
	for i := 0; sequence != nil && sequence.Kind == yaml.SequenceNode && i < len(sequence.Content); i++ {
		nodes = append(nodes, resolve(sequence.Content[i]))
	}
	return nodes
}

// descend follows keys from a mapping, and returns nil where one is missing.
func descend(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		node = member(node, key)
	}
	return node
}
