// Package host holds what the webhook, the governor and the certificates share on one manager. So
// each works alone, and together they read the configuration once and watch everything once.
package host

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/events"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/kube/namespaces"
	"github.com/syncgov/syncgov/internal/kube/runnable"
	"github.com/syncgov/syncgov/internal/kube/scaling"
	"github.com/syncgov/syncgov/internal/policy"
)

// Runtime is that of one manager.
type Runtime struct {
	Config *config.Config
	Log    logr.Logger
	Clock  clock.PassiveClock
	// Recorder is for what the cluster has stored. Anyone can send a review, so the webhook has its own.
	Recorder   *events.Recorder
	Namespaces *namespaces.Informer
	// Scaling is nil while no replica count is kept.
	Scaling *scaling.Cache
	// Caches are those two.
	Caches informer.Group

	client  *apiclient.Client
	started sync.Once
}

// New returns a runtime with empty caches, which Run fills.
func New(cfg *config.Config, client *apiclient.Client, log logr.Logger, clock clock.PassiveClock) *Runtime {
	r := &Runtime{
		Config: cfg, Log: log, Clock: clock, client: client,
		Recorder:   events.New(client, log.WithName("governor"), clock),
		Namespaces: namespaces.New(client, policy.LabelMode, policy.LabelDeadlines, policy.LabelReplicas, policy.LabelStorms, policy.LabelAKS),
	}
	r.Caches = informer.Group{r.Namespaces}
	if cfg.Replicas.Enabled && cfg.Mode != policy.Off {
		r.Scaling = scaling.New(client, cfg, log.WithName("scaling"))
		r.Caches = append(r.Caches, r.Scaling)
	}
	return r
}

// NewClient returns a client with a call budget of its own, so that no part can delay another.
func (r *Runtime) NewClient() *apiclient.Client { return r.client.WithBounds(r.Config.API) }

// Run fills the caches and writes the Events, until ctx ends.
func (r *Runtime) Run(ctx context.Context) { runnable.All(ctx, r.Caches.Run, r.Recorder.Run) }

// Start has a manager run the runtime on every replica. A part that needs no cache leaves that to the others.
func (r *Runtime) Start(mgr manager.Manager) (err error) {
	r.started.Do(func() { err = mgr.Add(runnable.Everywhere(r.Run)) })
	return err
}

type key struct {
	manager manager.Manager
	file    string
}

// runtimes has an entry for each manager until it stops, since a manager can carry no value.
var runtimes sync.Map

// Of returns the runtime of a manager and a configuration file, and makes it on first use.
func Of(mgr manager.Manager, file []byte) (*Runtime, error) {
	id := key{mgr, string(file)}
	if known, found := runtimes.Load(id); found {
		return known.(*Runtime), nil
	}
	cfg, err := config.Parse(file)
	if err != nil {
		return nil, err
	}
	client, err := apiclient.New(mgr.GetConfig(), cfg.API)
	if err != nil {
		return nil, err
	}
	r := New(cfg, client, mgr.GetLogger(), clock.RealClock{})
	runtimes.Store(id, r)
	return r, mgr.Add(runnable.Everywhere(func(ctx context.Context) {
		<-ctx.Done()
		runtimes.Delete(id)
	}))
}
