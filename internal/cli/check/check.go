// Package check runs the webhook's validation on manifests, and compares two renders of a chart.
// It needs no cluster.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// maxLine bounds a line of output. It holds a whole keep annotation.
const maxLine = 3 * policy.MaxKeepBytes

// maxFindings bounds the memory that a file of nothing but mistakes takes.
const maxFindings = 50_000

// Finding is one problem. Its JSON form is public.
type Finding struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Object is Kind/name. It is empty where the file could not be parsed.
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
	// Pointers are the fields that differ between two renders, and Keep is the value of syncgov.io/keep for them.
	Pointers []string `json:"pointers,omitempty"`
	Keep     string   `json:"keep,omitempty"`

	// copyOf is the value of a mode label that is no problem if it is at work on another object.
	copyOf string
}

// String has the form that editors and CI systems link to.
func (f Finding) String() string {
	return report.Sanitize(fmt.Sprintf("%s:%d: %s", f.File, f.Line, strings.TrimPrefix(f.Object+": "+f.Message, ": ")), maxLine)
}

// Result is what was found, and in how much.
type Result struct {
	Files    int       `json:"files"`
	Objects  int       `json:"objects"`
	Findings []Finding `json:"findings"`
	Skipped  []Skipped `json:"skipped,omitempty"`
}

// Paths checks files, folders and standard input. With an error, the result covers what could be read.
func Paths(paths []string, stdin io.Reader, coverage policy.Coverage) (Result, error) {
	var result Result
	var pairs certificates
	var unfinished error
	found := tally{coverage: &coverage, findings: []Finding{}, modesAtWork: map[string]bool{}}
	files := reader{stdin: stdin, each: func(file input.File) {
		before := len(found.findings)
		for m, err := range manifests(file) {
			if len(found.findings) >= maxFindings {
				unfinished = errors.New("stopped at the limit of 50,000 problems, so the rest was not checked")
				break
			}
			if err != nil {
				found.findings = append(found.findings, Finding{File: err.File, Line: err.Line, Message: err.Message()})
				continue
			}
			result.Objects++
			found.validate(m)
			pairs.add(m, &coverage.ExtraKinds)
		}
		slices.SortStableFunc(found.findings[before:], func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	}}
	err := files.read(paths...)
	result.Findings = slices.DeleteFunc(found.findings, func(f Finding) bool { return found.modesAtWork[f.copyOf] })
	result.Findings = append(result.Findings, pairs.parted()...)
	result.Files, result.Skipped = files.count, files.skipped
	return result, errors.Join(err, unfinished)
}
