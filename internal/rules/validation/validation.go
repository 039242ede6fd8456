// Package validation refuses a write that brings in a label or an annotation that syncgov cannot use,
// and warns of one that does nothing on the object's kind.
package validation

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
)

// maxProblemsNamed keeps a refusal readable.
const maxProblemsNamed = 8

// Rule validates syncgov's keys.
type Rule struct{ Kinds policy.ExtraKinds }

// Check refuses only the write that brings a problem in. So it never refuses a status write, which
// Argo CD would retry for ever.
func (r Rule) Check(req *rules.Request) rules.Result {
	// An ApplicationSet repeats a refused write dozens of times a second. The governor reports its mistakes.
	if _, byController := req.ServiceAccount(); byController && req.IsApplication() && argocd.Generated(&req.After) {
		return rules.Result{}
	}
	result := Refuse(policy.Introduced(&req.Before, &req.After))
	result.Warnings = r.ineffective(req)
	return result
}

// ineffective warns once, at the write that adds or changes a key.
func (r Rule) ineffective(req *rules.Request) (warnings []string) {
	isNews := func(pair object.Pair) bool {
		return strings.HasPrefix(pair.Key, policy.Prefix) && !slices.Contains(req.Before.Labels, pair) && !slices.Contains(req.Before.Annotations, pair)
	}
	if !slices.ContainsFunc(req.After.Labels, isNews) && !slices.ContainsFunc(req.After.Annotations, isNews) {
		return nil // Most writes end here, before their template is read.
	}
	for _, problem := range r.Kinds.Ineffective(policy.MetadataOf(req.Resource, &req.After)) {
		if isNews(problem.Pair) && !problem.MayBeCopy {
			warnings = append(warnings, problem.String())
		}
	}
	return warnings
}

// Refuse turns problems into a denial. Without any, it admits the write.
func Refuse(problems []policy.Problem) rules.Result {
	if len(problems) == 0 {
		return rules.Result{}
	}
	sentences := make([]string, 0, maxProblemsNamed+1)
	for _, problem := range problems[:min(len(problems), maxProblemsNamed)] {
		sentences = append(sentences, problem.String())
	}
	if more := len(problems) - maxProblemsNamed; more > 0 {
		sentences = append(sentences, fmt.Sprintf("There are %d more.", more))
	}
	message := strings.Join(sentences, " ")
	return rules.Deny(metav1.StatusReasonBadRequest, report.Notice{Reason: report.InvalidSetting, Message: message, Occasion: message})
}
