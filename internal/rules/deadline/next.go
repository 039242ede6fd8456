// Package deadline decides what a sync needs. Next is pure: its caller reads the facts that it asks
// for. The governor carries the steps out, and the CLI explains them.
//
//	Running --deadline--> Terminating --Argo CD ends it--> Failed, with our reason --> wait | retry | hold
//	                           |
//	                           +--no answer within the grace--> hung, or blocked if Argo CD does not look
package deadline

import (
	"cmp"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// Action is what a step does to the cluster. Each write is one patch of package argocd.
type Action string

// The actions.
const (
	Nothing   Action = ""
	Terminate Action = "terminate"
	Remember  Action = "remember"
	Close     Action = "close"
	Forget    Action = "forget"
	Retry     Action = "retry"
	Offer     Action = "offer"
	// Refresh is Remember with a request that Argo CD compare the Application.
	Refresh Action = "refresh"
	// Restart asks for a new application controller, and writes nothing to the Application.
	Restart Action = "restart"
)

// Step is the next thing to do for a sync.
type Step struct {
	// Needs, if it names any fact, is all that the step holds.
	Needs  Needs
	Action Action
	// Record and Message are what the action writes.
	Record  argocd.Record
	Message string
	// Revision is what a retry syncs.
	Revision argocd.Revision
	// Exact is true for a termination that must not land on a later version of the Application.
	Exact bool
	// Notice, if it has a reason, is to be reported once the action is done. It follows from the
	// stored state where it can, so that it survives a write whose reply was lost.
	Notice report.Notice
	// Override, if it has a reason, tells of a recent one, for a person who may not create Events.
	Override report.Notice
	// Wake is when to look again if nothing changes. Zero means never.
	Wake time.Time
}

// Controller is what the governor has seen of Argo CD's application controller.
type Controller struct {
	// Namespace is Argo CD's own.
	Namespace string
	// Grace is how long it may be silent about a termination, counted from QuietSince.
	Grace      time.Duration
	QuietSince time.Time
	MayRestart bool
	// RestartedAt is the latest restart that is known.
	RestartedAt time.Time
	// Cooldown is the least time between two restarts.
	Cooldown time.Duration
	// FrozenAt, unless zero, is when the whole controller counts as silent, and not for this cluster alone.
	FrozenAt time.Time
	Seen
	Facts
}

// Next says what a sync needs now, and when to look again. It alone applies the mode.
func Next(app *argocd.App, p *policy.Sync, controller Controller, now time.Time) Step {
	s := snapshot{app: app, op: app.Operation, policy: p, controller: controller, now: now, needs: new(Needs)}
	var step Step
	switch p.Mode {
	case policy.Off:
	case policy.Audit:
		step = s.audit()
	default:
		step = s.enforce()
		step.Override = s.overrideNotice()
	}
	if s.needs.Any() {
		return Step{Needs: *s.needs}
	}
	return step
}

func (s snapshot) enforce() Step {
	switch {
	case s.app.StaleRecord:
		return Step{Action: Forget}
	case s.op == nil:
		return Step{}
	case s.op.Phase.Finished():
		return s.finished()
	case s.op.Phase == argocd.Terminating:
		return s.terminating()
	default:
		return s.running()
	}
}

// maxNotes is more than the records that enforcing writes in a row.
const maxNotes = 8

// audit keeps in memory the records that enforcing would store, and reports what follows from them.
// Its step has the last of those records, and no action.
func (s snapshot) audit() Step {
	if s.op == nil || s.op.Phase.Finished() {
		return Step{}
	}
	app, op := *s.app, *s.op
	app.Operation, app.StaleRecord = &op, false
	s.app, s.op, s.controller.MayRestart = &app, &op, false
	step := s.enforce()
	for i := 0; i < maxNotes && (step.Action == Remember || step.Action == Refresh); i++ {
		op.Record, op.Untracked, op.Moved = step.Record, false, false
		step = s.enforce()
	}
	step.Notice.Message = cmp.Or(step.Notice.AuditMessage, step.Notice.Message)
	return Step{Record: op.Record, Notice: step.Notice, Wake: step.Wake}
}

// snapshot is one Application at one moment.
type snapshot struct {
	app        *argocd.App
	op         *argocd.Operation
	policy     *policy.Sync
	controller Controller
	now        time.Time
	// needs collects the facts that one decision has found missing.
	needs *Needs
}

func (s snapshot) notice(reason report.Reason, message string) report.Notice {
	return report.Notice{
		Object:   s.app.Ref,
		Reason:   reason,
		Mode:     s.policy.Mode,
		Message:  message,
		Occasion: s.op.StartedAt.UTC().Format(time.RFC3339),
	}
}

// stamp is the present as a record keeps it.
func (s snapshot) stamp() time.Time { return s.now.UTC().Truncate(time.Millisecond) }
