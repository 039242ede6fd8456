package governor

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/syncfacts"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/deadline"
)

// enforceDeadline carries out one step. A write changes the Application, which brings the next.
func (g *governor) enforceDeadline(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	app := g.apps.Get(key)
	if app == nil {
		return 0, nil
	}
	p, now, facts := g.policyOf(app), g.clock.Now(), syncfacts.New(g.client, g.config.ArgoCD.Namespace)
	step := facts.Next(ctx, app, &p, deadline.Controller{
		Grace:       g.config.Sync.TerminationGrace,
		QuietSince:  g.backlog.QuietSince(key, now),
		MayRestart:  g.config.Sync.RestartHungController,
		RestartedAt: g.restarter.latest(),
		Cooldown:    g.config.Sync.RestartCooldown,
		FrozenAt:    g.frozenAt(ctx, app, facts),
		Seen:        g.history.Of(key),
	}, now)
	if step.Override.Reason != "" {
		g.recorder.State(step.Override)
	}
	if deadline.StateOf(app, &p) == deadline.Hung {
		g.history.NoteManaged(key, facts.Managed(ctx, app))
	}
	if facts.Err != nil {
		return 0, facts.Err
	}
	if !g.apps.Current() { // The sync may be long over.
		if step.Exact = true; step.Action == deadline.Restart {
			return time.Second, nil
		}
	}

	if patch := patchFor(app, &step); patch != nil {
		failed := g.history.Attempt(key, &step)
		if err := g.patch(ctx, app, patch); err != nil {
			failed()
			return 0, fmt.Errorf("step %s: %w", step.Action, err)
		}
	}
	if step.Notice.Reason != "" {
		g.recorder.State(step.Notice)
	}
	if step.Action == deadline.Restart {
		return g.restarter.restart(ctx, app)
	}
	return until(step.Wake, g.clock.Now()), nil
}

func patchFor(app *argocd.App, step *deadline.Step) *rawjson.Patch {
	switch step.Action {
	case deadline.Terminate:
		return app.Terminate(step.Record, step.Message, step.Exact)
	case deadline.Remember:
		return app.Remember(step.Record, step.Message)
	case deadline.Refresh:
		return app.Amend(step.Record, step.Message)
	case deadline.Close:
		return app.Close(step.Record, step.Message)
	case deadline.Forget:
		return app.Forget()
	case deadline.Retry:
		return app.Retry(step.Record.Attempt, step.Revision)
	case deadline.Offer:
		return app.Offer(step.Record)
	default:
		return nil
	}
}

func (g *governor) patch(ctx context.Context, app *argocd.App, patch *rawjson.Patch) error {
	return g.client.Patch(ctx, apiclient.Applications.Named(app.Namespace, app.Name), patch)
}

// until is at least a moment, since zero would mean never.
func until(wake, now time.Time) time.Duration {
	if wake.IsZero() {
		return 0
	}
	return max(wake.Sub(now), time.Millisecond)
}
