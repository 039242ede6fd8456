package governor

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/stuck"
)

// stuckReporter reports self-heal loops and stuck deletions. It writes nothing but Events.
type stuckReporter struct {
	governor *governor
	limits   policy.StormLimits
	loop     *loop[types.NamespacedName]

	mu sync.Mutex
	// series holds only Applications that have self-healed lately.
	series map[types.NamespacedName]trackedSeries
}

type trackedSeries struct {
	stuck.Series
	// reported is the occasion of its Event.
	reported string
}

func newStuckReporter(g *governor) *stuckReporter {
	r := &stuckReporter{
		governor: g,
		limits:   g.config.Storms.StormLimits,
		series:   map[types.NamespacedName]trackedSeries{},
	}
	r.loop = newLoop(g.log, "stuck", 1, r.check)
	return r
}

// run also has the Applications show in the metrics, for as long as this replica leads.
func (r *stuckReporter) run(ctx context.Context) {
	defer registeredCollector().add(r)()
	r.loop.run(ctx)
}

// observe must see each change, as a queue would merge the steps of a quick loop.
func (r *stuckReporter) observe(key types.NamespacedName, before, after *argocd.App) {
	was, is := selfHealOf(before), selfHealOf(after)
	if was == nil && is == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	tracked, known := r.series[key]
	delete(r.series, key)
	if is == nil {
		return
	}
	if was == nil || before.UID != after.UID {
		tracked = trackedSeries{}
	} else if !known {
		tracked.Series = stuck.After(was)
	}
	now := r.governor.clock.Now()
	tracked.Series = tracked.Observe(is, r.limits.Window, now)
	if tracked.Heals > 0 && now.Before(tracked.Expiry(r.limits.Window)) {
		r.series[key] = tracked
		if !known || was == nil || *was != *is {
			r.loop.queue.Add(key)
		}
	}
}

// enqueue is for a change of an Application's facts or of its policy.
func (r *stuckReporter) enqueue(app *argocd.App) {
	if app.Symptoms == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, healing := r.series[app.Key()]; healing || app.Deleting {
		r.loop.queue.Add(app.Key())
	}
}

func (r *stuckReporter) verdict(app *argocd.App, p *policy.Sync) stuck.Verdict {
	r.mu.Lock()
	defer r.mu.Unlock()
	return stuck.Judge(app.Symptoms, r.series[app.Key()].Series, p, r.limits, r.governor.clock.Now())
}

func (r *stuckReporter) check(_ context.Context, key types.NamespacedName) (time.Duration, error) {
	g := r.governor
	r.mu.Lock() // First, so that the series is not ahead of the Application.
	defer r.mu.Unlock()
	app := g.apps.Get(key)
	if app == nil {
		return 0, nil
	}
	p, now := g.policyOf(app), g.clock.Now()
	tracked, healing := r.series[key]
	verdict := stuck.Judge(app.Symptoms, tracked.Series, &p, r.limits, now)
	notice := verdict.Notice
	notice.Object, notice.Mode, notice.Message = app.Ref, p.Mode, withDestination(app, notice.Message)

	switch {
	case notice.Reason == report.DeletionStuck:
		g.recorder.State(notice)
	case notice.Reason == report.SelfHealLoop && notice.Occasion != tracked.reported:
		// Not State: where Argo CD resets its count, a later loop has the occasion of an earlier one.
		g.recorder.Action(notice)
		tracked.reported = notice.Occasion
		r.series[key] = tracked
	}
	if !healing {
		return until(verdict.Wake, now), nil
	}
	if expiry := tracked.Expiry(r.limits.Window); now.Before(expiry) {
		return until(expiry, now), nil
	}
	delete(r.series, key)
	return 0, nil
}

// withDestination tells the Events of a hub apart by cluster.
func withDestination(app *argocd.App, message string) string {
	const maxDestination = 100
	if remote := app.Remote(); remote != "" {
		return "In " + report.Sanitize(remote, maxDestination) + ": " + message
	}
	return message
}

func selfHealOf(app *argocd.App) *argocd.SelfHeal {
	if app == nil || app.Symptoms == nil {
		return nil
	}
	return app.Symptoms.SelfHeal
}
