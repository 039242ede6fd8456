package check

import (
	"errors"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// maxCompared bounds the values of one comparison, since aliases can make a small file endless.
const maxCompared = 2_000_000

var errTooLarge = errors.New("the renders hold over 2,000,000 values, or nest deeper than 64 levels; look for a YAML alias that repeats itself")

// difference is a field that two renders disagree on.
type difference struct {
	pointer rawjson.Pointer
	// at is its place in the second render, and content its text there.
	at      *yaml.Node
	content string
}

type differ struct {
	budget int
	found  []difference
}

func (d *differ) objects(a, b manifest) ([]difference, error) {
	d.found = nil
	if d.nodes(nil, a.node, b.node, b.node); d.budget < 0 {
		return nil, errTooLarge
	}
	return d.found, nil
}

// nodes compares two values, either of which may be missing. at stands in for the second one.
func (d *differ) nodes(pointer rawjson.Pointer, a, b, at *yaml.Node) {
	if d.budget--; len(pointer) >= input.MaxDepth {
		d.budget = -1
	}
	switch {
	case d.budget < 0:
	case a == nil || b == nil || a.Kind != b.Kind || a.Kind == yaml.ScalarNode && text(a) != text(b):
		d.found = append(d.found, difference{slices.Clone(pointer), at, text(b)})
	case a.Kind == yaml.MappingNode:
		d.mappings(pointer, a, b)
	case a.Kind == yaml.SequenceNode && len(a.Content) != len(b.Content):
		d.found = append(d.found, difference{slices.Clone(pointer), at, text(b)})
	case a.Kind == yaml.SequenceNode:
		d.sequences(pointer, a, b)
	}
}

func (d *differ) mappings(pointer rawjson.Pointer, a, b *yaml.Node) {
	inA, inB := lastValues(a), lastValues(b)
	for key, value := range members(b) {
		if inB[key.Value] == value {
			d.nodes(pointer.Child(key.Value), inA[key.Value], value, key)
		}
	}
	for key, value := range members(a) {
		if inB[key.Value] == nil && inA[key.Value] == value {
			d.nodes(pointer.Child(key.Value), value, nil, b)
		}
	}
}

// lastValues indexes a mapping. Of a repeated key, Kubernetes takes the last.
func lastValues(mapping *yaml.Node) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for key, value := range members(mapping) {
		values[key.Value] = value
	}
	return values
}

// sequences pairs entries by name where they have one, as syncgov.io/keep does.
func (d *differ) sequences(pointer rawjson.Pointer, a, b *yaml.Node) {
	nameOf := func(entry *yaml.Node) string { return text(member(entry, "name")) }
	byName := map[string]*yaml.Node{}
	for _, entry := range a.Content {
		byName[nameOf(entry)] = entry
	}
	for i, entry := range b.Content {
		counterpart := a.Content[i]
		if name := nameOf(entry); name != "" && name != nameOf(counterpart) && byName[name] != nil {
			counterpart = byName[name]
		}
		d.nodes(pointer.Child(strconv.Itoa(i)), resolve(counterpart), resolve(entry), entry)
	}
}
