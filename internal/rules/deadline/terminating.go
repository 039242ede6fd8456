package deadline

import (
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// A restarted controller resumes a sync only when its Application changes, and we do not watch
// pods. So the record is touched a few times, at doubling distances from the restart.
const (
	firstNudge = 5 * time.Second
	maxNudges  = 6
)

// maxDoublings bounds how far the wait grows between restarts that do not help.
const maxDoublings = 6

// terminating also serves a sync that a person terminated, since that can hang just as well.
func (s snapshot) terminating() Step {
	record := s.op.Record
	hungAt := later(s.controller.QuietSince, record.ReleasedAt).Add(s.controller.Grace)
	refreshAt := s.refreshAt(hungAt)
	if s.op.Refreshing {
		hungAt = later(hungAt, record.RefreshedAt.Add(s.controller.Grace/2))
	}
	switch {
	case !s.op.Requested && record.Requeued:
		return Step{}
	case !s.op.Requested:
		record.Requeued = true
		return Step{Action: Terminate, Record: record}
	case record.Cause == "" && !record.Cancelled && s.policy.OnTimeout == policy.Retry:
		// Were a busy worker to overwrite it, the sync would run into its deadline and be retried.
		record.Cancelled = true
		return Step{Action: Remember, Record: record}
	case s.op.Skipped:
		return s.spare(s.notePause(argocd.ForReconcile), s.unansweredMessage(argocd.ForReconcile), hungAt, time.Time{})
	case record.Hung && record.Silence == "" && s.managed():
		return s.hung(hungAt)
	case s.reached(refreshAt) && s.managed():
		record.RefreshedAt = s.stamp()
		return Step{Action: Refresh, Record: record}
	case s.now.Before(hungAt):
		return Step{Notice: s.endedNotice(record), Wake: s.soonest(refreshAt, hungAt)}
	default:
		return s.unanswered()
	}
}

// refreshAt is when to learn whether Argo CD looks at the Application at all. Other workers answer a
// refresh, so one that is stuck in an apply does not keep it from that. It is zero once that is asked,
// and where the silence would prove nothing, as Argo CD's first comparison is still under way.
func (s snapshot) refreshAt(hungAt time.Time) time.Time {
	if !s.op.Record.RefreshedAt.IsZero() || !s.op.Compared && s.atHome() {
		return time.Time{}
	}
	return hungAt.Add(-s.controller.Grace / 2)
}

// unanswered blames the controller only when nothing else explains its silence.
func (s snapshot) unanswered() Step {
	record := s.op.Record
	if !s.managed() {
		return s.silent(argocd.Unmanaged, time.Time{})
	}
	if s.op.Refreshing && !record.RefreshedAt.IsZero() {
		if s.reached(s.controller.FrozenAt) {
			return s.noteHang()
		}
		return s.silent(argocd.Unwatched, s.controller.FrozenAt)
	}
	windows := s.windows()
	believed := windows.Running == argocd.WindowUnknown && s.op.Wait == argocd.ForWindow
	switch {
	case windows.BlockTermination && (windows.Endless || believed):
		return s.silent(argocd.ShutOut, s.now.Add(recheck))
	case windows.BlockTermination && windows.Running == argocd.WindowClosed:
		return s.spare(s.notePause(argocd.ForWindow), s.unansweredMessage(argocd.ForWindow), s.now, s.now.Add(recheck))
	case record.Waiting || record.Silence != "": // The write also wakes Argo CD, which gets its grace anew.
		return s.noteRelease()
	default:
		return s.noteHang()
	}
}

func (s snapshot) noteHang() Step {
	record := s.op.Record
	record.Hung, record.Silence, record.Summary = true, "", withoutActivity(record.Summary)
	if record.TerminatedAt.IsZero() {
		record.TerminatedAt = s.controller.QuietSince.UTC().Truncate(time.Millisecond)
	}
	notice := s.notice(report.SyncHung, s.hungMessage(record))
	return Step{Action: Remember, Record: record, Message: notice.Message, Notice: notice}
}

// silent reports a termination that no restart would bring to an end.
func (s snapshot) silent(cause argocd.Silence, wake time.Time) Step {
	record, reason := s.op.Record, report.SyncWaiting
	hung := cause == argocd.ShutOut
	if hung {
		reason = report.SyncHung
	}
	step := Step{Notice: s.notice(reason, s.silenceMessage(cause)), Wake: wake}
	step.Notice.Occasion += string(cause)
	if record.Silence != cause || record.Hung != hung {
		record.Silence, record.Hung = cause, hung
		step.Action, step.Record = Remember, record
	}
	return step
}

// hung leaves the phase alone: closing the operation from outside would free no worker.
func (s snapshot) hung(hungAt time.Time) Step {
	record, controller := s.op.Record, s.controller
	step := Step{Notice: s.notice(report.SyncHung, s.hungMessage(record))}
	switch {
	case !controller.MayRestart:
	case !record.RestartedAt.IsZero():
		step.Action, step.Record, step.Wake = s.afterRestart(record)
	case controller.RestartedAt.After(record.HungSince()):
		record.RestartedAt = controller.RestartedAt.UTC().Truncate(time.Millisecond)
		step.Action, step.Record = Remember, record
	case !s.atHome() && s.now.Before(hungAt): // A team can write a record, but not this leader's own clock.
		step.Wake = hungAt
	default:
		step.Action = Restart
	}
	return step
}

// afterRestart nudges the new controller, and in the end asks for another.
func (s snapshot) afterRestart(record argocd.Record) (_ Action, _ argocd.Record, wake time.Time) {
	patience := max(s.controller.Cooldown, firstNudge+s.controller.Grace)
	for range min(record.FailedRestarts, maxDoublings) {
		patience = min(2*patience, policy.MaxDuration)
	}
	againAt := record.RestartedAt.Add(patience)
	var nudgeAt time.Time
	if record.Nudges < maxNudges {
		nudgeAt = record.RestartedAt.Add(firstNudge << record.Nudges)
	}
	switch {
	case s.reached(nudgeAt):
		record.Nudges++
	case s.reached(againAt):
		// The planned time and not the present, so that syncs which shared a restart share the next.
		record.StillHungAt, record.RestartedAt, record.Nudges = againAt, time.Time{}, 0
		record.FailedRestarts++
	default:
		return Nothing, argocd.Record{}, earlier(nudgeAt, againAt)
	}
	return Remember, record, time.Time{}
}
