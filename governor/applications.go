package governor

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/kube/runnable"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/deadline"
)

// labelSkew lets all of one write to a namespace arrive, since each label comes through a watch of its own.
// Half of a change from one opt-out to another would read as none, and end a sync.
const labelSkew = time.Second

type governor struct {
	part
	apps      *informer.Informer[argocd.App]
	backlog   *deadline.Backlog
	history   deadline.History
	pulse     pulse
	restarter *restarter
	stuck     *stuckReporter

	// Annotations have a loop of their own, so that thousands of outdated ones delay no deadline.
	deadlines, annotations *loop[types.NamespacedName]
}

// newGovernor prepares the loops that act on Argo CD's Applications, which it watches through the given client.
func newGovernor(runtime *host.Runtime, watching *apiclient.Client) *governor {
	cfg := runtime.Config
	g := &governor{part: newPart(runtime), backlog: deadline.NewBacklog(cfg.Sync.TerminationGrace)}
	g.restarter = &restarter{part: g.part}
	g.apps = informer.New(watching, informer.Options[argocd.App]{
		Target:  apiclient.Target{Resource: apiclient.Applications, Labels: cfg.Governed().String()},
		Custom:  true,
		Decode:  argocd.Decode,
		Changed: g.appChanged,
	})
	g.deadlines = newLoop(g.log, "deadlines", cfg.API.Concurrency, g.enforceDeadline)
	g.annotations = newLoop(g.log, "annotations", 1, g.checkAnnotations)
	g.stuck = newStuckReporter(g)
	g.namespaces.Listen(g.namespaceChanged)
	return g
}

func (g *governor) run(ctx context.Context) {
	runnable.All(ctx, g.watchApps, g.deadlines.run, g.annotations.run, g.stuck.run)
}

// watchApps waits for the namespaces, so that no sync is ended in one that has opted out.
func (g *governor) watchApps(ctx context.Context) {
	if g.namespaces.WaitForSync(ctx) {
		g.apps.Run(ctx)
	}
}

func (g *governor) policyOf(app *argocd.App) policy.Sync {
	return g.config.Sync.Rules.Resolve(&app.Subject, g.config.Scope(g.namespaces.Labels(app.Namespace)))
}

func (g *governor) appChanged(key types.NamespacedName, before, after *argocd.App) {
	g.stuck.observe(key, before, after)
	g.history.Observe(key, before, after)
	g.notePulse(before, after)
	g.backlog.Observe(key, after, g.clock.Now())
	if after != nil && (before == nil || !before.SameFacts(after)) {
		g.enqueue(after, 0)
	}
}

func (g *governor) namespaceChanged(namespace string) {
	for _, app := range g.apps.Values() {
		if app.Namespace == namespace {
			g.enqueue(app, labelSkew)
		}
	}
}

// enqueue passes over an Application at rest, which is nearly every one.
func (g *governor) enqueue(app *argocd.App, delay time.Duration) {
	g.stuck.enqueue(app)
	p := g.policyOf(app)
	if app.Operation != nil || app.StaleRecord {
		g.deadlines.queue.AddAfter(app.Key(), delay)
	}
	if app.Subject.HasIgnored() || g.outdated(app, &p) {
		g.annotations.queue.Add(app.Key())
	}
}
