package webhook

import (
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// maxProblemsNamed keeps a refusal readable.
const maxProblemsNamed = 8

// validateApplication refuses a new bad mark, and an automated sync during a hold. A status write
// is neither, which matters: Argo CD retries a refused one for ever.
func (h *hooks) validateApplication(req *request, v *verdict) {
	mode := h.mode(req)
	if mode == policy.Off {
		return
	}
	// An ApplicationSet repeats a refused write dozens of times a second. The governor reports its slips.
	if _, byController := req.serviceAccount(); !byController || !argocd.Generated(&req.after) {
		h.validateMarks(req, v, mode)
	}
	if v.refusal == nil {
		h.enforceHold(req, v)
	}
}

// validateMarks blocks only the write that brings a problem in.
func (h *hooks) validateMarks(req *request, v *verdict, mode policy.Mode) {
	problems := policy.Introduced(&req.before, &req.after)
	if len(problems) == 0 {
		return
	}
	sentences := make([]string, 0, maxProblemsNamed+1)
	for _, problem := range problems[:min(len(problems), maxProblemsNamed)] {
		sentences = append(sentences, problem.String())
	}
	if more := len(problems) - maxProblemsNamed; more > 0 {
		sentences = append(sentences, fmt.Sprintf("There are %d more.", more))
	}
	message := strings.Join(sentences, " ")
	h.refuse(req, v, report.Notice{Reason: report.InvalidSetting, Mode: mode, Message: message, Occasion: message},
		metav1.Status{Code: http.StatusBadRequest, Reason: metav1.StatusReasonBadRequest})
}
