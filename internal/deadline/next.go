// Package deadline decides what a sync needs. It is pure: the governor carries the steps out, and
// the CLI explains them.
//
//	Running --deadline--> Terminating --Argo CD ends it--> Failed, with our reason --> wait | retry | hold
//	                           |
//	                           +--no answer within the grace--> hung
package deadline

import (
	"time"

	"github.com/syncgov/syncgov/internal/argocd"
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
	// Restart asks for a new application controller, and writes nothing to the Application.
	Restart Action = "restart"
)

// Step is the next thing to do for a sync.
type Step struct {
	Action Action
	// Record and Message are what the action writes.
	Record  argocd.Record
	Message string
	// Notice, if it has a reason, is to be reported once the action is done. It follows from the
	// stored state where it can, so that it survives a write whose reply was lost.
	Notice report.Notice
	// Wake is when to look again if nothing changes. Zero means never.
	Wake time.Time
}

// Controller is what the governor has seen of Argo CD's application controller.
type Controller struct {
	// Grace is how long it may be silent about a termination, counted from QuietSince.
	Grace      time.Duration
	QuietSince time.Time
	MayRestart bool
	// RestartedAt is the latest restart that is known.
	RestartedAt time.Time
	// WindowClosed says whether a sync window forbids this sync now. It costs a call, so it is
	// asked only before a retry, and before a sync is called hung.
	WindowClosed func() bool
}

// windowRecheck is how often a closed window is looked at. Projects are not watched.
const windowRecheck = 30 * time.Second

// Next says what a sync needs now, and when to look again.
func Next(app *argocd.App, p *policy.Sync, controller Controller, now time.Time) Step {
	c := judged{app: app, sync: app.Sync, policy: p, now: now}
	var step Step
	switch {
	case p.Mode == policy.Off:
	case app.StaleRecord && p.Mode == policy.Enforce:
		step = Step{Action: Forget}
	case c.sync == nil:
	case c.sync.Phase.Finished():
		step = c.finished(controller)
	case c.sync.Phase == argocd.Terminating:
		step = c.terminating(controller)
	default:
		step = c.running()
	}
	if p.Mode == policy.Audit {
		step.Action = Nothing
	}
	return step
}

// judged is one Application at one moment.
type judged struct {
	app    *argocd.App
	sync   *argocd.Sync
	policy *policy.Sync
	now    time.Time
}

func (c judged) notice(reason report.Reason, message string) report.Notice {
	return report.Notice{
		Object:   c.app.Ref,
		Reason:   reason,
		Mode:     c.policy.Mode,
		Message:  message,
		Occasion: c.sync.StartedAt.UTC().Format(time.RFC3339),
	}
}

// stamp is the present as a record keeps it.
func (c judged) stamp() time.Time { return c.now.UTC().Truncate(time.Millisecond) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
