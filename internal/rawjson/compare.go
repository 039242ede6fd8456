package rawjson

import (
	"iter"
	"maps"
	"slices"
	"strconv"
)

// maxCompareDepth bounds a comparison. A difference further down is reported at this depth.
const maxCompareDepth = 16

// Change is one place where two documents differ. A side that lacks it does not exist.
type Change struct {
	At            Pointer
	Before, After Value
}

// Changes yields the deepest places where two documents differ, leaving out what lies within an
// ignored pointer. Values are compared as text, which is exact for what one API server encoded.
func Changes(before, after Value, ignored []Pointer) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		comparison{ignored: ignored, deepest: true, yield: yield}.compare(nil, before, after)
	}
}

// Same says whether the values at one place of two documents differ only within the ignored pointers.
func Same(at Pointer, before, after Value, ignored []Pointer) bool {
	return comparison{ignored: ignored, yield: func(Change) bool { return false }}.compare(at, before, after)
}

type comparison struct {
	ignored []Pointer
	// deepest is false when any difference will do, so that only the way to an ignored one is opened.
	deepest bool
	yield   func(Change) bool
}

// compare returns false once yield has.
func (c comparison) compare(at Pointer, before, after Value) bool {
	if before.Raw == after.Raw || slices.ContainsFunc(c.ignored, at.Within) {
		return true
	}
	worthOpening := c.deepest || slices.ContainsFunc(c.ignored, func(ignored Pointer) bool { return ignored.Within(at) })
	if !worthOpening || len(at) >= maxCompareDepth || !comparableParts(before, after) {
		return c.yield(Change{At: at, Before: before, After: after})
	}
	unmatched := maps.Collect(parts(before))
	for step, value := range parts(after) {
		if !c.compare(at.Child(step), unmatched[step], value) {
			return false
		}
		delete(unmatched, step)
	}
	if len(unmatched) == 0 {
		return true
	}
	for step, value := range parts(before) {
		if _, removed := unmatched[step]; removed && !c.compare(at.Child(step), value, Value{}) {
			return false
		}
	}
	return true
}

// comparableParts counts a missing object as empty, since the API server omits empty maps.
func comparableParts(a, b Value) bool {
	return a.IsArray() && b.IsArray() ||
		a.IsObject() && b.IsObject() ||
		!a.Exists() && b.IsObject() && b.Raw != "{}" ||
		!b.Exists() && a.IsObject() && a.Raw != "{}"
}

func parts(container Value) iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		isArray := container.IsArray()
		for key, value := range container.All() {
			step := key.Str
			if isArray {
				step = strconv.Itoa(int(key.Num))
			}
			if !yield(step, value) {
				return
			}
		}
	}
}
