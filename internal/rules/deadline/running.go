package deadline

import (
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/report"
)

// maxTerminations is more than a busy worker of Argo CD overwrites by accident.
const maxTerminations = 4

func (s snapshot) running() Step {
	record := s.op.Record
	switch {
	case !s.op.Requested && record.Requeued:
		return Step{} // Someone keeps removing the operation, and we will not fight them.
	case record.Overwritten || max(s.controller.Terminations, record.Repeats+1) >= maxTerminations:
		return s.overwritten()
	case record.Cancelled && s.op.Requested:
		record.Repeats++
		return Step{Action: Terminate, Record: record}
	case record.Cause == "" && s.policy.Timeout == 0 && s.policy.SupersedeAfter == 0:
		return Step{}
	case s.op.Untracked:
		return s.noteRevision()
	case s.op.Moved:
		return Step{} // Without a record, the age of this revision is unknown.
	case s.controller.ShowedChange && !record.Changed && s.policy.SupersedeAfter > 0:
		record.Changed = true
		return Step{Action: Remember, Record: record}
	}

	due, _ := Due(s.app, s.policy)
	seen := s.observe(s.reached(due))
	step := s.judge(seen)
	if seen.changesUnseen && step.Action != Terminate {
		step.Wake = earlier(step.Wake, s.recheckAt())
	}
	return step
}

func (s snapshot) judge(seen observation) Step {
	record := s.op.Record
	deadline, supersede := deadlineAt(s.op, s.policy), supersedeAt(s.app, s.policy)
	protected := seen.hook != nil && !s.reached(ceilingAt(s.op, s.policy))
	switch {
	case record.Cause != "" && protected: // The worker missed the termination, and went on to the hook.
		return Step{Action: Remember, Record: unterminated(record)}
	case record.Cause != "": // A worker that was busy wrote its own copy over Terminating.
		record.Repeats++
		return s.terminate(record)
	case seen.wait != argocd.NotWaiting:
		// A fix does not wait for a person's answer to what it replaces.
		forPerson := seen.wait == argocd.ForResume || seen.wait == argocd.ForPruneAnswer
		if forPerson && !protected && s.maySupersede(supersede) {
			return s.end(argocd.Superseded, seen)
		}
		return s.spare(s.pause(seen, deadline), s.waitingMessage(seen.waitsFor()), earlier(deadline, supersede), supersede)
	case record.Waiting:
		return s.noteRelease()
	case protected:
		return s.spare(s.noteHook(), s.protectedMessage(*seen.hook), earlier(deadline, supersede), ceilingAt(s.op, s.policy))
	case record.Protected && seen.hook == nil:
		return s.noteHookEnd()
	case s.op.Wait != argocd.NotWaiting && record.ReleasedAt.IsZero():
		return s.noteNoPause()
	default:
		return s.overdue(seen, deadline, supersede)
	}
}

// pause records a wait. Behind a window that we will not see open, it also checks once in each limit
// that a worker is still there.
func (s snapshot) pause(seen observation, deadline time.Time) Step {
	step, record := s.notePause(seen.waitsFor()), s.op.Record
	askAt := record.AskedAt.Add(max(s.policy.Timeout, s.patience()))
	if step.Action == Nothing && seen.wait == argocd.ForShutWindow && !s.asked() && s.reached(deadline) && s.reached(askAt) {
		return s.ask(record)
	}
	return step
}

// overdue ends a sync that nothing holds up on purpose, once its time is over.
func (s snapshot) overdue(seen observation, deadline, supersede time.Time) Step {
	if s.op.Resolving && !deadline.IsZero() {
		// A termination now would be charged to the commit that Argo CD is just fetching.
		deadline = deadline.Add(s.controller.Grace)
	}
	doubled := earlier(deadline.Add(s.policy.Timeout), ceilingAt(s.op, s.policy))
	switch {
	case earlier(supersede, deadline).Equal(supersede) && s.maySupersede(supersede):
		return s.end(argocd.Superseded, seen)
	case s.reached(deadline) && seen.maybePaused && !s.reached(doubled):
		return s.spare(Step{}, s.maybePausedMessage(doubled), deadline, doubled)
	case s.reached(deadline):
		return s.end(argocd.PastDeadline, seen)
	case s.reached(supersede):
		return Step{Wake: s.soonest(deadline, s.recheckAt())}
	default:
		return Step{Wake: s.soonest(deadline, supersede)}
	}
}

// maySupersede is false behind a closed window, where the newer revision could not start.
func (s snapshot) maySupersede(at time.Time) bool {
	return s.reached(at) && s.windows().Next != argocd.WindowClosed
}

// spare reports a wait only once the sync would otherwise have been ended.
func (s snapshot) spare(step Step, message string, due, next time.Time) Step {
	if s.reached(due) {
		step.Notice = s.notice(report.SyncWaiting, message)
	}
	step.Wake = s.soonest(due, next)
	return step
}

func unterminated(record argocd.Record) argocd.Record {
	record.TerminatedAt, record.Cause, record.Summary, record.Then = time.Time{}, "", "", ""
	return record
}

func (s snapshot) end(cause argocd.Cause, seen observation) Step {
	record := s.op.Record
	record.TerminatedAt, record.Cause, record.Summary = s.stamp(), cause, s.summary(cause, seen.activity)
	record.Waiting, record.WaitsFor, record.Protected = false, "", false
	return s.terminate(record)
}

func (s snapshot) terminate(record argocd.Record) Step {
	record.Requeued = record.Requeued || !s.op.Requested
	record.Then = s.nextAction(record)
	notice := s.endedNotice(record)
	return Step{Action: Terminate, Record: record, Message: notice.Message, Notice: notice, Exact: len(s.policy.ProtectHooks) > 0}
}

// overwritten stops a fight with whatever keeps setting the phase back. No restart would end it.
func (s snapshot) overwritten() Step {
	record := s.op.Record
	step := Step{Notice: s.notice(report.SyncHung, s.overwrittenMessage())}
	if !record.Overwritten && s.controller.Terminations <= maxTerminations {
		record.Overwritten = true
		step.Action, step.Record, step.Message = Remember, record, step.Notice.Message
	}
	return step
}
