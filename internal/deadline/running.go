package deadline

import (
	"time"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// Due says when a running sync is to be ended, and why. The zero time means never.
func Due(app *argocd.App, p *policy.Sync) (time.Time, argocd.Cause) {
	sync := app.Sync
	start := later(sync.StartedAt, sync.Record.ReleasedAt)
	supersedable := p.SupersedeAfter > 0 && !sync.Manual && newerLeads(app) && sync.OutOfSync
	switch {
	case supersedable && (p.Timeout == 0 || p.SupersedeAfter < p.Timeout):
		return start.Add(p.SupersedeAfter), argocd.Superseded
	case p.Timeout > 0:
		return start.Add(p.Timeout), argocd.PastDeadline
	default:
		return time.Time{}, ""
	}
}

// newerLeads is true when auto-sync follows a newer revision, so that ours is not to be tried again.
func newerLeads(app *argocd.App) bool { return app.AutoSync && app.Sync.Newer != nil }

func (c judged) running() Step {
	record := c.sync.Record
	due, cause := Due(c.app, c.policy)
	switch {
	case !c.sync.Requested && record.Requeued:
		return Step{} // Someone keeps removing the operation, and we will not fight them.
	case record.Cause != "":
		return c.terminate(record) // A worker that was busy wrote its own copy over Terminating.
	case c.policy.Timeout == 0 && c.policy.SupersedeAfter == 0:
		return Step{}
	case c.sync.Wait != argocd.NotWaiting:
		return c.waiting(due)
	case record.Waiting && c.policy.Mode == policy.Enforce:
		return c.noteRelease()
	case due.IsZero() || c.now.Before(due):
		return Step{Wake: due}
	}
	record.TerminatedAt, record.Cause, record.Summary = c.stamp(), cause, c.summary(cause)
	return c.terminate(record)
}

// waiting notes the pause at once, since the release may come while the governor is away, but
// reports it only when the sync would otherwise have been ended.
func (c judged) waiting(due time.Time) Step {
	step := c.notePause()
	if due.IsZero() || c.now.Before(due) {
		step.Wake = due
	} else {
		step.Notice = c.notice(report.SyncWaiting, c.waitingMessage())
	}
	return step
}

// notePause records that the sync waits, unless its record already says so.
func (c judged) notePause() Step {
	record := c.sync.Record
	if record.Waiting {
		return Step{}
	}
	record.Waiting = true
	return Step{Action: Remember, Record: record}
}

// noteRelease records the end of a pause, from which the clock starts again.
func (c judged) noteRelease() Step {
	record := c.sync.Record
	record.Waiting, record.ReleasedAt = false, c.stamp()
	return Step{Action: Remember, Record: record}
}

func (c judged) terminate(record argocd.Record) Step {
	record.Then = c.sequel(record.Cause)
	record.Requeued = record.Requeued || !c.sync.Requested
	notice := c.endedNotice(record)
	return Step{Action: Terminate, Record: record, Message: notice.Message, Notice: notice}
}
