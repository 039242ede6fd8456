package check

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/policy"
)

// identity pairs an object in one render with itself in the other.
type identity struct {
	schema.GroupKind
	namespace, name string
	// repeat tells apart objects that have a generateName, or are rendered twice.
	repeat int
}

type render struct {
	reader
	order   []identity
	objects map[identity]manifest
}

func readRender(path string, stdin io.Reader) (*render, error) {
	r := &render{objects: map[identity]manifest{}}
	repeats := map[identity]int{}
	var syntaxErr error
	r.reader = reader{stdin: stdin, each: func(file input.File) {
		for m, err := range manifests(file) {
			if err != nil {
				err.Cause = "" // It can quote a value.
				syntaxErr = errors.Join(syntaxErr, err)
				continue
			}
			first := identity{GroupKind: m.GroupKind(), namespace: m.Namespace, name: m.Name}
			id := first
			id.repeat = repeats[first]
			repeats[first]++
			r.order, r.objects[id] = append(r.order, id), m
		}
	}}
	err := r.read(path)
	if err = errors.Join(err, syntaxErr); err == nil && len(r.order) == 0 {
		err = fmt.Errorf("%s holds no Kubernetes object; give it the output of helm template", path)
	}
	return r, err
}

// Compare lists what differs between two renders of one chart, and is not yet kept. No finding holds a value.
func Compare(pathA, pathB string, stdin io.Reader, coverage policy.Coverage) (Result, error) {
	if pathA == Stdin && pathB == Stdin {
		return Result{}, errors.New("only one of the two renders can come from standard input")
	}
	a, errA := readRender(pathA, stdin)
	b, errB := readRender(pathB, stdin)
	if err := errors.Join(errA, errB); err != nil {
		return Result{}, err
	}
	result := Result{Files: a.count + b.count, Objects: len(b.order), Findings: []Finding{}, Skipped: slices.Concat(a.skipped, b.skipped)}
	const unpaired = "it is in this render only. If its name is generated, each deploy replaces it, and syncgov.io/keep cannot help."
	for _, id := range a.order {
		if _, paired := b.objects[id]; !paired {
			result.Objects++
			result.Findings = append(result.Findings, a.objects[id].finding(a.objects[id].node, unpaired))
		}
	}
	walk, changes := differ{budget: maxCompared}, []changed{}
	for _, id := range b.order {
		second := b.objects[id]
		first, paired := a.objects[id]
		if !paired {
			result.Findings = append(result.Findings, second.finding(second.node, unpaired))
			continue
		}
		differences, err := walk.objects(first, second)
		if err != nil {
			return Result{}, fmt.Errorf("%s:%d: %w", second.file, second.node.Line, err)
		}
		changes = append(changes, changedIn(keepingOf(second, &coverage.ExtraKinds), differences))
	}
	link(changes)
	for _, change := range changes {
		result.Findings = append(result.Findings, change.advise(&coverage)...)
	}
	return result, nil
}
