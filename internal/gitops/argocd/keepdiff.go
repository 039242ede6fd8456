package argocd

import (
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// KeepExample is the merge patch for argocd-cm that holds KeepExpression.
const KeepExample = "examples/argocd-helm/argocd-cm.yaml"

// KeepExpression makes Argo CD overlook whatever an object's own annotations say to keep.
const KeepExpression = `getpath(. as $object | (.metadata.annotations // {})` +
	` | ((.["syncgov.io/keep"] // "" | splits("[,\\s]+")), (.["syncgov.io/generated"] // empty | fromjson? | .values[]?.at))` +
	` | select(startswith("/"))` +
	` | reduce (split("/")[1:][] | gsub("~1"; "/") | gsub("~0"; "~")) as $step` +
	` ([]; . as $path | . + [if ($object | getpath($path) | type) == "array" then $step | tonumber else $step end])?)`

const (
	allKindsKey      = ignorePrefix + "all"
	expressionsField = "jqPathExpressions"
)

// KeptDifference is for the values that syncgov.io/keep names on an object that Argo CD has written.
func KeptDifference(o *object.Object, pointers []rawjson.Pointer) *Difference {
	applied := object.AnnotationsAt.Child(policy.AnnotationKeep).In(rawjson.ParseString(o.Annotations.Get(object.LastApplied)))
	return &Difference{Object: o.Clone(), Pointers: pointers, KeepInGit: applied.Exists() || slices.ContainsFunc(o.Entries, func(entry object.ManagedFieldsEntry) bool {
		return entry.Name == FieldManager && entry.OwnsAnnotation(policy.AnnotationKeep)
	})}
}

// OverlooksKeep says whether argocd-cm has KeepExpression, in this or another wording.
func OverlooksKeep(settings *object.Object) bool {
	return slices.ContainsFunc(setting(settings, allKindsKey).Get(expressionsField).Array(), readsKeep)
}

func readsKeep(expression rawjson.Value) bool {
	return strings.Contains(expression.Str, policy.AnnotationKeep)
}

// KeepRemedy gives the entry of argocd-cm with KeepExpression, and with all that it has now, ready to paste.
func KeepRemedy(settings *object.Object) string {
	expressions := appendTexts(nil, setting(settings, allKindsKey).Get(expressionsField))
	return remedyWith(settings, allKindsKey, expressionsField, quoteList(append(expressions, KeepExpression)))
}
