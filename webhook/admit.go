package webhook

import (
	"cmp"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// admit runs the rules of a route in order, up to the first denial. It is the only function that
// applies audit mode and dry runs: audit reports and changes nothing, and a dry run gets the real
// answer and writes nothing.
func (h *handlers) admit(steps []step, rev *review) *response {
	answer, req := new(response), &rev.Request
	req.Namespace = h.namespaces.Labels(req.Subject().Namespace)
	for _, step := range steps {
		mode := step.mode(req)
		if mode == policy.Off || rev.DryRun && step.dryRuns == skipDryRuns {
			continue
		}
		result := step.rule(req)
		notice := result.Notice
		answer.warnings = append(answer.warnings, result.Warnings...)

		if mode == policy.Enforce {
			answer.denial = result.Denial
			answer.patch.Append(&result.Patch)
			req.Restored.Merge(result.Restored)
			req.Deferred = cmp.Or(result.Deferred, req.Deferred)
			if result.Difference != nil && !rev.DryRun {
				h.advisor.Check(req, result.Difference)
			}
		} else {
			notice.Message = auditWording(&notice, result.Denial != nil)
		}

		if notice.Reason != "" && !rev.DryRun {
			notice.Mode, notice.Object = mode, cmp.Or(notice.Object, req.Subject())
			h.recorder.Action(notice)
		}
		if answer.denial != nil {
			break
		}
		if notice.Reason != "" {
			answer.warnings = append(answer.warnings, notice.Message)
		}
	}
	return answer
}

func auditWording(notice *report.Notice, denied bool) string {
	message := cmp.Or(notice.AuditMessage, notice.Message)
	if denied {
		return "Would be refused: " + message
	}
	return message
}
