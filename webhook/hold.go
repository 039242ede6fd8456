package webhook

import (
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/deadline"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// enforceHold refuses an automated sync during a hold. Argo CD tries once, and shows the refusal.
func (h *hooks) enforceHold(req *request, v *verdict) {
	if notice, held := h.hold(req); held {
		h.refuse(req, v, notice, metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden})
	}
}

// hold reads the old object, since Argo CD clears the failed state in the same write. The message
// is constant, as a changing one would keep Argo CD rewriting its condition.
func (h *hooks) hold(req *request) (notice report.Notice, held bool) {
	if !req.isUpdate() || !argocd.StartsAutomatedSync(&req.before, &req.after) {
		return notice, false
	}
	app, subject := argocd.Decode(&req.before), argocd.Subject(&req.after)
	p := h.config.Sync.Rules.Resolve(&subject, h.namespaceMode(req))
	if !deadline.Held(app, &p) {
		return notice, false
	}
	return report.Notice{
		Reason: report.SyncHeld,
		Mode:   p.Mode,
		Message: fmt.Sprintf("%s Automated syncs are held until %s, or %s is no longer fail.",
			app.Sync.Record.Summary, deadline.Release(app), policy.AnnotationOnSyncTimeout),
		Occasion: app.Sync.StartedAt.String(),
	}, true
}
