package deadline

import (
	"hash/fnv"
	"time"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// maxBackoff caps the doubling, unless the first wait is longer already.
const maxBackoff = 10 * time.Minute

func (c judged) finished(controller Controller) Step {
	record := c.sync.Record
	switch {
	case c.policy.Mode != policy.Enforce:
		return Step{}
	case endedByUs(c.sync) && !record.Closed:
		return c.close(c.sequel(record.Cause))
	case c.sync.Annotated:
		return Step{Action: Forget}
	case c.sequelLapsed():
		return c.close(policy.WaitForUpdate)
	}
	retryAt, pending := RetryAt(c.app, c.policy)
	if !pending || c.now.Before(retryAt) {
		return Step{Wake: retryAt}
	}
	if controller.WindowClosed() { // Queued now, it would sit in the way of a person's sync.
		message := c.subject() + " is due for a retry, which waits for " + string(argocd.ForWindow) + "."
		return Step{Notice: c.notice(report.SyncWaiting, message), Wake: c.now.Add(windowRecheck)}
	}
	next := argocd.Record{Attempt: record.Attempt + 1}
	return Step{Action: Retry, Record: next, Notice: c.notice(report.SyncRetried, c.retryMessage(next.Attempt))}
}

// endedByUs is false for a sync that succeeded in the moment that we asked it to stop.
func endedByUs(sync *argocd.Sync) bool {
	return sync != nil && sync.Record.Cause != "" && sync.Phase.Finished() && sync.Phase != argocd.Succeeded
}

// close replaces Argo CD's bare "Operation terminated" with our reason and what follows.
func (c judged) close(then policy.OnTimeout) Step {
	record := c.sync.Record
	record.Then, record.Closed = then, true
	notice := c.endedNotice(record)
	return Step{Action: Close, Record: record, Message: notice.Message + c.argoSaid(), Notice: notice}
}

// sequelLapsed is true when an announced retry or hold no longer applies. That has to be stored:
// otherwise a Git outage, which hides the newer commit, would revive the retry of a reverted one.
func (c judged) sequelLapsed() bool {
	record := c.sync.Record
	announced := endedByUs(c.sync) && (record.Then == policy.Retry || record.Then == policy.Fail)
	return announced && !c.sync.Requested && !c.app.Deleting && c.sequel(record.Cause) != record.Then
}

// sequel is what follows an ended sync, as things stand.
func (c judged) sequel(cause argocd.Cause) policy.OnTimeout {
	switch {
	case cause != argocd.PastDeadline || c.app.Deleting:
		return policy.WaitForUpdate
	case c.policy.OnTimeout == policy.Retry && !mayRetry(c.app, c.policy):
		return policy.WaitForUpdate
	default:
		return c.policy.OnTimeout
	}
}

// mayRetry is false too when a person has switched auto-sync off under an automated sync.
func mayRetry(app *argocd.App, p *policy.Sync) bool {
	return app.Sync.Record.Attempt < p.RetryLimit && !newerLeads(app) && !app.Deleting && (app.AutoSync || app.Sync.Manual)
}

// promised says whether a sequel was announced and is still the policy. So a changed annotation
// cancels a retry or a hold, and never starts one for a sync that failed long ago.
func promised(app *argocd.App, p *policy.Sync, sequel policy.OnTimeout) bool {
	return endedByUs(app.Sync) && app.Sync.Record.Then == sequel && p.OnTimeout == sequel
}

// Held says whether automated syncs are to be refused.
func Held(app *argocd.App, p *policy.Sync) bool { return promised(app, p, policy.Fail) }

// Rests is true while the last sync was ended by us, and there is nothing newer to sync.
func Rests(app *argocd.App) bool { return endedByUs(app.Sync) && app.Sync.Newer == nil }

// RetryAt says when a finished sync is tried again, if it is. A queued operation comes first.
func RetryAt(app *argocd.App, p *policy.Sync) (time.Time, bool) {
	if !promised(app, p, policy.Retry) || !mayRetry(app, p) || app.Sync.Requested {
		return time.Time{}, false
	}
	return later(app.Sync.Record.TerminatedAt, app.Sync.FinishedAt).Add(backoff(app, p)), true
}

// backoff adds up to a tenth, so that syncs which failed together do not return together. The
// jitter follows from the UID, so every leader arrives at the same time.
func backoff(app *argocd.App, p *policy.Sync) time.Duration {
	wait, attempt := p.RetryBackoff, app.Sync.Record.Attempt
	for i := 0; i < attempt && wait < maxBackoff; i++ {
		wait = min(2*wait, maxBackoff)
	}
	hash := fnv.New32a()
	_, _ = hash.Write(append([]byte(app.UID), byte(attempt%256))) //nolint:gosec // In range.
	return wait + wait/10000*time.Duration(hash.Sum32()%1000)
}
