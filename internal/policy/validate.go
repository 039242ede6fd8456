package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/syncgov/syncgov/internal/object"
)

// Place tells labels from annotations.
type Place string

// The two places of a pair, named as in metadata.
const (
	InLabels      Place = "labels"
	InAnnotations Place = "annotations"
)

// Problem is a pair under Prefix that syncgov cannot use.
type Problem struct {
	object.Pair
	// Detail names the cause and shows something right.
	Detail string
	// MayBeCopy is true for a mode on a kind that syncgov does not act on. Tools put one label on every
	// object of a release, and such a copy misleads nobody.
	MayBeCopy bool
}

func (p Problem) String() string {
	key := p.Key
	if quoted := shown(key); quoted != `"`+key+`"` { // The API server checks keys only after mutation.
		key = quoted
	}
	return key + ": " + p.Detail + "."
}

// Validate returns every problem with an object's pairs.
func Validate(labels, annotations object.StringMap) []Problem {
	return slices.Concat(problems(InLabels, labels, nil), problems(InAnnotations, annotations, nil))
}

// Introduced returns the problems that a write brings in. An old one never blocks an edit.
func Introduced(before, after *object.Object) []Problem {
	return slices.Concat(
		problems(InLabels, after.Labels, before.Labels),
		problems(InAnnotations, after.Annotations, before.Annotations),
	)
}

func problems(place Place, pairs, excused object.StringMap) []Problem {
	var found []Problem
	for _, pair := range pairs {
		if !strings.HasPrefix(pair.Key, Prefix) || slices.Contains(excused, pair) {
			continue
		}
		if problem, bad := ValidatePair(place, pair); bad {
			found = append(found, problem)
		}
	}
	return found
}

func hasProblem(place Place, pairs object.StringMap) bool {
	return slices.ContainsFunc(pairs, func(pair object.Pair) bool { return strings.HasPrefix(pair.Key, Prefix) && fault(place, pair) != "" })
}

// ValidatePair checks one pair under Prefix.
func ValidatePair(place Place, pair object.Pair) (problem Problem, bad bool) {
	detail := fault(place, pair)
	return Problem{Pair: pair, Detail: detail}, detail != ""
}

func fault(place Place, pair object.Pair) string {
	known := lookUp(pair.Key)
	if known.key == "" {
		return fmt.Sprintf("no such key; did you mean %s? If not, remove it", nearestKey(pair.Key))
	}
	if known.place != place {
		return fmt.Sprintf("it has no effect under metadata.%s; move it to metadata.%s", place, known.place)
	}
	if known.check != nil {
		if err := known.check(pair.Value); err != nil {
			return err.Error()
		}
	}
	return ""
}

// nearestKey suggests the key that a user most likely meant. Ours are not suggested.
func nearestKey(key string) string {
	typed := word(key[:min(len(key), maxShown)])
	nearest, least := "", 0
	for _, known := range knownKeys {
		if known.written {
			continue
		}
		if distance := levenshtein.ComputeDistance(typed, word(known.key)); nearest == "" || distance < least {
			nearest, least = known.key, distance
		}
	}
	return nearest
}

// WrittenBySyncgov is true for a key that holds syncgov's own state, and belongs in no manifest.
func WrittenBySyncgov(key string) bool { return lookUp(key).written }
