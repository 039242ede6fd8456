package check

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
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
func Compare(pathA, pathB string, stdin io.Reader, kinds policy.ExtraKinds) (Result, error) {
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
	walk := differ{budget: maxCompared}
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
		result.Findings = append(result.Findings, advise(second, differences, &kinds)...)
	}
	return result, nil
}

// advise gives one finding for each cure that the differences need.
func advise(m manifest, differences []difference, kinds *policy.ExtraKinds) (findings []Finding) {
	own, _ := m.metadata(kinds)
	works := kinds.Works(policy.AnnotationKeep, own.Resource)
	kept, _ := policy.ParseKeep(own.Annotations.Get(policy.AnnotationKeep)) // An invalid one keeps nothing.
	var keepable, checksums, other []difference
	for _, d := range differences {
		// The annotation cannot spell a key that has a comma or a space.
		switch parsed, err := policy.ParseKeep(d.pointer.String()); {
		case works && slices.ContainsFunc(kept, d.pointer.Within):
		case isChecksum(d.pointer):
			checksums = append(checksums, d)
		case err == nil && slices.Equal(parsed[0], d.pointer):
			keepable = append(keepable, d)
		default:
			other = append(other, d)
		}
	}
	if len(checksums) > 0 {
		finding := describe(m, checksums)
		finding.Message += " Each deploy restarts the pods. Compute it from values that are not random; if you keep it, a real change no longer restarts them."
		findings = append(findings, finding)
	}
	if len(other) > 0 {
		finding := describe(m, other)
		finding.Message += " syncgov.io/keep cannot name that; set it in the chart's values."
		findings = append(findings, finding)
	}
	if len(keepable) == 0 {
		return findings
	}

	finding, keep := describe(m, keepable), keepValue(kept, keepable)
	switch {
	case own.Annotations.Has("helm.sh/hook") || own.Annotations.Has("argocd.argoproj.io/hook"):
		finding.Message += " A hook is created anew each time, so syncgov.io/keep cannot help; set it in the chart's values."
	case keep == "":
		finding.Message += " That is more than syncgov.io/keep can name. Are both renders of the same chart and values?"
	case works:
		finding.Keep = keep
		finding.Message += fmt.Sprintf(" Annotate it with %s: %s", policy.AnnotationKeep, keep)
	default:
		finding.Keep = keep
		finding.Message += fmt.Sprintf(" Add %s to the chart value keep.kinds, and annotate it with %s: %s", policy.KindEntry(own.Resource), policy.AnnotationKeep, keep)
	}
	return append(findings, finding)
}

// isChecksum is true for the annotation of a pod template by which charts restart pods when a Secret changes.
func isChecksum(pointer rawjson.Pointer) bool {
	last := len(pointer) - 1
	return last >= 3 && slices.Equal(pointer[last-3:last], []string{"template", "metadata", "annotations"}) && strings.Contains(pointer[last], "checksum")
}

func describe(m manifest, differences []difference) Finding {
	finding := m.finding(differences[0].at, "")
	for _, d := range differences {
		finding.Pointers = append(finding.Pointers, d.pointer.String())
	}
	listed := strings.Join(finding.Pointers[:min(len(differences), policy.MaxKeepPointers)], ", ")
	if more := len(differences) - policy.MaxKeepPointers; more > 0 {
		listed += fmt.Sprintf(" and %d more", more)
	}
	finding.Message = "the renders differ in " + listed + "."
	return finding
}

// keepValue adds to what the object keeps already. It is empty where that would pass the annotation's limits.
func keepValue(kept []rawjson.Pointer, differences []difference) string {
	var texts []string
	for _, pointer := range kept {
		texts = append(texts, pointer.String())
	}
	for _, d := range differences {
		if text := d.pointer.String(); !slices.Contains(texts[:len(kept)], text) {
			texts = append(texts, text)
		}
	}
	value := strings.Join(texts, ",")
	if _, err := policy.ParseKeep(value); err != nil {
		return ""
	}
	return value
}
