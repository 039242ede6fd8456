package webhook

import (
	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/keep"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
)

// keepValues puts back the values that syncgov.io/keep names, and returns where they are.
func (h *hooks) keepValues(req *request, v *verdict, mode policy.Mode) []rawjson.Pointer {
	plan := keep.Decide(&req.before, &req.after)
	if len(plan.Unknown) > 0 && req.after.Annotations.Get(policy.AnnotationKeep) != req.before.Annotations.Get(policy.AnnotationKeep) {
		v.warnings = append(v.warnings, plan.UnknownMessage())
	}
	if len(plan.Held) == 0 {
		return nil
	}
	h.warn(req, v, report.Notice{Reason: report.ValuesKept, Mode: mode, Message: plan.Message(mode)})
	if mode == policy.Audit {
		return nil
	}
	if !req.dryRun {
		h.followUps.argoWrote(req, func() argocd.Difference { return argocd.Difference{Object: req.before.Clone(), Pointers: plan.Listed} })
	}
	return plan.Restore(&v.patch, &req.before, &req.after)
}
