// Package governor enforces the deadlines of Argo CD's syncs. It runs on the leader, acts on
// timers and watch events alone, and does not need the webhook.
package governor

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/syncgov/syncgov/internal/apiclient"
	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/deadline"
	"github.com/syncgov/syncgov/internal/mirror"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/runnable"
	"github.com/syncgov/syncgov/internal/scope"
)

// Options configure the governor.
type Options struct {
	// Config is the configuration file that the chart renders. Empty means the defaults.
	Config []byte
}

type governor struct {
	config   *config.Config
	client   *apiclient.Client
	clock    clock.PassiveClock
	reporter *report.Reporter

	namespaces scope.Namespaces
	apps       *mirror.Mirror[argocd.App]
	backlog    *deadline.Backlog
	restarter  *restarter

	// Annotations have a loop of their own, so that thousands of outdated ones delay no deadline.
	deadlines, annotations *loop
}

// Setup adds the governor to a manager.
func Setup(mgr manager.Manager, options Options) error {
	cfg, err := config.Parse(options.Config)
	if err != nil || !cfg.Sync.Enabled || cfg.Mode == policy.Off {
		return err
	}
	client, err := apiclient.New(mgr.GetConfig(), cfg.API)
	if err != nil {
		return err
	}
	g := &governor{config: cfg, client: client, clock: clock.RealClock{}, backlog: deadline.NewBacklog(cfg.Sync.TerminationGrace)}
	log := mgr.GetLogger().WithName("governor")
	g.reporter = report.New(client, log, g.clock)
	g.restarter = &restarter{config: cfg, client: client, clock: g.clock, reporter: g.reporter}
	g.namespaces = scope.WatchNamespaces(client, policy.LabelMode, g.namespaceChanged)
	g.apps = mirror.New(client, mirror.Options[argocd.App]{
		Target:  apiclient.Target{Resource: apiclient.Applications, Labels: scope.NotOff(cfg.Selector).String()},
		Custom:  true,
		Decode:  argocd.Decode,
		Changed: g.appChanged,
	})
	g.deadlines = newLoop(log, "deadlines", cfg.API.Concurrency, g.enforceDeadline)
	g.annotations = newLoop(log, "annotations", 1, g.tendAnnotations)

	if err := metrics.Registry.Register(census{g}); err != nil {
		return fmt.Errorf("registering the governor's metrics: %w", err)
	}
	return mgr.Add(runnable.OnLeader(g.reporter.Run, g.namespaces.Run, g.watchApps, g.deadlines.run, g.annotations.run))
}

// watchApps waits for the namespaces, so that no sync is ended in one that has opted out.
func (g *governor) watchApps(ctx context.Context) {
	select {
	case <-g.namespaces.Filled():
		g.apps.Run(ctx)
	case <-ctx.Done():
	}
}

func (g *governor) policyOf(app *argocd.App) policy.Sync {
	return g.config.Sync.Rules.Resolve(&app.Subject, g.config.Mode.Narrow(g.namespaces.Labels(app.Namespace)))
}

func (g *governor) appChanged(key types.NamespacedName, before, after *argocd.App) {
	g.backlog.Observe(key, after, g.clock.Now())
	if after != nil && (before == nil || !before.SameFacts(after)) {
		g.enqueue(after)
	}
}

func (g *governor) namespaceChanged(namespace string) {
	for _, app := range g.apps.Values() {
		if app.Namespace == namespace {
			g.enqueue(app)
		}
	}
}

// enqueue passes over an Application at rest, which is nearly every one.
func (g *governor) enqueue(app *argocd.App) {
	p := g.policyOf(app)
	if app.Sync != nil || app.StaleRecord {
		g.deadlines.queue.Add(app.Key())
	}
	if len(p.Ignored) > 0 || g.outdated(app, &p) {
		g.annotations.queue.Add(app.Key())
	}
}
