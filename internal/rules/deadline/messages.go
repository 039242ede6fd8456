package deadline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// maxQuoted bounds what a message repeats from the Application.
const maxQuoted = 200

func seconds(d time.Duration) string { return policy.FormatDuration(d.Truncate(time.Second)) }

func sanitized(text string) string { return report.Sanitize(text, maxQuoted) }

func short(revision argocd.Revision) string { return sanitized(revision.String()) }

// syncOf names the destination too, where that is another cluster.
func (s snapshot) syncOf(revision argocd.Revision) string {
	text := "Sync"
	if revision != nil {
		text += " of " + short(revision)
	}
	if remote := s.app.Remote(); remote != "" {
		text += " to " + sanitized(remote)
	}
	return text
}

func (s snapshot) subject() string { return s.syncOf(s.op.Revision) }

// age is that of the present revision.
func (s snapshot) age() string { return seconds(s.now.Sub(later(s.op.StartedAt, s.op.Record.MovedAt))) }

func (s snapshot) summary(cause argocd.Cause, activity string) string {
	text := s.subject() + " ran " + s.age()
	switch {
	case cause == argocd.Superseded:
		text += ", past supersedeAfter (" + policy.FormatDuration(s.policy.SupersedeAfter) + ")"
	case s.reached(ceilingAt(s.op, s.policy)):
		text += ", past its " + policy.FormatDuration(s.policy.Ceiling) + " limit"
	default:
		text += ", past its " + policy.FormatDuration(limit(s.op, s.policy)) + " limit"
	}
	if activity != "" {
		text += ", " + sanitized(activity)
	}
	return text + "."
}

var summaryActivity = regexp.MustCompile(`(, past [^,]+), .*\.$`)

// withoutActivity drops what a hung worker last reported. It has gone on from there to an object that nobody knows.
func withoutActivity(summary string) string { return summaryActivity.ReplaceAllString(summary, "$1.") }

// endedNotice is empty for a sync that someone else ended.
func (s snapshot) endedNotice(record argocd.Record) report.Notice {
	if record.Cause == "" {
		return report.Notice{}
	}
	reason := report.SyncTimedOut
	if record.Cause == argocd.Superseded {
		reason = report.SyncSuperseded
	}
	outlook := s.outlook(record)
	notice := s.notice(reason, fmt.Sprintf("%s Terminated; %s.", record.Summary, outlook))
	notice.AuditMessage = fmt.Sprintf("%s Would be terminated; %s.", record.Summary, outlook)
	return notice
}

func (s snapshot) outlook(record argocd.Record) string {
	switch {
	case s.app.Deleting:
		return "the deletion of the Application goes on"
	case record.Then == policy.Fail:
		return "automated syncs are held, new commits too, until " + Release(s.app)
	case record.Then == policy.Retry:
		return fmt.Sprintf("retry %d of %d in %s", record.Attempt+1, s.policy.RetryLimit, seconds(backoff(s.app, s.policy)))
	case record.Cause == argocd.Superseded && s.op.Newer != nil && s.op.OutOfSync, newerLeads(s.app) && s.op.OutOfSync:
		return s.successor() + " comes next"
	case newerLeads(s.app):
		return "the cluster already matches " + s.successor()
	}
	text := "the next commit syncs by itself, and Argo CD will not self-heal this Application until then"
	switch {
	case !s.app.AutoSync:
		text = "sync again once the cause is fixed"
	case newerMayLead(s.app) && s.op.OutOfSync:
		text = s.successor() + " syncs if it changes this Application, and otherwise the next commit that does"
	}
	if s.policy.OnTimeout == policy.Retry && record.Attempt > 0 && !endedByOthers(record) {
		text = fmt.Sprintf("that was retry %d of %d, so %s", record.Attempt, s.policy.RetryLimit, text)
	}
	return text
}

func (s snapshot) successor() string {
	if slices.Equal(s.op.Newer, s.op.Revision) {
		return "the changed source"
	}
	return "the newer " + short(s.op.Newer)
}

// argoSaid is what to carry over from the message that ours replaces.
func (s snapshot) argoSaid() string {
	const lead = " Argo CD said: "
	theirs := s.op.Message
	if strings.HasPrefix(theirs, s.op.Record.Summary) {
		_, theirs, _ = strings.Cut(theirs, lead)
	}
	if theirs == "" || strings.HasPrefix(theirs, "Operation terminated") {
		return ""
	}
	return lead + theirs
}

// Release says how to end a hold.
func Release(app *argocd.App) string {
	return fmt.Sprintf("a person syncs (%s) or runs syncgov release %s", SyncCommand(app), app.Key())
}

// SyncCommand does by hand what auto-sync would.
func SyncCommand(app *argocd.App) string {
	if app.PruneDue {
		return PruneCommand(app)
	}
	return "argocd app sync " + app.Key().String()
}

// PruneCommand starts a sync that also deletes what has left Git.
func PruneCommand(app *argocd.App) string {
	return "argocd app sync " + app.Key().String() + " --prune"
}

func (s snapshot) retryMessage(revision argocd.Revision, attempt int) string {
	return fmt.Sprintf("%s starts again: retry %d of %d, with a fresh limit of %s.",
		s.syncOf(revision), attempt, s.policy.RetryLimit, policy.FormatLimit(s.policy.Timeout))
}

func (s snapshot) waitingMessage(wait argocd.Wait) string {
	return fmt.Sprintf("%s has run %s and waits for %s. Not terminated; its clock starts again when it is released.", s.subject(), s.age(), wait)
}

func (s snapshot) protectedMessage(hook argocd.Resource) string {
	until := "while the hook runs"
	if s.policy.Ceiling > 0 {
		until += ", up to maxSyncTimeout (" + policy.FormatDuration(s.policy.Ceiling) + ")"
	}
	return fmt.Sprintf("%s has run %s and waits for %s. Not terminated %s.", s.subject(), s.age(), forHook(hook), until)
}

func (s snapshot) maybePausedMessage(end time.Time) string {
	return fmt.Sprintf("%s has run %s and waits for a Rollout that syncgov cannot read, which may be paused. It is terminated in %s; syncgov extend %s DURATION gives it longer.",
		s.subject(), s.age(), seconds(end.Sub(s.now)), s.app.Key())
}

func (s snapshot) unansweredMessage(wait argocd.Wait) string {
	return fmt.Sprintf("%s is terminating, and Argo CD may not finish that while it waits for %s.", s.subject(), wait)
}

func (s snapshot) silenceMessage(cause argocd.Silence) string {
	return fmt.Sprintf("%s is terminating, and %s. %s", s.subject(), silenceCause(cause), silenceFix(s.app, cause))
}

func (s snapshot) hungMessage(record argocd.Record) string {
	remedy := "Restart its pod and refresh this Application, or set sync.restartHungController."
	if s.controller.MayRestart {
		remedy = "syncgov will ask for one."
	}
	cause := "most likely stuck in an apply call; the application controller needs a restart."
	if remote := s.app.Remote(); remote != "" {
		cause = fmt.Sprintf("most likely stuck in a call to %s. Check first that this cluster answers, or the next sync hangs too. "+
			"If the sync then stays, the application controller needs a restart.", sanitized(remote))
	}
	return strings.TrimSpace(fmt.Sprintf("%s Argo CD did not answer the termination in %s, %s %s",
		record.Summary, policy.FormatDuration(s.controller.Grace), cause, remedy))
}

func (s snapshot) overwrittenMessage() string {
	return fmt.Sprintf("%s was terminated %d times, and each time something set its phase back to Running. "+
		"syncgov has stopped trying; terminate it where its status comes from, such as a hub cluster.", s.subject(), maxTerminations)
}
