package webhook

import (
	"net/http"

	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/deadline"
	"github.com/syncgov/syncgov/internal/rules/keep"
	"github.com/syncgov/syncgov/internal/rules/noop"
	"github.com/syncgov/syncgov/internal/rules/validation"
)

// step is one rule on a route.
type step struct {
	rule    rules.Rule
	mode    modeFunc
	dryRuns dryRuns
}

// dryRuns says whether a rule sees them. One that counts the writes that it sees must not.
type dryRuns bool

const (
	answerDryRuns dryRuns = false
	skipDryRuns   dryRuns = true
)

// routes lists the rules behind each path that the chart registers, in the order that they run.
func (h *handlers) routes() map[string][]step {
	deadlines, keys, proxy := deadline.Rule{Policy: &h.config.Sync.Rules}, validation.Rule{Kinds: h.config.ExtraKinds()}, h.sidecarRule()
	return map[string][]step{
		"/mutate/applications": {
			{deadlines.InjectDefaults, unlessAudited(h.deadlinesMode), answerDryRuns},
			{deadlines.RestrainRollingSync, unlessAudited(h.deadlinesMode), answerDryRuns},
		},
		// This route validates too, since each further webhook entry slows every Secret write in the cluster.
		"/mutate/objects": {
			{keys.Check, h.generalMode, answerDryRuns},
			{proxy.CheckTemplate, h.generalMode, answerDryRuns},
			{keep.Restore, h.restoreMode, answerDryRuns},
			{h.replicas.Keep, h.replicasMode, answerDryRuns},
			{h.replicas.Record, unlessAudited(h.replicasMode), answerDryRuns},
			{noop.Restore, always, answerDryRuns},
		},
		"/mutate/churn": {
			{h.storms.CountChanges, h.generalMode, skipDryRuns},
			{noop.Restore, always, skipDryRuns},
		},
		"/mutate/scale":      {{h.replicas.AssignScale, unlessAudited(h.scaleMode), answerDryRuns}},
		"/mutate/pods":       {{proxy.Inject, h.generalMode, answerDryRuns}},
		"/mutate/self-check": {{answerSelfCheck, always, answerDryRuns}},
		"/validate/applications": {
			{keys.Check, h.generalMode, answerDryRuns},
			{deadlines.EnforceHold, h.deadlinesMode, answerDryRuns},
		},
		"/validate/deletions": {{keep.WarnOfDeletion, unlessAudited(h.deletionMode), answerDryRuns}},
		// Validation comes after every mutation, so a kept value does not count as a change.
		"/validate/storms": {{h.storms.Observe, h.generalMode, skipDryRuns}},
	}
}

func (h *handlers) mux(draining <-chan struct{}) *http.ServeMux {
	server, mux := newServer(h.log, draining), http.NewServeMux()
	for path, steps := range h.routes() {
		mux.Handle("POST "+path, server.handler(path, func(rev *review) *response { return h.admit(steps, rev) }))
	}
	return mux
}
