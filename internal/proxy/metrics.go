package proxy

import (
	"net/http"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// maxSeries bounds the pairs of verb and resource, which a client's paths could make endless.
const maxSeries = 2000

type series struct{ verb, resource string }

type counters struct{ calls, bytes, deadlines prometheus.Counter }

func (c *counters) addBytes(n int) { c.bytes.Add(float64(n)) }

// meter keeps the sidecar's metrics.
type meter struct {
	registry                *prometheus.Registry
	calls, bytes, deadlines *prometheus.CounterVec

	mu    sync.Mutex
	known map[series]*counters
}

func newMeter() *meter {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"verb", "resource"})
	}
	return &meter{
		registry:  registry,
		calls:     counter("syncgov_proxy_calls_total", "Calls that were passed on. The verb connect counts tunnels."),
		bytes:     counter("syncgov_proxy_response_bytes_total", "Bytes of the answers, as the API server sent them."),
		deadlines: counter("syncgov_proxy_deadlines_exceeded_total", "Calls that were ended for making no progress."),
		known:     map[series]*counters{},
	}
}

// countersFor starts all three at zero, so that increase() sees the first deadline.
func (m *meter) countersFor(verb, resource string) *counters {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := series{strings.ToValidUTF8(verb, "?"), strings.ToValidUTF8(resource, "?")}
	if m.known[key] == nil && len(m.known) >= maxSeries {
		key = series{"other", "other"}
	}
	if m.known[key] == nil {
		m.known[key] = &counters{
			calls:     m.calls.WithLabelValues(key.verb, key.resource),
			bytes:     m.bytes.WithLabelValues(key.verb, key.resource),
			deadlines: m.deadlines.WithLabelValues(key.verb, key.resource),
		}
	}
	return m.known[key]
}

func (m *meter) handler() http.Handler {
	mux := http.NewServeMux()
	// A gzip writer would add a megabyte to the process.
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true}))
	// It does not ask the API server: a restart of the sidecar would not bring that back.
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	return mux
}
