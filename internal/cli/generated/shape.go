package generated

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/syncgov/syncgov/internal/mark"
)

// samples is one stretch of text, as each render has it.
type samples []string

func (s samples) same() bool { return s.all(func(text string) bool { return text == s[0] }) }

func (s samples) all(holds func(string) bool) bool {
	return !slices.ContainsFunc(s, func(text string) bool { return !holds(text) })
}

func (s samples) each(change func(string) string) samples {
	changed := make(samples, len(s))
	for i, text := range s {
		changed[i] = change(text)
	}
	return changed
}

// kind is what a generated part is.
type kind int

const (
	random kind = iota
	timestamp
	passwordHash
	pemBlock
	// encoded is base64 of a text that has generated parts of its own.
	encoded
	// opaque is a text of which it is only known that something in it is generated.
	opaque
)

// part is one generated stretch of a text.
type part struct {
	kind  kind
	texts samples
	inner *shape
	field *field
	group *group
}

// shape is a text as fixed pieces and generated parts, which alternate.
type shape struct {
	fixed []string
	parts []*part
	// doubtful is true where chance may have moved the edge of a part, and more renders would tell.
	doubtful bool
	// unclear is true where fixed and generated text cannot be told apart.
	unclear bool
}

var (
	// structured matches what is generated as a unit, though two samples have much of it in common.
	structured = regexp.MustCompile(`\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}|` +
		`(?:\d{4}-?\d\d-?\d\d[T _-])?\d\d:\d\d:\d\d(?:\.\d+)?(?: [+-]\d{4} \S+ m=[+-][\d.]+)?|20\d\d-?\d\d-?\d\d[T_-]\d\d-?\d\d-?\d\d`)
	base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{12,}={0,2}`)
)

// shapeOf compares the samples of a text that is not the same in all.
func shapeOf(texts samples) *shape {
	s := &shape{fixed: []string{""}}
	if texts.all(isText) {
		s.around(texts, findPEM, s.lines)
	} else {
		s.add(&part{kind: random, texts: texts})
	}
	return s
}

func isText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}

func (s *shape) fix(text string) { s.fixed[len(s.parts)] += text }

func (s *shape) add(p *part) { s.parts, s.fixed = append(s.parts, p), append(s.fixed, "") }

func (s *shape) pieces() mark.Pieces {
	pieces := mark.Pieces{Fixed: s.fixed}
	for _, p := range s.parts {
		pieces.Parts = append(pieces.Parts, p.texts[0])
	}
	return pieces
}

// finder locates the first unit of some kind in a text. Without one, start is -1.
type finder func(text string) (start, end int, is kind)

// around takes out the units that every sample has, and hands the text between them to rest.
func (s *shape) around(texts samples, find finder, rest func(samples)) {
	for !texts.same() {
		before, unit, after := slices.Clone(texts), slices.Clone(texts), slices.Clone(texts)
		found := &part{texts: unit}
		for i, text := range texts {
			start, end, is := find(text)
			if start < 0 {
				rest(texts)
				return
			}
			before[i], unit[i], after[i], found.kind = text[:start], text[start:end], text[end:], is
		}
		rest(before)
		if texts = after; unit.same() {
			s.fix(unit[0])
			continue
		}
		if found.kind == encoded {
			found.inner = shapeOf(unit.each(decode))
			s.doubtful, s.unclear = s.doubtful || found.inner.doubtful, s.unclear || found.inner.unclear
		}
		s.add(found)
	}
	s.fix(texts[0])
}

func (s *shape) lines(texts samples) {
	if texts.same() {
		s.fix(texts[0])
		return
	}
	split := make([][]string, len(texts))
	for i, text := range texts {
		if split[i] = strings.SplitAfter(text, "\n"); len(split[i]) != len(split[0]) {
			s.unclear = true
			return
		}
	}
	from := 0 // Of the fixed lines that are not yet added.
	for number := range split[0] {
		line := make(samples, len(texts))
		for i := range texts {
			line[i] = split[i][number]
		}
		if !line.same() {
			s.fix(strings.Join(split[0][from:number], ""))
			s.around(line, findStructured, func(rest samples) { s.around(rest, findEncoded, s.words) })
			from = number + 1
		}
	}
	s.fix(strings.Join(split[0][from:], ""))
}

func findPEM(text string) (start, end int, is kind) {
	start, end = mark.FindPEM(text)
	return start, end, pemBlock
}

func findStructured(text string) (start, end int, is kind) {
	switch at := structured.FindStringIndex(text); {
	case at == nil:
		return -1, 0, random
	case text[at[0]] == '$':
		return at[0], at[1], passwordHash
	default:
		return at[0], at[1], timestamp
	}
}

// findEncoded goes by what a word decodes to: random letters hardly ever give text.
func findEncoded(text string) (start, end int, is kind) {
	unprintable := func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }
	for _, at := range base64Word.FindAllStringIndex(text, -1) {
		if decoded := decode(text[at[0]:at[1]]); decoded != "" && !strings.ContainsFunc(decoded, unprintable) {
			return at[0], at[1], encoded
		}
	}
	return -1, 0, random
}

// decode is empty for what is not base64.
func decode(text string) string {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return ""
	}
	return string(decoded)
}
