package webhook

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// outcome is how a request ended, as a metric label.
type outcome string

const (
	allowed   outcome = "allowed"
	patched   outcome = "patched"
	refused   outcome = "refused"
	malformed outcome = "malformed"
	shed      outcome = "shed"
	panicked  outcome = "panicked"
)

var (
	requests = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "syncgov_admission_requests_total",
		Help: "Admission requests, by path and result (allowed, patched, refused, malformed, shed, panicked).",
	}, []string{"path", "result"})
	durations = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "syncgov_admission_duration_seconds",
		Help:    "Time to read and answer an admission request, by path.",
		Buckets: []float64{.0001, .00025, .001, .005, .025, .1, .5, 3},
	}, []string{"path"})
)

// admitFunc answers one review. It answers from memory, but for the short reads of byNamedScaler and of a new sidecar's room.
type admitFunc func(*review) *response

// server is the HTTP side of every rule: limits, panics and metrics.
type server struct {
	log      logr.Logger
	draining <-chan struct{}
	// The budgets of memory.
	small, large *budget
}

func newServer(log logr.Logger, draining <-chan struct{}) *server {
	return &server{log: log, draining: draining, small: &budget{free: smallBytesInFlight}, large: &budget{free: largeBytesInFlight}}
}

func (s *server) handler(path string, admit admitFunc) http.Handler {
	duration, counters := durations.WithLabelValues(path), map[outcome]prometheus.Counter{}
	for _, each := range []outcome{allowed, patched, refused, malformed, shed, panicked} {
		counters[each] = requests.WithLabelValues(path, string(each))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		if isClosed(s.draining) {
			w.Header().Set("Connection", "close") // A kept connection would outlive our endpoint.
		}
		counters[s.serve(w, r, admit)].Inc()
		duration.Observe(time.Since(start).Seconds())
	})
}

// serve answers what it cannot read with an HTTP error, which the API server takes for a failed
// call, and so admits the write.
func (s *server) serve(w http.ResponseWriter, r *http.Request, admit admitFunc) outcome {
	if r.ContentLength > maxReviewBytes {
		http.Error(w, fmt.Sprintf("the request has %d bytes; the limit is %d", r.ContentLength, maxReviewBytes), http.StatusRequestEntityTooLarge)
		return malformed
	}
	sent := body{budget: s.small, connection: http.NewResponseController(w)}
	if r.ContentLength < 0 || r.ContentLength > maxSmallBytes {
		sent.budget = s.large
	}
	defer sent.release()

	content, err := sent.read(r)
	var rev *review
	if err == nil {
		rev, err = parseReview(content)
	}
	switch {
	case errors.Is(err, errNoMemory):
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return shed
	case errors.Is(err, errTooLarge):
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return malformed
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
		return malformed
	}

	answer, ended := s.admitSafely(rev, admit)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(answer.encode(rev.uid))
	return ended
}

// admitSafely admits the write untouched when a rule panics.
func (s *server) admitSafely(rev *review, admit admitFunc) (answer *response, ended outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			// Only the type is logged, since the value could quote a Secret.
			s.log.Error(fmt.Errorf("panic of type %T", cause), "A rule failed; the write is admitted", "stack", string(debug.Stack()))
			answer, ended = new(response), panicked
		}
	}()
	answer = admit(rev)
	return answer, answer.outcome()
}
