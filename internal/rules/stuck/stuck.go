// Package stuck finds Applications that never settle though no sync runs late: those that
// self-heal in a loop, and those whose deletion does not end. Both are only reported.
package stuck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/deadline"
)

// The states that an Application can have besides those of its sync.
const (
	SelfHealLoop  deadline.State = "self-heal-loop"
	DeletionStuck deadline.State = "deletion-stuck"
	// Stalled is an automated Application that stays apart from Git with no sync. Only the CLI looks for it.
	Stalled deadline.State = "stalled"
)

const (
	loopFix     = "Find the field with argocd app diff; then remove it from Git, set it there to the live value, or list it in spec.ignoreDifferences."
	jobFix      = "Remove the Job's ttlSecondsAfterFinished, or make it a hook with the annotation argocd.argoproj.io/hook: Sync."
	goneFix     = "Stop the controller or the clean-up policy that deletes it, or remove it from Git."
	deletionFix = "Clear what it waits for. Removing a finalizer by hand leaves behind what that finalizer would have deleted."
)

// These bound what a message repeats from the Application, so that an Event holds it whole.
const (
	maxQuoted   = 300
	maxObstacle = 600
)

// Verdict is what is wrong with an Application. All but Wake is empty when nothing is.
type Verdict struct {
	State deadline.State
	Since time.Time
	// Detail is a clause for a table, and Fix a sentence with the usual cures.
	Detail, Fix string
	// Notice lacks its object and mode.
	Notice report.Notice
	// Wake is when time alone changes the verdict, or zero.
	Wake time.Time
}

// Judge decides on an Application's symptoms, which may be nil.
func Judge(symptoms *argocd.Symptoms, series Series, p *policy.Sync, limits policy.StormLimits, now time.Time) Verdict {
	switch {
	case symptoms == nil || p.Mode == policy.Off:
		return Verdict{}
	case symptoms.Deletion != nil:
		return judgeDeletion(symptoms.Deletion, p.Timeout, now)
	default:
		return judgeSelfHeal(symptoms.SelfHeal, series, limits, now)
	}
}

// JudgeOnce is Judge for a caller who has not followed the Application.
func JudgeOnce(symptoms *argocd.Symptoms, p *policy.Sync, limits policy.StormLimits, now time.Time) Verdict {
	var series Series
	if symptoms != nil && symptoms.SelfHeal != nil {
		series = series.Observe(symptoms.SelfHeal, limits.Window, now)
	}
	return Judge(symptoms, series, p, limits, now)
}

// Over gives the Application's one state. A hung sync goes first, as nothing moves until it is freed.
func (v *Verdict) Over(sync deadline.State) deadline.State {
	if sync == deadline.Hung {
		return sync
	}
	return cmp.Or(v.State, sync)
}

// NeedsPerson is true for the states that do not end until a person acts.
func NeedsPerson(state deadline.State) bool {
	return slices.Contains([]deadline.State{
		deadline.Hung, deadline.Holding, deadline.Blocked, deadline.Ended, deadline.Failed, Stalled, SelfHealLoop, DeletionStuck,
	}, state)
}

func judgeDeletion(deletion *argocd.Deletion, limit time.Duration, now time.Time) Verdict {
	if limit == 0 {
		return Verdict{}
	}
	if due := deletion.Since.Add(limit); now.Before(due) {
		return Verdict{Wake: due}
	}
	obstacle := report.Sanitize(deletion.Obstacle, maxObstacle)
	finalizers := cmp.Or(report.Sanitize(strings.Join(deletion.Finalizers, ", "), maxQuoted), "none")
	return Verdict{
		State:  DeletionStuck,
		Since:  deletion.Since,
		Detail: obstacle + "; finalizers: " + finalizers,
		Fix:    deletionFix,
		Notice: report.Notice{
			Reason: report.DeletionStuck,
			Message: fmt.Sprintf("Deletion has run %s, past its %s limit: %s. Finalizers: %s. syncgov removes none.",
				policy.FormatDuration(now.Sub(deletion.Since).Truncate(time.Second)), policy.FormatDuration(limit), obstacle, finalizers),
		},
	}
}

func judgeSelfHeal(heal *argocd.SelfHeal, series Series, limits policy.StormLimits, now time.Time) Verdict {
	done, quietAt := series.Heals, series.quietAt(limits.Window)
	if heal.FinishedAt.IsZero() {
		done--
	}
	if done < limits.Limit || !now.Before(quietAt) {
		return Verdict{}
	}
	deed := "applying " + cmp.Or(report.Sanitize(heal.Resources, maxQuoted), "its resources") + " again"
	cause, fix := " A controller or a mutating webhook undoes it.", loopFix
	if heal.Recreated != "" {
		deed, cause, fix = "creating "+report.Sanitize(heal.Recreated, maxQuoted)+" again, which is deleted each time", "", goneFix
	}
	if heal.Job {
		fix = jobFix
	}
	return Verdict{
		State:  SelfHealLoop,
		Detail: fmt.Sprintf("%d self-heals in a row, %s", done, deed),
		Fix:    fix,
		Wake:   quietAt,
		Notice: report.Notice{
			Reason: report.SelfHealLoop,
			Message: fmt.Sprintf("Argo CD self-healed %s %d times in a row, %s.%s %s",
				cmp.Or(report.Sanitize(heal.Revision, maxQuoted), "one revision"), done, deed, cause, fix),
			// The same for each look at one series, and after a restart.
			Occasion: fmt.Sprint(heal.Revision, heal.DeployedAt.Unix(), series.count-series.Heals),
		},
	}
}
