package generated

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Bounds of one document, since aliases can make a small one endless.
const (
	maxScalars = 500_000
	maxDepth   = 64
)

var errTooComplex = errors.New("a document holds over 500,000 values, or nests deeper than 64 levels")

// document is the text between two separators of a render.
type document struct {
	text string
	root *yaml.Node
	// fixed is true where every render has this text, and edited once root says more than it.
	fixed, edited bool
}

// split cuts a render after each separator, so that the pieces add up to it.
func split(render string) (documents []*document) {
	start, end := 0, 0
	for line := range strings.Lines(render) {
		end += len(line)
		if rest, separates := strings.CutPrefix(line, "---"); separates && (strings.TrimSpace(rest) == "" || strings.HasPrefix(rest, " #")) {
			documents = append(documents, &document{text: render[start : end-len(line)]}, &document{text: line})
			start = end
		}
	}
	return append(documents, &document{text: render[start:]})
}

// kindLine spares parsing what cannot matter, such as megabytes of CRDs. It is empty where it cannot tell.
func (d *document) kindLine() string {
	rest, first := strings.CutPrefix(d.text, "kind: ")
	if !first {
		_, rest, _ = strings.Cut(d.text, "\nkind: ")
	}
	line, _, _ := strings.Cut(rest, "\n")
	if kind := strings.Trim(line, "\"' \r"); only(alphanumeric, kind) && kind != "List" {
		return kind
	}
	return ""
}

// source is the template that Helm names above the document, if any.
func (d *document) source() string {
	line, _, _ := strings.Cut(d.text, "\n")
	if path, named := strings.CutPrefix(line, "# Source: "); named {
		return path
	}
	return ""
}

// objects parses the document.
func (d *document) objects(namespace string) (objects []*object, err error) {
	var file yaml.Node
	if yaml.Unmarshal([]byte(d.text), &file) != nil { // The error can quote a value.
		return nil, errors.New("Helm printed a document that is not YAML") //nolint:staticcheck // A name.
	}
	if len(file.Content) == 0 || file.Content[0].Kind != yaml.MappingNode {
		return nil, nil
	}
	d.root = file.Content[0]
	nodes := []*yaml.Node{d.root}
	kind, items := input.Member(d.root, "kind"), input.Member(d.root, "items")
	if kind != nil && strings.HasSuffix(kind.Value, "List") && items != nil && items.Kind == yaml.SequenceNode {
		nodes = items.Content
	}
	for _, node := range nodes {
		walk := flattener{scalars: map[string]string{}, budget: maxScalars}
		if walk.visit(nil, node); walk.budget < 0 {
			return nil, errTooComplex
		}
		objects = append(objects, newObject(d, node, walk.scalars, namespace))
	}
	return objects, nil
}

// flattener lists the scalars of an object by pointer. Of a repeated key, Kubernetes takes the last.
type flattener struct {
	scalars       map[string]string
	budget, depth int
}

func (f *flattener) visit(at rawjson.Pointer, node *yaml.Node) {
	if f.budget--; f.budget < 0 || f.depth > maxDepth {
		f.budget = -1
		return
	}
	f.depth++
	switch node.Kind {
	case yaml.AliasNode:
		f.visit(at, node.Alias)
	case yaml.SequenceNode:
		for i, element := range node.Content {
			f.visit(append(at, strconv.Itoa(i)), element)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			switch key, value := pair[0], pair[1]; {
			case key.Tag != "!!merge":
				f.visit(append(at, key.Value), value)
			case value.Kind == yaml.SequenceNode:
				for _, merged := range slices.Backward(value.Content) {
					f.visit(at, merged)
				}
			default:
				f.visit(at, value)
			}
		}
	default:
		f.scalars[at.String()] = node.Value
	}
	f.depth--
}

// set gives an object a label or an annotation.
func (o *object) set(place, key, value string) {
	pairs := ownMapping(ownMapping(o.node, "metadata"), place)
	scalar := yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: yaml.SingleQuotedStyle}
	if existing := input.Member(pairs, key); existing != nil {
		*existing = scalar
	} else {
		pairs.Content = append(pairs.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &scalar)
	}
	o.document.edited = true
}

// ownMapping returns a member that can be added to without changing what an alias elsewhere stands for.
func ownMapping(parent *yaml.Node, key string) *yaml.Node {
	mapping := input.Member(parent, key)
	if mapping == nil {
		mapping = new(yaml.Node)
		parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, mapping)
	}
	switch shared := *mapping; {
	case shared.Kind == yaml.AliasNode && shared.Alias.Kind == yaml.MappingNode, shared.Kind == yaml.MappingNode && shared.Anchor != "":
		*mapping = yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "<<"}, &shared}}
	case shared.Kind != yaml.MappingNode:
		*mapping = yaml.Node{Kind: yaml.MappingNode}
	}
	return mapping
}

// print gives the document's text. Of an edited one in block style, only metadata is written anew.
func (d *document) print() (string, error) {
	if !d.edited {
		return d.text, nil
	}
	before, after, node := "", "", d.root
	at := slices.Index(d.root.Content, input.Member(d.root, "metadata")) - 1
	// The parser also counts lines at these.
	if at >= 0 && d.root.Style&yaml.FlowStyle == 0 && d.root.Content[at].Column == 1 && input.Member(d.root, "items") == nil &&
		!strings.ContainsAny(strings.ReplaceAll(d.text, "\r\n", ""), "\r\u0085\u2028\u2029") {
		lines := strings.SplitAfter(d.text, "\n")
		before = strings.Join(lines[:d.root.Content[at].Line-1], "")
		if at+2 < len(d.root.Content) {
			after = strings.Join(lines[d.root.Content[at+2].Line-1:], "")
		}
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "metadata"}, d.root.Content[at+1]}}
	}
	var printed strings.Builder
	encoder := yaml.NewEncoder(&printed)
	encoder.SetIndent(2)
	unfold(node)
	if err := errors.Join(encoder.Encode(node), encoder.Close()); err != nil {
		return "", fmt.Errorf("writing the marks: %w", err)
	}
	return before + printed.String() + after, nil
}

// unfold avoids what the encoder does not always write back as it read it.
func unfold(node *yaml.Node) {
	if node.Style&(yaml.FoldedStyle|yaml.LiteralStyle) != 0 {
		node.Style = yaml.DoubleQuotedStyle
	}
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	for _, child := range node.Content {
		unfold(child)
	}
}
