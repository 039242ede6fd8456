package input

import (
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/syncgov/syncgov/internal/rawjson"
)

// JSON has a reader of its own, since a YAML parser refuses some of it: \/ and surrogate pairs in
// strings, and one value after another.

const (
	notYAML   = "not YAML or JSON"
	jsonSpace = " \t\n"
	// MaxDepth is far beyond the nesting of any manifest.
	MaxDepth = 64
)

func looksLikeJSON(text string) bool {
	text = strings.TrimLeft(text, jsonSpace)
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

func (p piece) jsonDecoder() *jsontext.Decoder {
	return jsontext.NewDecoder(strings.NewReader(p.text), rawjson.Lenient...)
}

// jsonError is nil for one or more values of JSON.
func (p piece) jsonError() *Error {
	decoder := p.jsonDecoder()
	var err error
	for err == nil {
		err = decoder.SkipValue()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return &Error{File: p.file, Line: p.from(int(decoder.InputOffset())).line, Fault: notYAML, Cause: strings.TrimPrefix(err.Error(), "jsontext: ")}
}

func (p piece) jsonValues() iter.Seq[piece] {
	return func(yield func(piece) bool) {
		decoder, rest := p.jsonDecoder(), p
		for decoder.SkipValue() == nil {
			rest = rest.from(len(rest.text) - len(strings.TrimLeft(rest.text, jsonSpace)))
			length := int(decoder.InputOffset()) - (len(p.text) - len(rest.text))
			if !yield(rest.slice(0, length)) {
				return
			}
			rest = rest.from(length)
		}
	}
}

func (w walker) json(p piece, depth int) bool {
	value := rawjson.ParseString(p.text)
	kind, entries := rawjson.Member(value, "kind"), value
	if kind.Exists() && !value.Get("metadata.name").Exists() {
		entries = rawjson.Member(value, "items")
	}
	switch {
	case kind.Exists() && !entries.IsArray() && p.tooLarge():
		return w.fail(p.sizeError())
	case !entries.IsArray() || !p.mayHoldObject():
		return w.yield(Item{Line: p.line, Listed: depth > 0, source: p}, nil)
	case depth == maxListDepth:
		return w.fail(depthError(p.file, p.line))
	}
	lines := lineCounter{text: p.text, line: p.line}
	for _, entry := range entries.All() {
		if !w.json(piece{p.file, entry.Raw, lines.at(entry)}, depth+1) {
			return false
		}
	}
	return true
}

func (p piece) jsonNode() *yaml.Node {
	return (&lineCounter{text: p.text, line: p.line}).node(rawjson.ParseString(p.text), 0)
}

// lineCounter takes the values of a text in their order.
type lineCounter struct {
	text         string
	offset, line int
}

func (c *lineCounter) at(value rawjson.Value) int {
	c.line += strings.Count(c.text[c.offset:value.Index], "\n")
	c.offset = value.Index
	return c.line
}

func (c *lineCounter) node(value rawjson.Value, depth int) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: c.at(value)}
	switch value.Type {
	case gjson.String:
		node.Value, node.Style = value.Str, yaml.DoubleQuotedStyle
	case gjson.Null:
		node.Tag = "!!null"
	case gjson.Number:
		node.Value, node.Tag = value.Raw, "!!float"
	case gjson.True, gjson.False:
		node.Value, node.Tag = value.Raw, "!!bool"
	case gjson.JSON:
		if node.Kind = yaml.SequenceNode; value.IsObject() {
			node.Kind = yaml.MappingNode
		}
		for key, member := range value.All() {
			if depth == MaxDepth {
				break
			}
			if value.IsObject() {
				node.Content = append(node.Content, c.node(key, depth+1))
			}
			node.Content = append(node.Content, c.node(member, depth+1))
		}
	}
	return node
}
