package input

import (
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncgov/syncgov/internal/rawjson"
)

// maxListDepth is how many Lists and arrays may lie within one another.
const maxListDepth = 8

// Item is a whole document, or an entry of a List or an array. It need not be an object.
type Item struct {
	Line int
	// Listed is true for an entry.
	Listed bool

	// An item of JSON has its source. One of YAML is parsed already, unless it cannot hold an object.
	source piece
	node   *yaml.Node
	toJSON func() (rawjson.Value, error)
}

// Items opens arrays and Lists. A List has a kind and items, as to kubectl, and no name. An error ends them.
func (d Document) Items() iter.Seq2[Item, *Error] {
	return func(yield func(Item, *Error) bool) {
		walk := walker{yield: yield}
		if d.isJSON {
			walk.json(d.piece, 0)
		} else {
			walk.yaml(d.piece)
		}
	}
}

// Node parses a document whole, and opens no List. It is nil for one of comments alone.
func (d Document) Node() (*yaml.Node, *Error) {
	if d.isJSON && !d.tooLarge() {
		return d.jsonNode(), nil
	}
	return d.parse()
}

// Node is the item with the line of each value. It may be nil for one that has no kind.
func (i Item) Node() *yaml.Node {
	if i.toJSON != nil {
		return i.node
	}
	if rawjson.Member(rawjson.ParseString(i.source.text), "kind").Exists() {
		return i.source.jsonNode()
	}
	return nil
}

// JSON is the item as kubectl would send it.
func (i Item) JSON() (rawjson.Value, error) {
	if i.toJSON != nil {
		return i.toJSON()
	}
	if i.Listed && i.source.tooLarge() { // It has no kind, and is rewritten with its List all the same.
		return rawjson.Value{}, i.source.sizeError()
	}
	return rawjson.ParseString(i.source.text), nil
}

// walker goes through one document. Its methods return false once the walk has ended.
type walker struct{ yield func(Item, *Error) bool }

func (w walker) fail(err *Error) bool {
	w.yield(Item{}, err)
	return false
}

// mayHoldObject spares the work on files of other data, which lie beside manifests in many folders.
func (p piece) mayHoldObject() bool { return strings.Contains(p.text, "kind") }

func depthError(file string, line int) *Error {
	return &Error{File: file, Line: line, Fault: "Lists nest deeper than the limit of 8 levels"}
}
