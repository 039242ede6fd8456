package governor

import (
	"context"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/kube/scaling"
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
	part
	cache     *scaling.Cache
	deferrals *scaling.Deferrals
	loop      *loop[replicas.Target]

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

// newDeliverer prepares the loop that acts on workloads whose autoscaler has gone.
func newDeliverer(runtime *host.Runtime) *deliverer {
	d := &deliverer{part: newPart(runtime), cache: runtime.Scaling, lastLed: runtime.Clock.Now()}
	// These fail only on a size below 1.
	d.handovers, _ = lru.New[replicas.Target, handover](maxRemembered)
	d.changes, _ = lru.New[replicas.Target, change](maxRemembered)
	d.leases, _ = lru.New[replicas.Target, *deferral.Lease](maxRemembered)
	d.deferrals = scaling.NewDeferrals(d.client, d.cache, d.clock, d.enqueueIfOwed)
	d.loop = newLoop(d.log, "replicas", d.config.API.Concurrency, d.settle)
	d.cache.Listen(d.autoscalerChanged)
	return d
}

// readLastLed comes before the manager starts, since after that the lease may be our own.
func (d *deliverer) readLastLed() {
	ctx, cancel := context.WithTimeout(context.Background(), startupRead)
	defer cancel()
	if lastLed := scaling.LastLed(ctx, d.client, d.config.Install); !lastLed.IsZero() {
		d.lastLed = lastLed
	}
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

func (d *deliverer) enqueue(workload replicas.Target) { d.loop.queue.AddAfter(workload, swapGrace) }
