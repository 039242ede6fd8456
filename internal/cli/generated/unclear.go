package generated

import (
	"slices"
	"strings"
)

// hidesFixedText is true where a change of the chart's input could lie inside a part. That is so for
// a list in random order, and for samples that could not be lined up.
func hidesFixedText(texts samples) bool {
	if slices.Contains(texts, "") {
		return true
	}
	sorted := texts.each(func(text string) string { return string(slices.Sorted(slices.Values([]byte(text)))) })
	if sorted.same() && !only(alphanumeric, texts[0]) {
		return true
	}
	if texts.all(func(text string) bool { return len(text) == len(texts[0]) }) {
		return false
	}
	const minShared, maxSearched = 12, 4 << 10 // Escapes such as %2F make shorter runs common.
	for i := 0; i+minShared <= min(len(texts[0]), maxSearched); i++ {
		if texts.all(func(text string) bool { return strings.Contains(text, texts[0][i:i+minShared]) }) {
			return true
		}
	}
	return false
}

// reordered is true where the samples have the same words in other places, as after ranging over keys.
func (s *shape) reordered(texts samples) bool {
	words := texts.each(func(text string) string {
		return strings.Join(slices.Sorted(strings.FieldsFuncSeq(text, func(r rune) bool { return !strings.ContainsRune(alphanumeric, r) })), " ")
	})
	return words.same() || slices.ContainsFunc(s.parts, func(p *part) bool {
		moved := func(i int) bool { return p.texts[i] != p.texts[0] && strings.Contains(texts[i], p.texts[0]) }
		return p.kind == random && len(p.texts[0]) > minFixed && (moved(1) || moved(len(texts)-1))
	})
}
