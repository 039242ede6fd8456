// Package events counts, logs and records notices as Kubernetes Events.
package events

import (
	"context"
	"crypto/sha256"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

const (
	// remembered is how many notices are known to have been sent.
	remembered = 16384
	// maxRefBytes is more than the API server lets the names of an object take, and maxLogged bounds a log line.
	maxRefBytes = 1024
	maxLogged   = 4096
	// renewAfter is well within the hour for which the API server keeps an Event by default.
	renewAfter = 10 * time.Minute
)

var (
	actions = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "syncgov_actions_total",
		Help: "What syncgov did, or in audit mode would have done, by reason.",
	}, []string{"reason", "mode"})
	droppedEvents = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "syncgov_events_dropped_total",
		Help: "Events that could not be written. They are still in the log, up to ten a second.",
	})
)

// identity is the same for the same notice on every replica, and after a restart.
type identity [8]byte

func identify(n *report.Notice) identity {
	parts := []string{n.Object.Kind, n.Object.Namespace, n.Object.Name, string(n.Object.UID), string(n.Reason), string(n.Mode), n.Occasion}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return identity(sum[:len(identity{})])
}

// entry is a notice on its way to the API server.
type entry struct {
	report.Notice
	id identity
	// renews is true if an Event that exists already is to start its life again.
	renews bool
}

// Recorder counts, logs and records notices. None of its methods waits for the API server.
type Recorder struct {
	client *apiclient.Client
	log    logr.Logger
	clock  clock.PassiveClock
	queue  *queue
	// droppedLogs bounds the log lines of the Events that find no room.
	droppedLogs *rate.Limiter

	mu   sync.Mutex
	sent *simplelru.LRU[identity, time.Time]
}

// New returns a recorder, whose Events Run writes.
func New(client *apiclient.Client, log logr.Logger, clock clock.PassiveClock) *Recorder {
	for _, reason := range report.Reasons { // A counter that starts at 1 hides its first step from increase().
		actions.WithLabelValues(string(reason), string(policy.Enforce))
		actions.WithLabelValues(string(reason), string(policy.Audit))
	}
	sent, _ := simplelru.NewLRU[identity, time.Time](remembered, nil) // Fails only on a size below 1.
	return &Recorder{
		client:      client,
		log:         log,
		clock:       clock,
		queue:       newQueue(),
		droppedLogs: rate.NewLimiter(10, 1000),
		sent:        sent,
	}
}

// Action reports something that happens anew each time. It is always counted, and its one Event
// is renewed for as long as it goes on.
func (r *Recorder) Action(n report.Notice) {
	actions.WithLabelValues(string(n.Reason), string(n.Mode)).Inc()
	if r.isNew(&n, renewAfter) {
		r.send(entry{Notice: n, renews: true})
	}
}

// State reports something that the caller may come across again. It is counted and sent once.
func (r *Recorder) State(n report.Notice) {
	if r.isNew(&n, policy.MaxDuration) {
		actions.WithLabelValues(string(n.Reason), string(n.Mode)).Inc()
		r.send(entry{Notice: n})
	}
}

func (r *Recorder) isNew(n *report.Notice, after time.Duration) bool {
	id, now := identify(n), r.clock.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if last, ok := r.sent.Get(id); ok && now.Sub(last) < after {
		return false
	}
	r.sent.Add(id, now)
	return true
}

// send keeps a bounded copy, since the notice may come of a review that anyone has made up.
func (r *Recorder) send(n entry) {
	about := n.Object
	if len(about.APIVersion)+len(about.Kind)+len(about.Namespace)+len(about.Name)+len(about.UID) > maxRefBytes {
		droppedEvents.Inc()
		return
	}
	n.id = identify(&n.Notice)
	n.Notice = report.Notice{Object: about.Clone(), Reason: n.Reason, Mode: n.Mode, Message: strings.Clone(report.Sanitize(n.Message, maxLogged))}
	if !r.queue.push(&n) {
		if droppedEvents.Inc(); !r.droppedLogs.Allow() {
			return
		}
	}
	r.log.Info(n.Message, "reason", n.Reason, "mode", n.Mode, "kind", about.Kind, "namespace", about.Namespace, "name", about.Name)
}

// Run writes Events, one at a time and at the rate of its client, until ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	for {
		select {
		case namespace := <-r.queue.turns:
			n := r.queue.pop(namespace)
			if err := r.write(ctx, n); err != nil && ctx.Err() == nil {
				droppedEvents.Inc()
				r.log.Error(err, "Cannot write an Event", "reason", n.Reason, "namespace", n.Object.Namespace, "name", n.Object.Name)
			}
		case <-ctx.Done():
			return
		}
	}
}
