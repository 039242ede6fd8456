package generated

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
)

// minTelling is the shortest value of which two samples hardly ever fit a narrower alphabet by chance.
const minTelling = 10

// form puts the length and alphabet of a random part into the mark, so that Argo CD syncs when the
// chart changes them, and the webhook can say that the live value has others. It has nothing that
// chance decides: a number varies in length, and so do symbols that a file escapes.
func (p *part) form(whole bool) string {
	if p.kind == encoded && len(p.inner.parts) == 1 {
		return p.inner.parts[0].form(false)
	}
	texts := p.texts
	of := func(alphabet string) bool { return texts.all(func(text string) bool { return only(alphabet, text) }) }
	if p.kind != random || of(digits) && len(texts[0]) < minTelling {
		return ""
	}
	if of(alphanumeric + "%-_.~") {
		texts = texts.each(func(text string) string {
			plain, _ := url.PathUnescape(text)
			return cmp.Or(plain, text)
		})
	}
	length := strconv.Itoa(len(texts[0]))
	alphabet := "any"
	switch {
	case of(digits):
		return "0-9"
	case of(digits + "abcdefghijklmnopqrstuvwxyz-"):
		alphabet = "a-z"
	case of(alphanumeric + "+/=-"):
		alphabet = "A-z"
	case !whole:
		length = ""
	}
	if !texts.all(func(text string) bool { return len(text) == len(texts[0]) }) {
		length = ""
	}
	if len(texts[0]) < minTelling {
		alphabet = ""
	}
	return strings.TrimSpace(length + " " + alphabet)
}
