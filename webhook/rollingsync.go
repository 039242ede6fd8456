package webhook

import (
	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/deadline"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// restrainRollingSync makes an ApplicationSet's syncs obey onSyncTimeout. Unlike auto-sync, it asks
// again for a revision that has just failed (once in Argo CD 3.6, for ever in 3.2), and overwrites
// any operation that is there, with a retry's count.
//
// Its sync is taken out of the write. It would answer a refusal with dozens of attempts a second,
// and leave its other work undone.
func (h *hooks) restrainRollingSync(req *request, v *verdict) {
	before, after := &req.before, &req.after
	fragment := argocd.QueuesFragment(before, after)
	if !req.isUpdate() || !fragment && !argocd.IsRollingSync(after.Operation) {
		return
	}
	switch notice, held := h.hold(req); {
	case fragment:
		argocd.Unqueue(&v.patch)
		v.warnings = append(v.warnings, "The sync was left out, as it changes an operation that has ended.")
	case held:
		argocd.Unqueue(&v.patch)
		h.warn(req, v, notice)
	case !rawjson.Same(nil, before.Spec, after.Spec, nil):
		// A new spec is something new to sync.
	case argocd.DisplacesRetry(before, after):
		argocd.KeepOperation(&v.patch, before)
		v.warnings = append(v.warnings, "The sync was left out, as syncgov is already retrying this revision.")
	case argocd.StartsAutomatedSync(before, after) && deadline.Rests(argocd.Decode(before)):
		argocd.Unqueue(&v.patch)
		v.warnings = append(v.warnings, "The sync was left out, as syncgov ended the last one of this revision.")
	}
}
