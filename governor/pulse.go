package governor

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/syncfacts"
)

// missedPeriods is how many of its reconcile periods Argo CD may let pass without a write.
const missedPeriods = 3

// pulse is the last write to an Application in Argo CD's namespace that was not terminating. A
// controller that runs writes each of them once in every period.
type pulse struct{ at atomic.Pointer[time.Time] }

func (g *governor) notePulse(before, after *argocd.App) {
	if after == nil || after.Namespace != g.config.ArgoCD.Namespace {
		return
	}
	if before == nil || before.ResourceVersion != after.ResourceVersion && !terminating(after) {
		g.pulse.at.Store(new(g.clock.Now()))
	}
}

// frozenAt is when an unanswered refresh stops passing for a skipped cluster: because Argo CD has left the
// Applications of another cluster alone too, or else because its pod is unready. It is zero where nothing could show that.
func (g *governor) frozenAt(ctx context.Context, app *argocd.App, facts *syncfacts.Reader) time.Time {
	if !terminating(app) || !app.Operation.Refreshing {
		return time.Time{}
	}
	witness := func(other *argocd.App) bool {
		return other.Namespace == g.config.ArgoCD.Namespace && other.DeploysApartFrom(app)
	}
	if last := g.pulse.at.Load(); last != nil && slices.ContainsFunc(g.apps.Values(), witness) {
		if period := facts.ReconcilePeriod(ctx); period > 0 {
			return last.Add(missedPeriods * period)
		}
	}
	if !g.config.Sync.RestartHungController { // The right to list pods comes with that.
		return time.Time{}
	}
	pod, _, _ := g.restarter.findPod(ctx, app) // One that is not found is looked for again, as a ready one is.
	return cmp.Or(pod.unreadySince, g.clock.Now()).Add(g.config.Sync.TerminationGrace)
}

func terminating(app *argocd.App) bool {
	return app.Operation != nil && app.Operation.Phase == argocd.Terminating
}
