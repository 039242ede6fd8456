package webhook

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/replicas"
	"github.com/syncgov/syncgov/internal/report"
)

// namespaceMode is the mode before an object's own label.
func (h *hooks) namespaceMode(req *request) policy.Mode {
	return h.config.Mode.Narrow(h.modes.Labels(req.subject().Namespace))
}

// mode is for the object as the write leaves it. The API server's selectors alone cannot tell,
// since they match when either version does.
func (h *hooks) mode(req *request) policy.Mode {
	_, isWorkload := replicas.WorkloadOf(req.resource)
	narrowed := isWorkload || req.isAboutApplication()
	if !req.after.Exists() || narrowed && !h.config.Selector.Matches(req.after.Labels) {
		return policy.Off
	}
	return h.namespaceMode(req).Narrow(req.after.Labels)
}

// warn tells the writer and the cluster. A dry run leaves no trace.
func (h *hooks) warn(req *request, v *verdict, notice report.Notice) {
	v.warnings = append(v.warnings, notice.Message)
	h.record(req, notice)
}

// refuse turns the write down with the notice's message. In audit mode it only warns.
func (h *hooks) refuse(req *request, v *verdict, notice report.Notice, status metav1.Status) {
	if notice.Mode == policy.Audit {
		notice.Message = "Would be refused: " + notice.Message
		h.warn(req, v, notice)
		return
	}
	status.Status, status.Message = metav1.StatusFailure, notice.Message
	v.refusal = &status
	h.record(req, notice)
}

func (h *hooks) record(req *request, notice report.Notice) {
	if req.dryRun {
		return
	}
	if notice.Object.Kind == "" {
		notice.Object = req.subject()
	}
	h.reporter.Action(notice)
}
