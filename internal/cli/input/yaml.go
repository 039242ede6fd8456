package input

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/rawjson"
)

// batchBytes is about how much of a List is parsed at a time.
const batchBytes = 32 << 10

// lazyJSON converts a value, for the callers that ask.
type lazyJSON = func() (rawjson.Value, error)

func (w walker) yaml(p piece) bool {
	if len(p.text) > batchBytes && !p.mayHoldObject() && p.values() > batchBytes {
		return w.yield(Item{Line: p.line, toJSON: func() (rawjson.Value, error) { return rawjson.Value{}, nil }}, nil)
	}
	done := 0
	if batches := p.listBatches(); batches != nil {
		var err *Error
		for _, batch := range batches {
			var node *yaml.Node
			if node, err = batch.parse(); err != nil {
				break
			}
			if !w.entries(p.file, node.Content, batch.toJSON(node), 0, 1) {
				return false
			}
			done += len(node.Content)
		}
		// What fails alone may parse with the rest, as an alias of an earlier item does.
		if err == nil || p.tooLarge() {
			return err == nil || w.fail(err)
		}
	}
	node, err := p.parse()
	if err != nil {
		return w.fail(err)
	}
	return node == nil || w.node(p.file, node, p.toJSON(node), done, 0)
}

// node leaves out the first entries, where those were read already.
func (w walker) node(file string, node *yaml.Node, toJSON lazyJSON, done, depth int) bool {
	entries := entriesOf(node)
	switch {
	case entries == nil:
		return w.yield(Item{Line: node.Line, Listed: depth > 0, node: node, toJSON: toJSON}, nil)
	case depth == maxListDepth:
		return w.fail(depthError(file, node.Line))
	}
	return w.entries(file, entries.Content, toJSON, done, depth+1)
}

// entries takes the JSON of the List or the array that holds them.
func (w walker) entries(file string, nodes []*yaml.Node, holder lazyJSON, done, depth int) bool {
	converted := sync.OnceValues(func() ([]rawjson.Value, error) {
		value, err := holder()
		if value.IsObject() {
			value = rawjson.Member(value, "items")
		}
		return value.Array(), err
	})
	for i := done; i < len(nodes); i++ {
		toJSON := func() (rawjson.Value, error) {
			values, err := converted()
			if err == nil && len(values) != len(nodes) {
				err = &Error{File: file, Line: nodes[i].Line, Fault: "the List has its items twice"}
			}
			if err != nil {
				return rawjson.Value{}, err
			}
			return values[i], nil
		}
		if !w.node(file, nodes[i], toJSON, 0, depth) {
			return false
		}
	}
	return true
}

// entriesOf returns the sequence of a List or an array, or nil. It follows no alias, so none can make it loop.
func entriesOf(node *yaml.Node) *yaml.Node {
	if Member(node, "kind") != nil && Member(Member(node, "metadata"), "name") == nil {
		node = Member(node, "items")
	}
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node
}

// Member returns the last value of a key, as Kubernetes does. It follows no alias and no merge.
func Member(mapping *yaml.Node, name string) (found *yaml.Node) {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			found = mapping.Content[i+1]
		}
	}
	return found
}

// parse returns nil for a document of comments alone.
func (p piece) parse() (*yaml.Node, *Error) {
	if p.tooLarge() {
		if err := p.jsonError(); err != nil && strings.HasPrefix(strings.TrimLeft(p.text, jsonSpace+"[{"), `"`) {
			return nil, err
		}
		return nil, p.sizeError()
	}
	if p.onlyComments() {
		return nil, nil
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(p.text))
	err := decoder.Decode(&document)
	if err == nil { // The parser stops at the end of a document, and what follows would be lost.
		if err = decoder.Decode(new(yaml.Node)); err == nil {
			err = errors.New("a second document starts without a line of ---")
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, p.syntaxError(err)
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	shiftLines(&document, p.line-1)
	return document.Content[0], nil
}

// onlyComments counts a directive as one, which the parser would refuse without the --- after it.
func (p piece) onlyComments() bool {
	for line := range strings.Lines(p.text) {
		if content := strings.TrimSpace(line); content != "" && content[0] != '#' && line[0] != '%' {
			return false
		}
	}
	return true
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, child := range node.Content {
		shiftLines(child, by)
	}
}

// toJSON uses kubectl's own parser, which reads YAML 1.1: to it, an unquoted yes is true.
func (p piece) toJSON(parsed *yaml.Node) lazyJSON {
	return func() (rawjson.Value, error) {
		if !new(expansion).fits(parsed) {
			return rawjson.Value{}, p.sizeError()
		}
		converted, err := kubeyaml.YAMLToJSON([]byte(p.text))
		if err != nil {
			return rawjson.Value{}, p.syntaxError(err)
		}
		return rawjson.Parse(converted), nil
	}
}

var syntaxErrorPrefix = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)

func (p piece) syntaxError(err error) *Error {
	prefix := syntaxErrorPrefix.FindStringSubmatch(err.Error())
	located := &Error{File: p.file, Line: p.line, Fault: notYAML, Cause: err.Error()[len(prefix[0]):]}
	if line, err := strconv.Atoi(prefix[1]); err == nil {
		located.Line += line - 1
	} else if at := strings.IndexFunc(p.text, isNotText); at >= 0 { // The parser gives no line for these.
		located.Line = p.from(at).line
	}
	return located
}

func isNotText(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
}
