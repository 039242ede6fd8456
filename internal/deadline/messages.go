package deadline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// maxQuoted bounds what a message repeats from the Application.
const maxQuoted = 200

func seconds(d time.Duration) string { return policy.FormatDuration(d.Truncate(time.Second)) }

func short(revision argocd.Revision) string { return report.Plain(revision.String(), maxQuoted) }

func (c judged) subject() string {
	if c.sync.Revision == nil {
		return "Sync"
	}
	return "Sync of " + short(c.sync.Revision)
}

func (c judged) summary(cause argocd.Cause) string {
	text := c.subject() + " ran " + seconds(c.now.Sub(c.sync.StartedAt))
	if cause == argocd.Superseded {
		text += ", past supersedeAfter (" + policy.FormatDuration(c.policy.SupersedeAfter) + ")"
	} else {
		text += ", past its " + policy.FormatDuration(c.policy.Timeout) + " limit"
	}
	if c.sync.Activity != "" {
		text += ", " + report.Plain(c.sync.Activity, maxQuoted)
	}
	return text + "."
}

// endedNotice is empty for a sync that someone else ended.
func (c judged) endedNotice(record argocd.Record) report.Notice {
	if record.Cause == "" {
		return report.Notice{}
	}
	reason, verb := report.SyncTimedOut, "Terminated"
	if record.Cause == argocd.Superseded {
		reason = report.SyncSuperseded
	}
	if c.policy.Mode == policy.Audit {
		verb = "Would be terminated"
	}
	return c.notice(reason, fmt.Sprintf("%s %s; %s.", record.Summary, verb, c.outlook(record)))
}

func (c judged) outlook(record argocd.Record) string {
	switch {
	case c.app.Deleting:
		return "the deletion of the Application goes on"
	case record.Then == policy.Fail:
		return "automated syncs are held, new commits too, until " + Release(c.app)
	case record.Then == policy.Retry:
		return fmt.Sprintf("retry %d of %d in %s", record.Attempt+1, c.policy.RetryLimit, seconds(backoff(c.app, c.policy)))
	case newerLeads(c.app) && c.sync.OutOfSync:
		return c.successor() + " comes next"
	case newerLeads(c.app):
		return "the cluster already matches " + c.successor()
	}
	text := "the next commit syncs by itself, and self-heal rests until then"
	if !c.app.AutoSync {
		text = "sync again once the cause is fixed"
	}
	if c.policy.OnTimeout == policy.Retry && record.Attempt > 0 {
		text = fmt.Sprintf("that was retry %d of %d, so %s", record.Attempt, c.policy.RetryLimit, text)
	}
	return text
}

func (c judged) successor() string {
	if slices.Equal(c.sync.Newer, c.sync.Revision) {
		return "the changed source"
	}
	return "the newer " + short(c.sync.Newer)
}

// argoSaid is what to carry over from the message that ours replaces.
func (c judged) argoSaid() string {
	const lead = " Argo CD said: "
	theirs := c.sync.Message
	if strings.HasPrefix(theirs, c.sync.Record.Summary) {
		_, theirs, _ = strings.Cut(theirs, lead)
	}
	if theirs == "" || strings.HasPrefix(theirs, "Operation terminated") {
		return ""
	}
	return lead + theirs
}

// Release says how to end a hold.
func Release(app *argocd.App) string {
	return fmt.Sprintf("a person syncs (argocd app sync %s/%s)", app.Namespace, app.Name)
}

func (c judged) retryMessage(attempt int) string {
	return fmt.Sprintf("%s starts again: retry %d of %d, with a fresh limit of %s.",
		c.subject(), attempt, c.policy.RetryLimit, policy.FormatLimit(c.policy.Timeout))
}

func (c judged) waitingMessage() string {
	return fmt.Sprintf("%s has run %s and waits for %s. Not terminated; its clock starts again when it is released.",
		c.subject(), seconds(c.now.Sub(c.sync.StartedAt)), c.sync.Wait)
}

func (c judged) hungMessage(record argocd.Record, controller Controller) string {
	remedy := "Restart its pod and refresh this Application, or set sync.restartHungController."
	if controller.MayRestart && c.policy.Mode == policy.Enforce {
		remedy = "syncgov will ask for one."
	}
	return strings.TrimSpace(fmt.Sprintf(
		"%s Argo CD did not answer the termination in %s, most likely stuck in an apply call; the application controller needs a restart. %s",
		record.Summary, policy.FormatDuration(controller.Grace), remedy))
}
