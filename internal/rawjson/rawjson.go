// Package rawjson reads, compares and patches JSON without decoding it into structs.
//
// Objects belong to other people and can be a megabyte and a half. Leaving them as text is
// cheap, and cannot lose a field that this build has never heard of.
package rawjson

import (
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Value is a piece of a document. Its strings point into that document, so clone what must
// outlive it.
type Value = gjson.Result

// InPlace views a document as text without copying it. The caller must not change it afterwards.
func InPlace(document []byte) string {
	return unsafe.String(unsafe.SliceData(document), len(document)) //nolint:gosec // Read-only by contract.
}

// Parse wraps a document in place, and does not check it.
func Parse(document []byte) Value { return gjson.Parse(InPlace(document)) }

// ParseString is Parse for JSON held in a string, such as an annotation.
func ParseString(document string) Value {
	return gjson.Parse(document)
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

// Text returns a string value that may be kept after the document is dropped.
func Text(value Value) string {
	return strings.Clone(value.Str)
}

// Quote renders text as a JSON string.
func Quote(text string) string {
	return string(gjson.AppendJSONString(nil, text))
}
