package argocd

import (
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/object"
)

const compareOptionsAnnotation = "argocd.argoproj.io/compare-options"

// ServerSideDiff says when an application controller compares by a dry run of the apply. The webhook
// answers a dry run too, so a field that it keeps is then no difference, and needs no setting.
type ServerSideDiff struct {
	// Always is the controller's own switch.
	Always bool
	// UnderServerSideApply is true from Argo CD 3.6 on.
	UnderServerSideApply bool
}

// UsedFor says whether an Application is compared in that way.
func (s ServerSideDiff) UsedFor(app *object.Object) bool {
	options := strings.Split(strings.ReplaceAll(app.Annotations.Get(compareOptionsAnnotation), " ", ""), ",")
	applies := slices.Contains(appendTexts(nil, app.Spec.Get("syncPolicy.syncOptions")), "ServerSideApply=true")
	return !slices.Contains(options, "ServerSideDiff=false") &&
		(s.Always || slices.Contains(options, "ServerSideDiff=true") || s.UnderServerSideApply && applies)
}

// ShowsOutOfSync says whether an Application's last comparison found one of its objects to differ.
func ShowsOutOfSync(app *object.Object, ref object.Ref) bool {
	for _, resource := range app.Status.Get("resources").Array() {
		if isEntryOf(resource, ref) {
			return resource.Get("status").Str == "OutOfSync"
		}
	}
	return false
}
