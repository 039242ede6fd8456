package object

import (
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/rawjson"
)

// Mark is one label or annotation.
type Mark struct{ Key, Value string }

// Marks are an object's labels or annotations. For a handful, a slice takes a quarter of a map's
// memory and is as fast. It satisfies labels.Labels, and is nil where the object lacks the map.
type Marks []Mark

func readMarks(r *rawjson.Reader) Marks {
	marks := make(Marks, 0, 4)
	if !r.Object(func(key string) { marks = append(marks, Mark{key, r.Text()}) }).IsObject() {
		return nil
	}
	return marks
}

// Lookup returns the value of key, and whether it is set.
func (m Marks) Lookup(key string) (string, bool) {
	for _, mark := range m {
		if mark.Key == key {
			return mark.Value, true
		}
	}
	return "", false
}

// Get returns the value of key, or "".
func (m Marks) Get(key string) string {
	value, _ := m.Lookup(key)
	return value
}

// Has says whether key is set.
func (m Marks) Has(key string) bool {
	_, ok := m.Lookup(key)
	return ok
}

// Clone copies the marks whose key starts with prefix out of their document.
func (m Marks) Clone(prefix string) Marks {
	var kept Marks
	for _, mark := range m {
		if strings.HasPrefix(mark.Key, prefix) {
			kept = append(kept, Mark{Shared(mark.Key), Shared(mark.Value)})
		}
	}
	return slices.Clone(kept) // Sheds the spare capacity.
}
