package scaling

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// Deferred is what the watch shows of a workload with a deferred count.
type Deferred struct {
	*deferral.Record
	// Now is the workload's generation, and Since is when the watch first showed it.
	Now   int64
	Since time.Time
}

// Deferrals follows the metadata of the workloads that have a deferred count, by their label.
type Deferrals struct {
	client  *apiclient.Client
	cache   *Cache
	clock   clock.PassiveClock
	changed func(replicas.Target)

	mu      sync.Mutex
	entries map[replicas.Target]Deferred
}

// NewDeferrals returns a view that Run fills. changed hears of each new record, and must not wait.
func NewDeferrals(client *apiclient.Client, cache *Cache, clock clock.PassiveClock, changed func(replicas.Target)) *Deferrals {
	return &Deferrals{client: client, cache: cache, clock: clock, changed: changed, entries: map[replicas.Target]Deferred{}}
}

// Get returns what is known of a workload. Its Record is nil if it has none, and must not be changed.
func (d *Deferrals) Get(workload replicas.Target) Deferred {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.entries[workload]
}

// Run keeps one watch on each kind of workload, in the version that its CRD now prefers, until ctx ends.
func (d *Deferrals) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	watching := map[schema.GroupVersionResource]context.CancelFunc{}
	for ctx.Err() == nil {
		outdated := watching
		watching = map[schema.GroupVersionResource]context.CancelFunc{}
		for _, kind := range d.cache.Kinds.Preferred() {
			stop, runs := outdated[kind.Resource]
			if !runs {
				var whilePreferred context.Context
				whilePreferred, stop = context.WithCancel(ctx) //nolint:gosec // It is kept in watching, and ends with ctx.
				running.Go(func() { d.watch(kind).Run(whilePreferred) })
			}
			watching[kind.Resource] = stop
			delete(outdated, kind.Resource)
		}
		for _, stop := range outdated {
			stop()
		}
		select {
		case <-d.cache.kindsChanged:
		case <-ctx.Done():
		}
	}
}

func (d *Deferrals) watch(kind replicas.Workload) *informer.Informer[Deferred] {
	resource := apiclient.Resource(kind.Resource)
	return informer.New(d.client, informer.Options[Deferred]{
		Target: apiclient.Target{Resource: resource, Labels: policy.LabelDeferred, MetadataOnly: true},
		Custom: resource == apiclient.Rollouts,
		Decode: func(o *object.Object) *Deferred {
			if record := deferral.Of(o); record != nil {
				return &Deferred{Record: record, Now: o.Generation, Since: d.clock.Now()}
			}
			return nil
		},
		Changed: func(key types.NamespacedName, _, after *Deferred) {
			workload := replicas.Target{GroupKind: kind.Kind, Namespace: key.Namespace, Name: key.Name}
			if d.set(workload, after) {
				d.changed(workload)
			}
		},
	})
}

// set is true for a new record. Most events are of a workload's status, and change nothing here.
func (d *Deferrals) set(workload replicas.Target, next *Deferred) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if next == nil {
		delete(d.entries, workload)
		return false
	}
	known := d.entries[workload]
	isNew := known.Record == nil || *known.Record != *next.Record
	if isNew || known.Now != next.Now {
		d.entries[workload] = *next
	}
	return isNew
}
