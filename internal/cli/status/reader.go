package status

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/syncfacts"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/deadline"
	"github.com/syncgov/syncgov/internal/rules/stuck"
)

// Reader adds what other objects know to what an Application says. It reads each of them once, with
// its user's rights. Where it cannot, the Application is taken at its word.
type Reader struct {
	cluster *inventory.Inventory
	facts   *syncfacts.Reader
	reasons map[argocd.Resource]string

	registered  *argocd.Clusters
	clustersErr error
}

// NewReader has read nothing yet.
func NewReader(cluster *inventory.Inventory) *Reader {
	return &Reader{cluster: cluster, facts: syncfacts.New(cluster.Client, cluster.Config.ArgoCD.Namespace), reasons: map[argocd.Resource]string{}}
}

// Audit is what the governor would make of a sync now, with no action.
func (r *Reader) Audit(ctx context.Context, app *inventory.Application, now time.Time) deadline.Step {
	audit := app.Policy
	audit.Mode = policy.Audit
	return r.facts.Next(ctx, app.App, &audit, deadline.Controller{Grace: r.cluster.Config.Sync.TerminationGrace, QuietSince: now}, now)
}

// Describe explains one Application.
func (r *Reader) Describe(ctx context.Context, app *inventory.Application, now time.Time) Application {
	status := At(app, now)
	switch op := app.Operation; {
	case status.State == deadline.Hung && r.Unmanaged(ctx, app):
		status.State, status.unanswered = deadline.Blocked, false
		status.advise(deadline.AdviseSilence(app.App, argocd.Unmanaged))
	case op != nil && op.Phase == argocd.Running && op.Wait != argocd.NotWaiting && !op.Record.Waiting:
		// No governor has confirmed the wait, as in audit mode.
		if record := r.Audit(ctx, app, now).Record; r.readAll() {
			status = At(withRecord(app, record), now)
		}
	case status.State == deadline.Retrying && now.After(status.RetryAt),
		(status.State == deadline.Waiting || status.State == stuck.Stalled) && app.Stall.Cause == argocd.Unexplained:
		r.blameWindows(ctx, app, &status, now)
	}
	if status.State == deadline.Blocked && status.unanswered || status.State == stuck.Stalled && app.Stall.Error == "" {
		r.blameSkippedCluster(ctx, app, &status)
	}
	return status
}

// Unmanaged is true for an Application that is known to be where Argo CD does not look.
func (r *Reader) Unmanaged(ctx context.Context, app *inventory.Application) bool {
	return !r.facts.Managed(ctx, app.App) && r.readAll()
}

func (r *Reader) readAll() bool { return !r.facts.Denied && r.facts.Err == nil }

func withRecord(app *inventory.Application, record argocd.Record) *inventory.Application {
	changed, view, op := *app, *app.App, *app.Operation
	changed.App, view.Operation, op.Record = &view, &op, record
	return &changed
}

// blameWindows is for a sync that is due and has not started.
func (r *Reader) blameWindows(ctx context.Context, app *inventory.Application, status *Application, now time.Time) {
	switch windows := r.facts.Windows(ctx, app.App, now); {
	case windows.Endless:
		status.State, status.RetryAt = deadline.Blocked, time.Time{}
		status.advise(deadline.Advice{Cause: "not moving: it waits for " + string(argocd.ForShutWindow), Fix: deadline.WaitFix(app.App, argocd.ForShutWindow)})
	case windows.Next == argocd.WindowClosed:
		status.State, status.RetryAt = deadline.Waiting, time.Time{}
		status.advise(deadline.Advice{Cause: "not moving: it waits for " + string(argocd.ForWindow)})
	}
}

func (r *Reader) blameSkippedCluster(ctx context.Context, app *inventory.Application, status *Application) {
	if cluster := r.clusters(ctx).Find(app.Destination()); cluster.Skipped {
		status.unanswered = false
		status.advise(deadline.Advice{
			Cause: fmt.Sprintf("not moving: Argo CD is told to skip the cluster %s, by Secret/%s", cluster, cluster.Secret.Name),
			Fix: fmt.Sprintf("To have Argo CD go on: kubectl annotate -n %s secret %s argocd.argoproj.io/skip-reconcile- && %s",
				cluster.Secret.Namespace, cluster.Secret.Name, deadline.RefreshCommand(app.App)),
		})
	}
}

func (r *Reader) clusters(ctx context.Context) argocd.Clusters {
	if r.registered == nil {
		r.registered = new(argocd.Clusters)
		*r.registered, r.clustersErr = r.cluster.Clusters(ctx)
	}
	return *r.registered
}

// SharedDestinations gives a sentence for each other cluster to which several syncs hang.
func (r *Reader) SharedDestinations(ctx context.Context, apps []Application) (notes []string) {
	hung := map[string][]string{}
	for i := range apps {
		if app := &apps[i]; app.unanswered && app.remote {
			cluster := r.clusters(ctx).Find(app.Destination).String()
			hung[cluster] = append(hung[cluster], app.Name)
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(hung)) {
		if names := hung[cluster]; len(names) > 1 {
			notes = append(notes, fmt.Sprintf("%d hung syncs share the destination %s, so look there first: while it does not answer, a restart of Argo CD cures nothing. They are %s.",
				len(names), cluster, strings.Join(names, ", ")))
		}
	}
	return notes
}
