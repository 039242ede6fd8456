package governor

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
)

// quietRaces is how many lost races in a row are ordinary, and not worth a log line.
const quietRaces = 5

var reconciles = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "syncgov_reconciles_total",
	Help: "Times that the governor looked at an object, by loop.",
}, []string{"loop"})

// loop is a controller whose queue takes keys before it runs, straight from the informers.
type loop[K comparable] struct {
	queue workqueue.TypedRateLimitingInterface[K]
	run   func(context.Context)
}

// newLoop takes a pass, which looks at one object and says how soon to look again. Zero means only on a change.
func newLoop[K comparable](log logr.Logger, name string, workers int, pass func(context.Context, K) (time.Duration, error)) *loop[K] {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[K](50*time.Millisecond, time.Minute))
	passes := reconciles.WithLabelValues(name)
	log = log.WithValues("loop", name).V(1) // Its starts and stops are no news. Errors have no level.
	options := controller.TypedOptions[K]{
		MaxConcurrentReconciles: workers,
		SkipNameValidation:      new(true), // A process may have several managers.
		NewQueue:                func(string, workqueue.TypedRateLimiter[K]) workqueue.TypedRateLimitingInterface[K] { return queue },
		LogConstructor: func(key *K) logr.Logger {
			if key == nil {
				return log
			}
			return log.WithValues("object", *key)
		},
		Reconciler: reconcile.TypedFunc[K](func(ctx context.Context, key K) (reconcile.Result, error) {
			passes.Inc()
			switch after, err := pass(ctx, key); {
			case err == nil || apierrors.IsNotFound(err) || ctx.Err() != nil:
				return reconcile.Result{RequeueAfter: after}, nil //nolint:nilerr // Nothing is left to try again.
			case apiclient.IsStale(err) && queue.NumRequeues(key) < quietRaces:
				return reconcile.Result{Requeue: true}, nil // Nothing else backs off without logging an error.
			default:
				return reconcile.Result{}, err
			}
		}),
	}
	return &loop[K]{queue: queue, run: func(ctx context.Context) {
		c, err := controller.NewTypedUnmanaged(name, options)
		if err == nil {
			err = c.Start(ctx)
		}
		if err != nil && ctx.Err() == nil {
			log.Error(err, "Cannot run the loop")
		}
	}}
}
