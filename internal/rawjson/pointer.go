package rawjson

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Pointer is a JSON Pointer (RFC 6901), held as its unescaped steps.
type Pointer []string

var (
	escapeStep   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeStep = strings.NewReplacer("~1", "/", "~0", "~")
)

// ParsePointer reads a pointer to something inside a document.
func ParsePointer(text string) (Pointer, error) {
	rest, rooted := strings.CutPrefix(text, "/")
	if !rooted {
		return nil, errors.New("does not start with /")
	}
	steps := strings.Split(rest, "/")
	for i, step := range steps {
		if step == "" {
			return nil, errors.New("has an empty step")
		}
		if strings.Count(step, "~") != strings.Count(step, "~0")+strings.Count(step, "~1") {
			return nil, errors.New("has a ~ that is neither ~0 (for ~) nor ~1 (for /)")
		}
		steps[i] = unescapeStep.Replace(step)
	}
	return steps, nil
}

func (p Pointer) String() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteByte('/')
		text.WriteString(escapeStep.Replace(step))
	}
	return text.String()
}

// Child returns a longer pointer that shares no memory with p.
func (p Pointer) Child(steps ...string) Pointer {
	return slices.Concat(p, steps)
}

// Within says whether p is parent or lies below it.
func (p Pointer) Within(parent Pointer) bool {
	return len(p) >= len(parent) && slices.Equal(p[:len(parent)], parent)
}

// In returns what p points at, which may not exist.
func (p Pointer) In(document Value) Value {
	for _, step := range p {
		document = child(document, step)
	}
	return document
}

func child(parent Value, step string) Value {
	if !parent.IsArray() {
		return Member(parent, step)
	}
	for index, element := range parent.All() {
		if strconv.Itoa(int(index.Num)) == step {
			return element
		}
	}
	return Value{}
}

// Join lists pointers for a message.
func Join(pointers []Pointer) string {
	texts := make([]string, len(pointers))
	for i, pointer := range pointers {
		texts[i] = pointer.String()
	}
	return strings.Join(texts, ", ")
}
