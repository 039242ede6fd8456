package webhook

import (
	"fmt"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

func (h *hooks) mutateApplication(req *request, v *verdict) {
	if h.mode(req) == policy.Enforce {
		h.injectDefaults(req, v)
		h.restrainRollingSync(req, v)
	}
}

// injectDefaults writes the deadline onto an Application, and carries the governor's record across
// a write that would drop it.
func (h *hooks) injectDefaults(req *request, v *verdict) {
	rules, subject := &h.config.Sync.Rules, argocd.Subject(&req.after)

	var annotations object.Marks
	if !argocd.Generated(&req.after) { // Its ApplicationSet would take them off on every pass.
		annotations = rules.Injection(&subject)
	}
	// The governor's own removal of the record never gets here: a match condition leaves it out.
	if record := req.before.Annotations.Get(policy.AnnotationRecord); record != "" && !req.after.Annotations.Has(policy.AnnotationRecord) {
		annotations = append(annotations, object.Mark{Key: policy.AnnotationRecord, Value: record})
	}
	argocd.Annotate(&v.patch, &req.after, annotations)

	asked := req.after.Annotations.Get(policy.AnnotationSyncTimeout)
	if asked != req.before.Annotations.Get(policy.AnnotationSyncTimeout) && asked != "" && !subject.Injected.Has(policy.SyncTimeout) {
		if p := rules.Resolve(&subject, policy.Enforce); p.Capped {
			v.warnings = append(v.warnings, fmt.Sprintf("%s is cut to %s by %s.",
				policy.AnnotationSyncTimeout, policy.FormatLimit(p.Timeout), p.Origins[policy.SyncTimeout]))
		}
	}
}
