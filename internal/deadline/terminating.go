package deadline

import (
	"time"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/report"
)

// A restarted controller resumes a sync only when its Application changes, and we do not watch
// pods. So the record is touched a few times, at doubling distances from the restart.
const (
	firstNudge = 5 * time.Second
	maxNudges  = 6
)

// terminating also serves a sync that a person terminated, since that can hang just as well.
func (c judged) terminating(controller Controller) Step {
	record := c.sync.Record
	hungAt := later(controller.QuietSince, record.ReleasedAt).Add(controller.Grace)
	switch {
	case !c.sync.Requested && record.Requeued:
		return Step{}
	case !c.sync.Requested:
		record.Requeued = true
		return Step{Action: Terminate, Record: record}
	case record.Hung:
		return c.hung(controller)
	case c.now.Before(hungAt):
		return Step{Notice: c.endedNotice(record), Wake: hungAt}
	case c.sync.Wait == argocd.ForWindow || controller.WindowClosed():
		return c.behindWindow()
	case record.Waiting: // The write also wakes Argo CD, which gets its grace anew.
		return c.noteRelease()
	}
	record.Hung = true
	if record.TerminatedAt.IsZero() {
		record.TerminatedAt = controller.QuietSince.UTC().Truncate(time.Millisecond)
	}
	message := c.hungMessage(record, controller)
	return Step{Action: Remember, Record: record, Message: message, Notice: c.notice(report.SyncHung, message)}
}

// behindWindow is no hang: Argo CD 3.2 leaves a termination unanswered while a window is closed.
func (c judged) behindWindow() Step {
	message := c.subject() + " is terminating, and Argo CD may not finish that until a sync window opens."
	step := c.notePause()
	step.Notice, step.Wake = c.notice(report.SyncWaiting, message), c.now.Add(windowRecheck)
	return step
}

// hung leaves the phase alone: closing the operation from outside would free no worker.
func (c judged) hung(controller Controller) Step {
	record := c.sync.Record
	step := Step{Notice: c.notice(report.SyncHung, c.hungMessage(record, controller))}
	switch {
	case !controller.MayRestart || record.Nudges >= maxNudges:
	case record.RestartedAt.IsZero() && controller.RestartedAt.After(record.TerminatedAt):
		record.RestartedAt = controller.RestartedAt.UTC().Truncate(time.Millisecond)
		step.Action, step.Record = Remember, record
	case record.RestartedAt.IsZero():
		step.Action = Restart
	default:
		if nudgeAt := record.RestartedAt.Add(firstNudge << record.Nudges); c.now.Before(nudgeAt) {
			step.Wake = nudgeAt
		} else {
			record.Nudges++
			step.Action, step.Record = Remember, record
		}
	}
	return step
}
