// Package mark is the format of syncgov.io/generated, by which `syncgov helm` tells the webhook what
// a chart generated, and what belongs together.
//
// A mark says where generated values lie, and is computed from none of them. So two renders of one
// input have the same mark, and Argo CD sees a real change as a change of the mark.
package mark

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/rawjson"
)

const (
	// Version is the one that this release writes.
	Version = 1
	// MaxParts bounds the generated parts of one object, and so the work on one write.
	MaxParts = 256

	digestBytes  = 8
	memberDigits = 8
)

// Mark describes one object.
type Mark struct {
	Version int     `json:"v"`
	Values  []Value `json:"values,omitempty"`
	Groups  []Group `json:"groups"`
	// Dependants read this object's values or share them, each as Kind/name.
	Dependants []string `json:"dependants,omitempty"`
	// Lost has the members that were deleted since the last deploy. Only the governor writes it.
	Lost []string `json:"lost,omitempty"`
}

// Value is a string that is generated as a whole or in parts.
type Value struct {
	At string `json:"at"`
	// Base64 is true where the object holds the text encoded.
	Base64 bool `json:"base64,omitempty"`
	// Text is a digest of the fixed text around the parts. Without it, the one part is the whole value.
	Text  string `json:"text,omitempty"`
	Parts []Part `json:"parts"`
}

// Part is one generated stretch of a value. It ends after Length bytes, with its PEM block, or else
// Tail bytes before the end of its line.
type Part struct {
	// Group is an index into the mark's.
	Group int `json:"group"`
	// Skip counts the fixed bytes since the part before.
	Skip   int  `json:"skip,omitempty"`
	Length int  `json:"length,omitempty"`
	PEM    bool `json:"pem,omitempty"`
	Tail   int  `json:"tail,omitempty"`
	// Form is the length and alphabet that the chart asks for, as far as every render shows the same.
	Form string `json:"form,omitempty"`
}

// Group is a set of parts, in any number of objects, that stay or are replaced together. Each of
// those objects has the same Group, so the webhook decides alike for all though it sees one at a time.
type Group struct {
	// For is a digest of what the values were made for, such as a certificate's names and period.
	For string `json:"for,omitempty"`
	// With has a Member for each object that holds a part. A value that is computed from another, and
	// so cannot be copied from it, has a dot and a suffix after its object's.
	With []string `json:"with"`
	// Lifetime is that of the group's shortest-lived certificate, in hours, if each object holds one.
	Lifetime int `json:"lifetime,omitempty"`
	// Due is when For changes next, and so renews the certificates, in Unix seconds.
	Due int64 `json:"due,omitempty"`
	// Pods is true for the group that stands for what a workload's pods read. Its parts are checksums.
	Pods bool `json:"pods,omitempty"`
}

// Parse reads a mark, and checks that it is safe to follow.
func Parse(text string) (*Mark, error) {
	var m Mark
	if json.Unmarshal([]byte(text), &m) != nil {
		return nil, errors.New("it is not what `syncgov helm` writes")
	}
	if m.Version != Version {
		return nil, fmt.Errorf("it has version %d, and this syncgov reads %d; upgrade the chart before `syncgov helm`", m.Version, Version)
	}
	parts := 0
	for _, value := range m.Values {
		_, err := rawjson.ParsePointer(value.At)
		invalid := func(p Part) bool { return min(p.Group, p.Skip, p.Length, p.Tail) < 0 || p.Group >= len(m.Groups) }
		if err != nil || len(value.Parts) == 0 || value.Text == "" && len(value.Parts) > 1 || slices.ContainsFunc(value.Parts, invalid) {
			return nil, errors.New("it is not what `syncgov helm` writes")
		}
		parts += len(value.Parts)
	}
	if parts > MaxParts || len(m.Groups) > MaxParts {
		return nil, fmt.Errorf("it has more than %d generated values", MaxParts)
	}
	return &m, nil
}

func (m *Mark) String() string {
	encoded, _ := json.Marshal(m) //nolint:errchkjson // Strings and numbers always encode.
	return string(encoded)
}

// Pointer is At, which Parse has checked.
func (v *Value) Pointer() rawjson.Pointer {
	pointer, _ := rawjson.ParsePointer(v.At)
	return pointer
}

// Has says whether an object holds a part of the group.
func (g *Group) Has(member string) bool {
	return slices.ContainsFunc(g.With, func(each string) bool { return objectOf(each) == member })
}

// Shared says whether the group spans objects.
func (g *Group) Shared() bool {
	return slices.ContainsFunc(g.With, func(each string) bool { return objectOf(each) != objectOf(g.With[0]) })
}

// Grew is true where something has joined the group. That starts with the values of a new render,
// since a webhook cannot hand it another object's.
func (g *Group) Grew(was *Group) bool {
	had := make(map[string]bool, len(was.With))
	for _, member := range was.With {
		had[member] = true
	}
	return slices.ContainsFunc(g.With, func(member string) bool { return !had[member] })
}

// Member names an object in a group.
func Member(kind, name string) string { return Digest(kind, name)[:memberDigits] }

// Computed names a value that a member computes from others in its group.
func Computed(member string, at rawjson.Pointer) string {
	return member + "." + Digest(at...)[:memberDigits]
}

func objectOf(member string) string {
	object, _, _ := strings.Cut(member, ".")
	return object
}

// Digest stands for a list of texts.
func Digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:digestBytes])
}
