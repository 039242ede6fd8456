package rules

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// Result is what enforcing a rule does to a write. The zero Result admits it as it is.
type Result struct {
	Patch rawjson.Patch
	// Denial, if set, refuses the write with the message of Notice.
	Denial *metav1.Status
	// Notice, if it has a reason, is shown to the writer and recorded as an Event. Its object
	// defaults to the request's.
	Notice report.Notice
	// Warnings are shown to the writer, in audit mode too, and recorded nowhere.
	Warnings []string
	// Restored lists what Patch puts back, for the rules that follow.
	Restored Restored
	// Difference, if set, describes a kept field that Argo CD has to be told to ignore.
	Difference *argocd.Difference
	// Deferred, if set, is the count that the writer is owed, for the rule that records it.
	Deferred *deferral.Record
}

// Restored lists the parts of a write that a patch undoes.
type Restored struct {
	// Values point into the object.
	Values []rawjson.Pointer
	// Claims point into the fieldsV1 of the writer's entry in managedFields.
	Claims []rawjson.Pointer
	// Adds is true if the patch also brings something new, for which the write must be stored.
	Adds bool
	// All is true if the write has been found to change nothing else, which spares a second comparison.
	All bool
}

// Merge takes in what the next rule has restored.
func (r *Restored) Merge(next Restored) {
	r.Values, r.Claims = append(r.Values, next.Values...), append(r.Claims, next.Claims...)
	r.Adds, r.All = r.Adds || next.Adds, r.All || next.All
}

// Deny refuses a write as a BadRequest, as Forbidden, or as TooManyRequests.
func Deny(reason metav1.StatusReason, notice report.Notice) Result {
	return Result{Notice: notice, Denial: &metav1.Status{Status: metav1.StatusFailure, Reason: reason, Message: notice.Message}}
}
