package keep

import (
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

// Namespace is the one whose values an object shares. For an APIService that is its Service's.
func Namespace(o *object.Object) string {
	if o.Kind == "APIService" {
		return o.Spec.Get("service.namespace").Str
	}
	return o.Namespace
}

// Dependants lists what reads or shares an object's generated values, each as Kind/name.
func Dependants(o *object.Object) []string { return markOf(o).Dependants }

// NoteLost adds a deleted object to the mark of a dependant. The patch is empty unless that mark, in
// the same namespace, names the deleted one too.
func NoteLost(dependant *object.Object, deleted object.Ref) (patch rawjson.Patch) {
	m, member := markOf(dependant), mark.Member(deleted.Kind, deleted.Name)
	if Namespace(dependant) != deleted.Namespace || dependant.Deleting || slices.Contains(m.Lost, member) ||
		!slices.ContainsFunc(m.Groups, func(g mark.Group) bool { return g.Has(member) }) {
		return patch
	}
	at := object.AnnotationsAt.Child(policy.AnnotationGenerated)
	patch.Test(at, at.In(dependant.Document).Raw)
	m.Lost = append(m.Lost, member)
	patch.Replace(at, rawjson.Quote(m.String()))
	return patch
}

// leaveOwnership undoes what the patch of NoteLost does to managedFields. The next server-side apply
// of the mark would conflict with it.
func (m *marks) leaveOwnership(result *rules.Result) {
	ignored := append(slices.Clip(object.ServerOwned), object.AnnotationsAt.Child(policy.AnnotationGenerated))
	if len(m.is.Lost) > len(m.was.Lost) && len(m.before.Entries) > 0 && len(m.after.Entries) > 0 && rawjson.Same(nil, m.before.Document, m.after.Document, ignored) {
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
