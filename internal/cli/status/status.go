// Package status explains what the governor makes of Applications.
package status

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/deadline"
	"github.com/syncgov/syncgov/internal/rules/stuck"
)

// Application is the status of one Application. Its JSON form is public.
type Application struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Project   string `json:"project,omitempty"`
	// Destination is the cluster that it deploys to, by name or address as its spec has it.
	Destination string         `json:"destination,omitempty"`
	Mode        policy.Mode    `json:"mode"`
	State       deadline.State `json:"state"`
	Revision    string         `json:"revision,omitempty"`
	StartedAt   time.Time      `json:"startedAt,omitzero"`
	// DeletingSince is set once the deletion is stuck.
	DeletingSince time.Time `json:"deletingSince,omitzero"`
	// Deadline is when a running sync is ended, and RetryAt when an ended one starts again.
	Deadline time.Time `json:"deadline,omitzero"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
	// Retries counts those that have started.
	Retries int    `json:"retries"`
	Detail  string `json:"detail,omitempty"`
	// Fix names the usual cures, where Detail does not.
	Fix string `json:"fix,omitempty"`
	// Awaited is all that its running sync waits for.
	Awaited  []Awaited `json:"awaited,omitempty"`
	Settings []Setting `json:"settings"`
	// Problems are the labels and annotations that are being ignored.
	Problems []string `json:"problems,omitempty"`

	// unenforced is true for a deadline or a retry that nothing would act on.
	unenforced bool
	// remote is true where Destination is another cluster.
	remote bool
	// unanswered is true for a termination whose silence a cluster that does not answer would explain.
	unanswered bool
}

// Setting is a value in effect, and where it comes from.
type Setting struct {
	Name   string        `json:"name"`
	Value  string        `json:"value"`
	Origin policy.Origin `json:"origin"`
}

// NeedsAttention is true where nothing moves until a person acts.
func (a *Application) NeedsAttention() bool { return stuck.NeedsPerson(a.State) }

// At explains an Application from what it says itself. A Reader looks further.
func At(app *inventory.Application, now time.Time) Application {
	p := &app.Policy
	status := Application{
		Namespace: app.Namespace, Name: app.Name, Project: app.Subject.Project, Destination: app.Destination(), remote: app.Remote() != "",
		Mode: p.Mode, State: deadline.StateAt(app.App, p, now),
	}
	for _, setting := range policy.AllSettings {
		status.Settings = append(status.Settings, Setting{setting.String(), p.Text(setting), p.Origins[setting]})
	}
	for _, problem := range app.Subject.Ignored() {
		status.Problems = append(status.Problems, problem.String())
	}
	if status.State == deadline.Idle || status.State == deadline.Failed {
		status.describeRest(app, now)
	} else {
		status.describeSync(app)
	}
	if app.Symptoms == nil {
		return status
	}
	verdict := stuck.JudgeOnce(app.Symptoms, p, app.Storms, now)
	if verdict.Over(status.State) != status.State {
		status.State, status.DeletingSince, status.Detail, status.Fix = verdict.State, verdict.Since, verdict.Detail, verdict.Fix
		if deletion := app.Symptoms.Deletion; deletion != nil && deletion.Unconfirmed {
			status.Fix = "To let it delete them: argocd app confirm-deletion " + app.Key().String()
		}
		if heal := app.Symptoms.SelfHeal; heal != nil {
			status.Revision, status.StartedAt = heal.Revision, heal.StartedAt
		}
	}
	return status
}

func (a *Application) describeSync(app *inventory.Application) {
	sync, p := app.Operation, &app.Policy
	a.Revision, a.StartedAt, a.Retries = sync.Revision.String(), sync.StartedAt, sync.Record.Attempt
	switch a.State {
	case deadline.Running:
		if a.Detail = sync.Activity; app.Stall.Error != "" {
			a.Detail += ", after: " + report.Sanitize(app.Stall.Error, maxError)
		}
		if p.Mode != policy.Off {
			a.Deadline, _ = deadline.Due(app.App, p)
		}
	case deadline.Waiting:
		a.Detail = "waits for " + string(deadline.WaitOf(app.App, p))
	case deadline.Terminating:
		a.Detail = cmp.Or(sync.Record.Summary, "terminated by a person")
	case deadline.Retrying:
		a.RetryAt, _ = deadline.RetryAt(app.App, p)
		a.Detail = fmt.Sprintf("retry %d of %d is next", sync.Record.Attempt+1, p.RetryLimit)
	case deadline.Holding:
		a.Detail = "until " + deadline.Release(app.App)
	default:
		a.advise(deadline.Advise(app.App, p, a.State))
		a.unanswered = sync.Phase == argocd.Terminating && (sync.Record.Silence == argocd.Unwatched || sync.Record.Hung && sync.Record.Silence == "")
	}
	if app.Stall.Cause == argocd.CannotCompare { // No sync will work, so the cure begins here.
		a.Fix = strings.TrimSpace(sentence(stallAdvice(app).Cause) + " " + a.Fix)
	}
	for _, resource := range app.Unfinished {
		a.Awaited = append(a.Awaited, Awaited{Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name, Hook: resource.Hook})
	}
	if extra := sync.Record.Extension(); extra > 0 && a.State == deadline.Running {
		a.Detail = strings.TrimPrefix(a.Detail+"; extended by "+policy.FormatDuration(extra), "; ")
	}
}

func (a *Application) advise(advice deadline.Advice) { a.Detail, a.Fix = advice.Cause, advice.Fix }

func sentence(clause string) string { return strings.TrimRight(clause, ". \n") + "." }
