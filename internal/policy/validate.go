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

// The two places of a mark, named as in metadata.
const (
	InLabels      Place = "labels"
	InAnnotations Place = "annotations"
)

// Problem is a mark under Prefix that syncgov cannot use.
type Problem struct {
	object.Mark
	// Detail names the cause and shows something right.
	Detail string
}

func (p Problem) String() string {
	key := p.Key
	if quoted := shown(key); quoted != `"`+key+`"` { // The API server checks keys only after mutation.
		key = quoted
	}
	return key + ": " + p.Detail + "."
}

type knownKey struct {
	key   string
	place Place
	check func(value string) error
}

var knownKeys = func() []knownKey {
	keys := []knownKey{
		{LabelMode, InLabels, checker(ParseMode)},
		{LabelStorms, InLabels, checker(ParseStorms)},
		{AnnotationKeep, InAnnotations, checker(ParseKeep)},
		{AnnotationRotate, InAnnotations, nil},
		{AnnotationInjected, InAnnotations, nil},
		{AnnotationRecord, InAnnotations, nil},
	}
	for _, setting := range AllSettings {
		keys = append(keys, knownKey{setting.Key(), InAnnotations, func(value string) error {
			return new(Settings).Set(setting, value)
		}})
	}
	return keys
}()

func checker[T any](parse func(string) (T, error)) func(string) error {
	return func(value string) error {
		_, err := parse(value)
		return err
	}
}

// Validate returns every problem with an object's marks.
func Validate(labels, annotations object.Marks) []Problem {
	return slices.Concat(problems(InLabels, labels, nil), problems(InAnnotations, annotations, nil))
}

// Introduced returns the problems that a write brings in. An old one never blocks an edit.
func Introduced(before, after *object.Object) []Problem {
	return slices.Concat(
		problems(InLabels, after.Labels, before.Labels),
		problems(InAnnotations, after.Annotations, before.Annotations),
	)
}

func problems(place Place, marks, excused object.Marks) []Problem {
	var found []Problem
	for _, mark := range marks {
		if !strings.HasPrefix(mark.Key, Prefix) || slices.Contains(excused, mark) {
			continue
		}
		if problem, bad := ValidateMark(place, mark); bad {
			found = append(found, problem)
		}
	}
	return found
}

// ValidateMark checks one mark under Prefix.
func ValidateMark(place Place, mark object.Mark) (problem Problem, bad bool) {
	detail := fault(place, mark)
	return Problem{Mark: mark, Detail: detail}, detail != ""
}

func fault(place Place, mark object.Mark) string {
	i := slices.IndexFunc(knownKeys, func(known knownKey) bool { return known.key == mark.Key })
	if i < 0 {
		return fmt.Sprintf("no such key; did you mean %s? If not, remove it", nearestKey(mark.Key))
	}
	known := knownKeys[i]
	if known.place != place {
		return fmt.Sprintf("it has no effect under metadata.%s; move it to metadata.%s", place, known.place)
	}
	if known.check != nil {
		if err := known.check(mark.Value); err != nil {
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
		if known.key == AnnotationInjected || known.key == AnnotationRecord {
			continue
		}
		if distance := levenshtein.ComputeDistance(typed, word(known.key)); nearest == "" || distance < least {
			nearest, least = known.key, distance
		}
	}
	return nearest
}
