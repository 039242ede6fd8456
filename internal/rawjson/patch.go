package rawjson

import (
	"slices"

	"github.com/tidwall/gjson"
)

// Patch is a JSON Patch (RFC 6902) under construction. Values are given as JSON text.
type Patch struct {
	operations []byte
	created    []string
}

// Add sets an object's member, or inserts into an array.
func (p *Patch) Add(at Pointer, value string) { p.append("add", at, "value", value) }

// Replace changes a value that exists.
func (p *Patch) Replace(at Pointer, value string) { p.append("replace", at, "value", value) }

// Test makes the whole patch conditional on a value.
func (p *Patch) Test(at Pointer, value string) { p.append("test", at, "value", value) }

// Copy sets to from a value that only the server needs to know.
func (p *Patch) Copy(from, to Pointer) { p.append("copy", to, "from", Quote(from.String())) }

// Remove deletes a value that exists.
func (p *Patch) Remove(at Pointer) { p.append("remove", at, "", "") }

// Set gives at a value, and creates the objects above it that document lacks.
func (p *Patch) Set(document Value, at Pointer, value string) {
	for depth, step := range at[:len(at)-1] {
		parent := at[:depth+1]
		if document = child(document, step); document.Type != gjson.JSON && !slices.Contains(p.created, parent.String()) {
			p.Add(parent, "{}")
			p.created = append(p.created, parent.String())
		}
	}
	if document.IsArray() {
		p.Replace(at, value)
	} else {
		p.Add(at, value)
	}
}

// Empty says whether the patch would do nothing.
func (p *Patch) Empty() bool { return len(p.operations) == 0 }

// Bytes renders the patch, or nil for an empty one.
func (p *Patch) Bytes() []byte {
	if p.Empty() {
		return nil
	}
	return slices.Concat([]byte("["), p.operations, []byte("]"))
}

func (p *Patch) append(op string, at Pointer, operand, value string) {
	text := p.operations
	if len(text) > 0 {
		text = append(text, ',')
	}
	text = append(text, `{"op":"`+op+`","path":`...)
	text = gjson.AppendJSONString(text, at.String())
	if operand != "" {
		text = append(text, `,"`+operand+`":`...)
		text = append(text, value...)
	}
	text = append(text, '}')
	p.operations = text
}
