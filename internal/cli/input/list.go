package input

import "strings"

// listBatches cuts the entries of a long List or array, written as kubectl writes it, into pieces
// that each parse as an array. It returns nil for any other document.
//
// It goes by indentation alone. A cut inside a quoted text leaves a piece that does not parse, so
// it cannot change what is read.
func (p piece) listBatches() (batches []piece) {
	if len(p.text) <= batchBytes {
		return nil
	}
	head, indent := firstEntry(p.text)
	if indent < 0 {
		return nil
	}
	rest, length := p.from(head), 0
	for line := range strings.Lines(p.text[head:]) {
		if depth, kind := classify(line); kind == entryLine && depth == indent && length > batchBytes {
			batches, rest, length = append(batches, rest.slice(0, length)), rest.from(length), 0
		} else if kind != blankLine && (depth < indent || depth == indent && kind != entryLine) {
			break
		}
		length += len(line)
	}
	if !isEnvelope(p.text[:head], rest.text[length:]) {
		return nil
	}
	return append(batches, rest.slice(0, length))
}

// firstEntry finds the dash that opens the document, or that follows "items:". Without one, the indent is -1.
func firstEntry(text string) (offset, indent int) {
	expected := true
	for line := range strings.Lines(text) {
		if depth, kind := classify(line); kind == entryLine && expected {
			return offset, depth
		} else if kind != blankLine {
			key, _, _ := strings.Cut(line, " #")
			expected = strings.TrimRight(key, jsonSpace) == "items:"
		}
		offset += len(line)
	}
	return 0, -1
}

type lineKind int

const (
	blankLine lineKind = iota
	entryLine
	otherLine
)

func classify(line string) (indent int, kind lineKind) {
	content := strings.TrimLeft(line, " ")
	indent = len(line) - len(content)
	switch after, dashed := strings.CutPrefix(content, "-"); {
	case strings.TrimSpace(content) == "" || content[0] == '#':
		return indent, blankLine
	case dashed && endsWord(after):
		return indent, entryLine
	default:
		return indent, otherLine
	}
}

// isEnvelope says whether what stands around the entries makes them those of a List, or of an array.
func isEnvelope(before, after string) bool {
	node, err := piece{text: before + " []\n" + after}.parse()
	if err != nil || node == nil {
		return false
	}
	entries := entriesOf(node)
	return entries != nil && len(entries.Content) == 0
}
