package keep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
)

// ownManager is the field manager under which the governor writes.
const ownManager = "syncgov"

// Namespace is the one whose values an object shares. For an APIService that is its Service's.
func Namespace(o *object.Object) string {
	if o.Kind == "APIService" {
		return o.Spec.Get("service.namespace").Str
	}
	return o.Namespace
}

// Dependants lists what reads or shares an object's generated values, each as Kind/name.
func Dependants(o *object.Object) []string { return markOf(o).Dependants }

// Restored is true for an object that was created from a backup, and so has the values that it had.
func Restored(o *object.Object) bool {
	return o.Annotations.Get(policy.AnnotationOrigin) == policy.OriginBackup
}

// recordOrigin tells a backup from a render by this very record, which no render has.
func (m *marks) recordOrigin(result *rules.Result) {
	if !m.after.Labels.Has(policy.LabelFollowed) {
		return
	}
	written, recorded := m.after.Annotations.Get(policy.AnnotationOrigin), m.before.Annotations.Get(policy.AnnotationOrigin)
	origin := cmp.Or(recorded, policy.OriginRender)
	if !m.before.Exists() && written != "" {
		origin = policy.OriginBackup
	}
	if at := object.AnnotationsAt.Child(policy.AnnotationOrigin); origin != written {
		result.Patch.Set(m.after.Document, at, rawjson.Quote(origin))
		if origin == recorded { // A replace dropped it.
			result.Restored.Values = append(result.Restored.Values, at)
		}
	}
}

// NoteLost says in the mark of a dependant whether the values of source are lost. The patch is empty
// unless that mark, in the same namespace, names source too.
func NoteLost(dependant *object.Object, source object.Ref, lost bool) (patch rawjson.Patch) {
	m, member := markOf(dependant), mark.Member(source.Kind, source.Name)
	if Namespace(dependant) != source.Namespace || dependant.Deleting || slices.Contains(m.Lost, member) == lost ||
		!slices.ContainsFunc(m.Groups, func(g mark.Group) bool { return g.Has(member) }) {
		return patch
	}
	if m.Lost = slices.DeleteFunc(m.Lost, func(each string) bool { return each == member }); lost {
		m.Lost = append(m.Lost, member)
	}
	at := object.AnnotationsAt.Child(policy.AnnotationGenerated)
	patch.Test(at, at.In(dependant.Document).Raw)
	patch.Replace(at, rawjson.Quote(m.String()))
	return patch
}

// leaveOwnership undoes what the patch of NoteLost does to managedFields. The next server-side apply
// of the mark would conflict with it.
func (m *marks) leaveOwnership(result *rules.Result) {
	if m.byGovernor && len(m.is.Lost) != len(m.was.Lost) && len(m.before.Entries) > 0 && len(m.after.Entries) > 0 {
		result.Patch.Replace(object.ManagedFieldsAt, m.before.ManagedFields.Raw)
	}
}

// WarnOfDeletion tells what is left to do by hand where the governor does not follow deletions.
func WarnOfDeletion(req *rules.Request) (result rules.Result) {
	if dependants := Dependants(&req.Before); len(dependants) > 0 {
		result.Notice = report.Notice{Reason: report.KeepYielded, Occasion: "deleted", Message: fmt.Sprintf(
			"If a deploy brings this back, it has new generated values, and %s will still have the old ones. Then %s, which rolls the pods and renews all copies. "+
				"The chart value keep.followSecrets does that for you.", report.Sanitize(strings.Join(dependants, ", "), maxListed), howToRotate)}
	}
	return result
}
