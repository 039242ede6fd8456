// Package rawjson reads, compares and patches JSON without decoding it into structs.
//
// Objects belong to other people and can be a megabyte and a half. Leaving them as text is
// cheap, and cannot lose a field that this build has never heard of.
package rawjson

import (
	"encoding/json"
	"errors"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Value is a piece of a document. Its strings point into that document, so clone what must
// outlive it.
type Value = gjson.Result

// MaxDepth is the deepest nesting that Check accepts, as in encoding/json and the API server.
const MaxDepth = 10000

// ErrMalformed reports text that Check refuses.
var ErrMalformed = errors.New("not JSON, or nested more than 10000 levels deep")

// Parse wraps a document without copying or checking it. The caller must not change it afterwards.
func Parse(document []byte) Value {
	return gjson.Parse(unsafe.String(unsafe.SliceData(document), len(document))) //nolint:gosec // Read-only by contract.
}

// ParseString is Parse for JSON held in a string, such as an annotation.
func ParseString(document string) Value {
	return gjson.Parse(document)
}

// Check says whether a document is safe to read.
func Check(document []byte) error {
	text := Parse(document).Raw
	// gjson is the faster of the two, but recurses without a limit. Few brackets cannot nest deeply.
	shallow := strings.Count(text, "{")+strings.Count(text, "[") <= MaxDepth
	if shallow && gjson.ValidBytes(document) || !shallow && json.Valid(document) {
		return nil
	}
	return ErrMalformed
}

// Member returns an object's member. Unlike a gjson path, name is never read as syntax.
func Member(object Value, name string) Value {
	if object.IsObject() {
		for key, value := range object.All() {
			if key.Str == name {
				return value
			}
		}
	}
	return Value{}
}

// Len counts the members of an object or the elements of an array.
func Len(container Value) int {
	if container.Type != gjson.JSON {
		return 0
	}
	n := 0
	for range container.Keys() {
		n++
	}
	return n
}

// Text returns a string value that may be kept after the document is dropped.
func Text(value Value) string {
	return strings.Clone(value.Str)
}

// Quote renders text as a JSON string.
func Quote(text string) string {
	return string(gjson.AppendJSONString(nil, text))
}
