package generated

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/pki"
)

const (
	// minLinked is the shortest value that is looked for inside others.
	minLinked = 4
	// minTruncated is how much of a value's digest is looked for, since charts shorten them.
	minTruncated = 8
)

// group is a set of parts that stay or are replaced together.
type group struct {
	mark.Group
	atoms []*atom
	// left names the value that keeps all of the group from being kept, if any.
	left *field
}

// atom is a part, or a part inside an encoded one, with what it takes to find its relatives.
type atom struct {
	*part
	// outer is the part of the field that holds it.
	outer *part
	// forms are what a chart might make of the first sample.
	forms    []string
	material pki.Material
	// computed is true where a copy of another part of the group would not do in its place.
	computed bool
	// purposes are what it was made for.
	purposes []string
}

func atomsOf(s *shape, f *field, outer *part) (atoms []*atom) {
	for _, p := range s.parts {
		a := &atom{part: p, outer: outer, computed: outer != nil || p.kind != random}
		if outer == nil {
			a.outer, p.field = p, f
			p.group = new(group)
		}
		switch text := p.texts[0]; p.kind {
		case random:
			a.forms = formsOf(text)
		case pemBlock, opaque:
			a.material = readPEM(text)
		case encoded:
			a.purposes = []string{mark.Digest(p.inner.fixed...)}
			atoms = append(atoms, atomsOf(p.inner, f, a.outer)...)
		case timestamp, passwordHash:
		}
		a.outer.group.atoms = append(a.outer.group.atoms, a)
		atoms = append(atoms, a)
	}
	return atoms
}

// spellings are a value as files and URLs quote it. Whether a random one needs that is chance, so each
// counts as a plain copy.
func spellings(text string) (spelt []string) {
	if only(alphanumeric, text) {
		return []string{text}
	}
	plain := []string{text}
	if unescaped, err := url.QueryUnescape(text); err == nil {
		plain = append(plain, unescaped)
	}
	if unquoted, err := strconv.Unquote(`"` + text + `"`); err == nil {
		plain = append(plain, unquoted)
	}
	for _, text := range plain {
		inJSON, _ := json.Marshal(text) //nolint:errchkjson // A string always encodes.
		quoted := strconv.Quote(text)
		spelt = append(spelt, text, string(inJSON[1:len(inJSON)-1]), quoted[1:len(quoted)-1], strings.ReplaceAll(text, "'", "''"),
			url.QueryEscape(text), url.PathEscape(text), strings.TrimPrefix(url.UserPassword("", text).String(), ":"), template.HTMLEscapeString(text))
	}
	return sortedSet(spelt)
}

// formsOf adds what a chart might compute from a value.
func formsOf(text string) []string {
	if len(text) < minLinked {
		return nil
	}
	forms := append(spellings(text), strings.ToLower(text), strings.ToUpper(text), base64.RawStdEncoding.EncodeToString([]byte(text)))
	for _, sum := range sums {
		forms = append(forms, sum(text)[:minTruncated])
	}
	return forms
}

var unescapePEM = strings.NewReplacer(`\n`, "\n", `\r`, "")

func readPEM(text string) pki.Material {
	var lines strings.Builder
	for line := range strings.Lines(unescapePEM.Replace(text)) {
		lines.WriteString(strings.TrimSpace(line) + "\n")
	}
	return pki.Read(lines.String())
}

// link puts the atoms that belong together into one group.
func link(atoms []*atom) {
	for _, a := range atoms {
		for _, b := range atoms {
			if a != b && (b.madeFrom(a) || a.outer.group != b.outer.group && a.material.BelongsWith(b.material)) {
				b.computed = b.computed || !slices.Contains(spellings(a.texts[0]), b.texts[0])
				join(a, b)
			}
		}
	}
}

// madeFrom says whether a holds a copy of source, or one of its forms.
func (a *atom) madeFrom(source *atom) bool {
	if a.kind != random && a.kind != opaque {
		return false
	}
	at := slices.IndexFunc(source.forms, func(form string) bool { return strings.Contains(a.texts[0], form) })
	if at < 0 || len(a.texts) < 2 {
		return at >= 0
	}
	// A short value may be in a long one by chance, but not twice.
	return slices.ContainsFunc(formsOf(source.texts[1]), func(form string) bool { return strings.Contains(a.texts[1], form) })
}

func join(a, b *atom) {
	into, from := a.outer.group, b.outer.group
	if into != from {
		into.atoms = append(into.atoms, from.atoms...)
		for _, moved := range from.atoms {
			moved.outer.group = into
		}
	}
}

func (g *group) objects() (objects []*object) {
	for _, a := range g.atoms {
		if o := a.outer.field.object; !slices.Contains(objects, o) {
			objects = append(objects, o)
		}
	}
	return objects
}

// check leaves the groups that could come apart, or that only a pod's own variables hold.
func (g *group) check() {
	objects, first := g.objects(), g.atoms[0].outer.field
	outside := func(o *object) bool { return o.namespace == "kube-system" }
	switch {
	case first.left != "":
	case !slices.ContainsFunc(g.atoms, func(a *atom) bool { return !a.outer.field.isEnv() }):
		first.left = restartsPods
	case slices.ContainsFunc(objects, outside) && slices.ContainsFunc(objects, func(o *object) bool { return !outside(o) }):
		first.left = "it has copies inside and outside kube-system, which syncgov may not cover"
	}
}

// spreadLeft leaves each value that shares a group with one that is left, and so the other groups in it.
func spreadLeft(fields []*field) {
	queue := slices.DeleteFunc(slices.Clone(fields), func(f *field) bool { return f.left == "" })
	for i := 0; i < len(queue); i++ {
		cause := queue[i]
		for _, p := range cause.parts {
			if p.group.left != nil {
				continue
			}
			p.group.left = cause
			for _, a := range p.group.atoms {
				if f := a.outer.field; f.left == "" {
					f.left = "it belongs with a value in " + cause.object.lastingName() + " that is not kept"
					queue = append(queue, f)
				}
			}
		}
	}
}

// lastingName has nothing generated in it.
func (o *object) lastingName() string {
	if slices.ContainsFunc(o.fields, func(f *field) bool { return f.left == generatedName }) {
		return "a " + o.kind
	}
	return o.String()
}
