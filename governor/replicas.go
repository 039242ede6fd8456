package governor

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/events"
	"github.com/syncgov/syncgov/internal/kube/namespaces"
	"github.com/syncgov/syncgov/internal/kube/runnable"
	"github.com/syncgov/syncgov/internal/kube/scaling"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

const (
	// swapGrace lets the successor of an autoscaler arrive.
	swapGrace = 2 * time.Second
	// maxRemembered bounds each of the things that are known of workloads.
	maxRemembered = 16384
	// startupRead bounds the one call that is made before the manager starts.
	startupRead = 3 * time.Second
)

// deliverer sets the counts that the webhook has held back, and hands a count back to its deploy
// tool when the autoscaler goes.
type deliverer struct {
	config     *config.Config
	client     *apiclient.Client
	clock      clock.PassiveClock
	recorder   *events.Recorder
	namespaces namespaces.Informer
	cache      *scaling.Cache
	deferrals  *scaling.Deferrals
	loop       *loop

	// handovers and changes fill on every replica, so that a new leader knows of those that had none.
	handovers *lru.Cache[replicas.Target, handover]
	changes   *lru.Cache[replicas.Target, change]
	// leases are the counts that an earlier release has deferred.
	leases *lru.Cache[replicas.Target, *deferral.Lease]
	// lastLed is when a syncgov was last at work before this process. A change that this process
	// has not seen was either dealt with by then, or came later.
	lastLed time.Time
	leading atomic.Bool
}

// handover is a workload whose managedFields may still give its count to an autoscaler that is gone, or to us.
type handover struct {
	// gone names the autoscaler, until an Event has told of it.
	gone  string
	at    time.Time
	tries int
}

// change is when the autoscalers of a workload last changed, and when one that could hold it at 0 did.
type change struct{ at, couldZeroUntil time.Time }

// setupReplicas adds the loop that acts on workloads whose autoscaler has gone.
func setupReplicas(mgr manager.Manager, cfg *config.Config) error {
	client, err := apiclient.New(mgr.GetConfig(), cfg.API)
	if err != nil {
		return err
	}
	cache, err := scaling.On(mgr, cfg)
	if err != nil {
		return err
	}
	d := newDeliverer(cfg, client, cache, mgr.GetLogger().WithName("governor"), clock.RealClock{})

	// Once the manager runs, the lease may be our own.
	ctx, cancel := context.WithTimeout(context.Background(), startupRead)
	defer cancel()
	if lastLed := scaling.LastLed(ctx, client, cfg.Install); !lastLed.IsZero() {
		d.lastLed = lastLed
	}
	return mgr.Add(runnable.OnLeader(d.recorder.Run, d.namespaces.Run, d.deferrals.Run, d.readLeases, d.run))
}

func newDeliverer(cfg *config.Config, client *apiclient.Client, cache *scaling.Cache, log logr.Logger, clock clock.PassiveClock) *deliverer {
	d := &deliverer{
		config: cfg, client: client, clock: clock, cache: cache, lastLed: clock.Now(),
		recorder:   events.New(client, log, clock),
		namespaces: namespaces.New(client, nil, policy.LabelMode, policy.LabelReplicas, policy.LabelAKS),
	}
	// These fail only on a size below 1.
	d.handovers, _ = lru.New[replicas.Target, handover](maxRemembered)
	d.changes, _ = lru.New[replicas.Target, change](maxRemembered)
	d.leases, _ = lru.New[replicas.Target, *deferral.Lease](maxRemembered)
	d.deferrals = scaling.NewDeferrals(client, cache, clock, d.enqueueIfOwed)
	d.loop = newLoop(log, "replicas", cfg.API.Concurrency, func(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
		kind, name, _ := strings.Cut(key.Name, "/")
		return d.settle(ctx, replicas.Target{GroupKind: schema.ParseGroupKind(kind), Namespace: key.Namespace, Name: name})
	})
	cache.Listen(d.autoscalerChanged)
	return d
}

// run waits for the caches, since an empty one would say that every autoscaler is gone.
func (d *deliverer) run(ctx context.Context) {
	if d.namespaces.WaitForSync(ctx) && d.cache.WaitForSync(ctx) {
		d.leading.Store(true)
		for _, workload := range d.handovers.Keys() {
			if past, _ := d.handovers.Peek(workload); d.clock.Since(past.at) < deferral.Window {
				d.enqueue(workload)
			} else {
				d.handovers.Remove(workload)
			}
		}
	}
	d.loop.run(ctx)
}

func (d *deliverer) autoscalerChanged(workload replicas.Target, before *replicas.Autoscaler, gone bool) {
	if before != nil || d.cache.HasSynced() { // The first list shows no change.
		latest, _ := d.changes.Peek(workload)
		if latest.at = d.clock.Now(); before != nil && (replicas.Write{Wanted: 1, Owner: before}).Keep() {
			latest.couldZeroUntil = latest.at
		}
		d.changes.Add(workload, latest)
	}
	if gone {
		d.handovers.Add(workload, handover{gone: before.String(), at: d.clock.Now()})
	}
	if gone && d.leading.Load() {
		d.enqueue(workload)
	} else {
		d.enqueueIfOwed(workload)
	}
}

// enqueueIfOwed may be called before the loop runs. Only the leader knows of any deferred count.
func (d *deliverer) enqueueIfOwed(workload replicas.Target) {
	if d.mayBeDue(workload) {
		d.enqueue(workload)
	}
}

func (d *deliverer) enqueue(workload replicas.Target) {
	kind := workload.GroupKind
	d.loop.queue.AddAfter(types.NamespacedName{Namespace: workload.Namespace, Name: kind.String() + "/" + workload.Name}, swapGrace)
}
