package mark

import (
	"encoding/base64"
	"strings"
)

// Pieces is a text, cut around its generated parts. Fixed has one more element than Parts, and the
// two alternate.
type Pieces struct{ Fixed, Parts []string }

// Join puts the text together again.
func (p Pieces) Join() string {
	var text strings.Builder
	for i, part := range p.Parts {
		text.WriteString(p.Fixed[i])
		text.WriteString(part)
	}
	return text.String() + p.Fixed[len(p.Parts)]
}

// Describe says where the parts lie, in terms that hold for any render of the same input.
func Describe(p Pieces) Value {
	value := Value{Parts: make([]Part, len(p.Parts))}
	if len(p.Parts) == 1 && p.Fixed[0] == "" && p.Fixed[1] == "" {
		return value
	}
	value.Text = Digest(p.Fixed...)
	for i, text := range p.Parts {
		part := &value.Parts[i]
		part.Skip = len(p.Fixed[i])
		rest, _, endsLine := strings.Cut(p.Fixed[i+1], "\n")
		switch start, end := FindPEM(text); {
		case start == 0 && end == len(text):
			part.PEM = true
		case endsLine || i == len(p.Parts)-1: // Escaping and numbers vary in length.
			part.Tail = len(rest)
		default:
			part.Length = len(text)
		}
	}
	return value
}

// Cut undoes Describe. It is false for a text whose fixed pieces are not the ones described.
func (v *Value) Cut(text string) (p Pieces, fits bool) {
	if v.Text == "" {
		return Pieces{Fixed: []string{"", ""}, Parts: []string{text}}, true
	}
	for _, part := range v.Parts {
		if part.Skip > len(text) {
			return Pieces{}, false
		}
		p.Fixed, text = append(p.Fixed, text[:part.Skip]), text[part.Skip:]
		length := part.Length
		if part.PEM {
			_, length = FindPEM(text)
		} else if length == 0 {
			line, _, _ := strings.Cut(text, "\n")
			length = len(line) - part.Tail
		}
		if length <= 0 || length > len(text) {
			return Pieces{}, false
		}
		p.Parts, text = append(p.Parts, text[:length]), text[length:]
	}
	p.Fixed = append(p.Fixed, text)
	return p, Digest(p.Fixed...) == v.Text
}

// Decode gives the text of a value as the object holds it.
func (v *Value) Decode(held string) string {
	if decoded, err := base64.StdEncoding.DecodeString(held); v.Base64 && err == nil {
		return string(decoded)
	}
	return held
}

// Encode undoes Decode.
func (v *Value) Encode(text string) string {
	if v.Base64 {
		return base64.StdEncoding.EncodeToString([]byte(text))
	}
	return text
}

// FindPEM locates the first PEM block, however it is indented or escaped. Without one, start is -1.
func FindPEM(text string) (start, end int) {
	const dashes = "-----"
	for _, next := range []string{dashes + "BEGIN ", dashes + "END ", dashes} {
		at := strings.Index(text[end:], next)
		if at < 0 {
			return -1, 0
		}
		if end == 0 {
			start = at
		}
		end += at + len(next)
	}
	return start, end
}
