// Package generated finds what a chart generates by comparing its renders, and marks it for the webhook.
//
// A field that differs is cut into fixed text and generated parts (shape.go, words.go). Parts that
// belong together form a group (groups.go, hashes.go, salted.go), which is kept or left as a whole, and says what
// it was made for (purpose.go). A workload follows the groups that it reads (pods.go, reads.go).
package generated

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// MaxRenderBytes is the largest render that is compared.
	MaxRenderBytes = 32 << 20
	// maxAtoms bounds the generated parts of a release, each of which is compared with all others.
	maxAtoms = 4096
)

// Mark may ask once for two more renders.
var (
	// ErrMoreRenders means that chance could have hidden where a value starts or ends.
	ErrMoreRenders = errors.New("two renders are too few")
	// ErrLaterRenders means that a value looks like the time of the render. A later second will tell.
	ErrLaterRenders = errors.New("the renders are too close in time")
)

// Input is what Helm printed for one chart and one set of values.
type Input struct {
	// Renders has at least two. The first is the one that is marked.
	Renders []string
	// Started and Ended enclose the first render.
	Started, Ended time.Time
	// Namespace is the release's.
	Namespace string
	// Rotate, if set, becomes syncgov.io/rotate.
	Rotate string
	// Key, if set, is a secret that goes into the digests of the passwords that the user set.
	Key string
	// Patches are what Kustomize will do to the render.
	Patches []Patch
	// Values gives the release's values by path. It is called only to find the input of a hash or a ciphertext.
	Values func() map[string]string
}

// Result is the first render with its marks.
type Result struct {
	Manifests string
	// Warnings name the generated values that are not kept. They hold none.
	Warnings []string
}

// Mark compares the renders.
func Mark(in Input) (Result, error) {
	first, canAsk := in.Renders[0], len(in.Renders) < enoughSamples
	if len(first) > MaxRenderBytes {
		if samples(in.Renders).same() {
			return Result{Manifests: first}, nil
		}
		return Result{}, fmt.Errorf("the render has %d MiB, and the limit is %d MiB", len(first)>>20, MaxRenderBytes>>20)
	}
	documents := split(first)
	objects, err := compareRenders(documents, &in)
	if err != nil {
		return Result{}, err
	}
	var fields []*field
	for _, o := range objects {
		fields = append(fields, slices.DeleteFunc(slices.Clone(o.fields), func(f *field) bool { return f.checksum })...)
	}
	switch {
	case canAsk && showsTime(&in, objects):
		return Result{}, ErrLaterRenders
	case canAsk && slices.ContainsFunc(fields, func(f *field) bool { return f.left == "" && f.doubtful || f.left == unclearText }):
		return Result{}, ErrMoreRenders
	}
	if err := formGroups(fields, objects, &in); err != nil {
		return Result{}, err
	}
	for _, o := range objects {
		o.followReads(objects, in.Key)
	}
	return write(documents, objects, in.Rotate)
}

func formGroups(fields []*field, objects []*object, in *Input) error {
	var atoms []*atom
	for _, f := range fields {
		atoms = append(atoms, atomsOf(f.shape, f, nil)...)
	}
	if len(atoms) > maxAtoms {
		return fmt.Errorf("the renders differ in %d places, and the limit is %d", len(atoms), maxAtoms)
	}
	link(atoms)
	all := sync.OnceValue(func() inputs { return inputsOf(atoms, objects, in.Values()) })
	traceHashes(atoms, all, in.Key)
	traceSalted(atoms, all, in.Renders[0])
	groups := slices.DeleteFunc(slices.Clone(atoms), func(a *atom) bool { return a != a.outer.group.atoms[0] })
	for _, a := range groups {
		a.outer.group.check()
		a.outer.group.describe(in.Started)
	}
	spreadLeft(fields)
	for _, a := range groups {
		if g := a.outer.group; g.left == nil {
			for _, holder := range g.objects() {
				for _, other := range g.objects() {
					holder.addDependant(other)
				}
			}
		}
	}
	return nil
}

func write(documents []*document, objects []*object, rotate string) (result Result, err error) {
	for _, o := range objects {
		notKept, err := o.annotate(rotate)
		if err != nil {
			return Result{}, err
		}
		if notKept != "" {
			result.Warnings = append(result.Warnings, o.lastingName()+": "+notKept)
		}
	}
	var manifests strings.Builder
	for _, d := range documents {
		text, failed := d.print()
		err = cmp.Or(err, failed)
		manifests.WriteString(text)
	}
	result.Manifests = manifests.String()
	return result, err
}
