package deadline

import (
	"hash/fnv"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// maxBackoff caps the doubling, unless the first wait is longer already.
const maxBackoff = 10 * time.Minute

// offerPatience is how long Argo CD may take to answer an offer.
const offerPatience = 30 * time.Second

func (s snapshot) finished() Step {
	record := s.op.Record
	switch {
	case endedByUs(s.op) && !record.Closed:
		return s.close(s.nextAction(record))
	case s.op.Annotated:
		return Step{Action: Forget}
	case s.nextActionLapsed():
		return s.close(policy.WaitForUpdate)
	case !endedByUs(s.op) || s.op.Skipped || s.op.Requested || s.app.Deleting || Held(s.app, s.policy):
		return Step{}
	case newerMayLead(s.app) && s.op.OutOfSync && record.OfferedAt.IsZero():
		return s.offer()
	case s.op.Refreshing && s.now.Before(record.OfferedAt.Add(offerPatience)):
		return Step{Wake: record.OfferedAt.Add(offerPatience)}
	case s.supersededInVain():
		message := s.subject() + " starts again, since Argo CD did not take up " + s.successor() + "."
		return Step{Action: Retry, Record: argocd.Record{Attempt: record.Attempt}, Revision: s.op.Revision, Notice: s.notice(report.SyncRetried, message)}
	default:
		return s.retry()
	}
}

// offer lets Argo CD say whether a newer commit is about this Application: by syncing it.
func (s snapshot) offer() Step {
	if s.op.Refreshing { // The end of that refresh would take our request with it.
		return Step{}
	}
	if s.windows().Next == argocd.WindowClosed { // Argo CD would look, do nothing, and never look again.
		return Step{Wake: s.now.Add(recheck)}
	}
	record := s.op.Record
	record.OfferedAt = s.stamp()
	return Step{Action: Offer, Record: record}
}

// supersededInVain is true when Argo CD has just declined the commit for which we ended a sync.
func (s snapshot) supersededInVain() bool {
	record := s.op.Record
	return record.Cause == argocd.Superseded && !endedByOthers(record) && newerMayLead(s.app) && s.op.OutOfSync &&
		!s.op.Refreshing && s.now.Before(record.OfferedAt.Add(2*offerPatience))
}

func (s snapshot) retry() Step {
	retryAt, pending := RetryAt(s.app, s.policy)
	switch {
	case !pending || s.now.Before(retryAt):
		return Step{Wake: retryAt}
	case s.op.Filtered && s.op.Unknown: // The commit may have been reverted.
		return Step{}
	case s.windows().Next == argocd.WindowClosed: // Queued now, it would sit in the way of a person's sync.
		message := s.subject() + " is due for a retry, which waits for " + string(argocd.ForWindow) + "."
		return Step{Notice: s.notice(report.SyncWaiting, message), Wake: s.now.Add(recheck)}
	}
	revision, next := s.op.Revision, argocd.Record{Attempt: s.op.Record.Attempt + 1}
	if newerMayLead(s.app) && !s.op.OutOfSync {
		// A revert looks just like a commit elsewhere. The newer one is right in both cases.
		revision = s.op.Newer
	}
	return Step{Action: Retry, Record: next, Revision: revision, Notice: s.notice(report.SyncRetried, s.retryMessage(revision, next.Attempt))}
}

// endedByUs is false for a sync that succeeded in the moment that we asked it to stop.
func endedByUs(op *argocd.Operation) bool {
	return op != nil && op.Record.Cause != "" && op.Phase.Finished() && op.Phase != argocd.Succeeded
}

// endedByOthers is true when someone removed `operation`, or ended a sync that we could not. That
// is a cancellation, and final.
func endedByOthers(record argocd.Record) bool { return record.Requeued || record.Overwritten }

// close replaces Argo CD's bare "Operation terminated" with our reason and what follows.
func (s snapshot) close(then policy.OnTimeout) Step {
	record := s.op.Record
	record.Then, record.Closed = then, true
	notice := s.endedNotice(record)
	return Step{Action: Close, Record: record, Message: notice.Message + s.argoSaid(), Notice: notice}
}

// nextActionLapsed is true when an announced retry or hold no longer applies. That has to be stored:
// otherwise a Git outage, which hides the newer commit, would revive the retry of a reverted one.
func (s snapshot) nextActionLapsed() bool {
	record := s.op.Record
	announced := endedByUs(s.op) && (record.Then == policy.Retry || record.Then == policy.Fail)
	return announced && !s.op.Requested && !s.app.Deleting && s.nextAction(record) != record.Then
}

// nextAction is what follows an ended sync, as things stand.
func (s snapshot) nextAction(record argocd.Record) policy.OnTimeout {
	switch {
	case record.Cause != argocd.PastDeadline || s.app.Deleting || !record.HoldLiftedAt.IsZero():
		return policy.WaitForUpdate
	case s.policy.OnTimeout == policy.Retry && endedByOthers(record):
		return policy.WaitForUpdate
	case s.policy.OnTimeout == policy.Retry && !mayRetry(s.app, s.policy):
		return policy.WaitForUpdate
	default:
		return s.policy.OnTimeout
	}
}

// mayRetry is false too when a person has switched auto-sync off under an automated sync.
func mayRetry(app *argocd.App, p *policy.Sync) bool {
	return app.Operation.Record.Attempt < p.RetryLimit && !newerLeads(app) && !app.Deleting && (app.AutoSync || app.Operation.Manual)
}

// promised says whether an action was announced and is still the policy. So a changed annotation
// cancels a retry or a hold, and never starts one for a sync that failed long ago.
func promised(app *argocd.App, p *policy.Sync, action policy.OnTimeout) bool {
	return endedByUs(app.Operation) && app.Operation.Record.Then == action && p.OnTimeout == action
}

// Held says whether automated syncs are to be refused.
func Held(app *argocd.App, p *policy.Sync) bool { return promised(app, p, policy.Fail) }

// AwaitsNewRevision is true while the last sync was ended by us, and there is nothing newer to sync.
func AwaitsNewRevision(app *argocd.App) bool {
	return endedByUs(app.Operation) && app.Operation.Newer == nil
}

// RetryAt says when a finished sync is tried again, if it is. A queued operation comes first.
func RetryAt(app *argocd.App, p *policy.Sync) (time.Time, bool) {
	if !promised(app, p, policy.Retry) || !mayRetry(app, p) || app.Operation.Requested {
		return time.Time{}, false
	}
	return later(app.Operation.Record.TerminatedAt, app.Operation.FinishedAt).Add(backoff(app, p)), true
}

// backoff adds up to a tenth, so that syncs which failed together do not return together. The
// jitter follows from the UID, so every leader arrives at the same time.
func backoff(app *argocd.App, p *policy.Sync) time.Duration {
	wait, attempt := p.RetryBackoff, app.Operation.Record.Attempt
	for i := 0; i < attempt && wait < maxBackoff; i++ {
		wait = min(2*wait, maxBackoff)
	}
	hash := fnv.New32a()
	_, _ = hash.Write(append([]byte(app.UID), byte(attempt%256))) //nolint:gosec // In range.
	return wait + wait/10000*time.Duration(hash.Sum32()%1000)
}
