package input

import (
	"math"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxValues bounds one object, since a value that is written in two bytes takes up to 2 KiB on its way
	// through the parsers. Argo CD's largest CRD has 26,000 in its 1.5 MB.
	maxValues = 100_000
	// maxJSONBytes bounds what one object of YAML is converted to. The API server takes 3 MiB.
	maxJSONBytes = 8 << 20
)

func (p piece) tooLarge() bool { return len(p.text) > maxValues && p.values() > maxValues }

func (p piece) sizeError() *Error {
	return &Error{File: p.file, Line: p.line, Fault: "one object is over the limit of 100,000 values or 8 MiB; split it"}
}

// values estimates from the lines, since parsing is what it must come before. A text is one value,
// though it may hold a whole dashboard.
func (p piece) values() (count int) {
	textBeyond, open := math.MaxInt, 0
	for line := range strings.Lines(p.text) {
		indent, kind := classify(line)
		if kind == blankLine || indent > textBeyond {
			continue
		}
		textBeyond = math.MaxInt
		content := strings.TrimLeft(line, " -")
		column := len(line) - len(content)
		count += strings.Count(line[:column], "-")
		_, value, isPair := strings.Cut(content, ": ")
		switch value = strings.TrimSpace(value); {
		case open > 0 || mayOpenBrackets(content) || mayOpenBrackets(value):
			values, opened := inBrackets(content)
			count, open = count+max(values, min(len(value), 1)), max(open+opened, 0)
		case value != "" && value[0] != '#':
			count, textBeyond = count+1, column
		case isPair || strings.HasSuffix(content, ":\n") || kind != entryLine:
			count++
		case strings.TrimSpace(content) != "" && content[0] != '#':
			textBeyond = indent
		}
	}
	return count
}

// mayOpenBrackets is also true for an anchor or a tag, which anything may follow.
func mayOpenBrackets(text string) bool { return text != "" && strings.ContainsAny(text[:1], "[{&!") }

// inBrackets counts the values in a line of JSON, or of YAML that is written like it.
func inBrackets(line string) (values, opened int) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch mark := line[i]; {
		case mark == '"':
			quoted = !quoted
		case quoted && mark == '\\':
			i++
		case quoted:
		case mark == ',':
			values++
		case mark == '[' || mark == '{':
			values, opened = values+1, opened+1
		case mark == ']' || mark == '}':
			opened--
		}
	}
	return values, opened
}

// expansion is the size of some YAML as JSON, which repeats each alias and writes < in six bytes.
type expansion struct{ nodes, bytes int }

// fits also ends an alias that holds itself.
func (e *expansion) fits(node *yaml.Node) bool {
	e.nodes++
	e.bytes += len(node.Value) + 5*(strings.Count(node.Value, "<")+strings.Count(node.Value, ">")+strings.Count(node.Value, "&"))
	fits := e.nodes <= 2*maxValues && e.bytes <= maxJSONBytes // A key is a node too.
	for i := 0; fits && i < len(node.Content); i++ {
		fits = e.fits(node.Content[i])
	}
	return fits && (node.Alias == nil || e.fits(node.Alias))
}
