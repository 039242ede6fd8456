package proxy

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/syncgov/syncgov/internal/policy"
)

// bookmarkWait is a little more than the minute between the bookmarks of a quiet watch.
const bookmarkWait = 75 * time.Second

// tunnel is an HTTP CONNECT proxy that closes a connection on which nothing moves. TLS runs from the
// client to the remote cluster, so it sees no call and no credential.
type tunnel struct {
	// callTimeout applies while the server owes an answer, and quietTimeout after that. A body that
	// has stalled looks just like a watch with nothing to report, until a bookmark is overdue.
	callTimeout, quietTimeout time.Duration
	meter                     *meter
	log                       *slog.Logger
}

func newTunnel(callTimeout time.Duration, meter *meter, log *slog.Logger) *tunnel {
	callTimeout = cmp.Or(callTimeout, never)
	return &tunnel{callTimeout, max(callTimeout, bookmarkWait), meter, log}
}

func (t *tunnel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		http.Error(w, "syncgov-proxy takes only CONNECT here; the cluster's URL must start with https://", http.StatusMethodNotAllowed)
		return
	}
	counters := t.meter.countersFor("connect", "")
	counters.calls.Inc()
	dialing, cancel := context.WithTimeout(r.Context(), t.callTimeout)
	defer cancel()
	server, dialErr := dialer.DialContext(dialing, "tcp", r.Host)
	if dialErr == nil {
		defer server.Close()
	}
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if dialErr != nil { // Go's clients show the status line, and nothing else.
		t.log.Warn("Cannot open a tunnel", "error", dialErr)
		_, _ = fmt.Fprintf(client, "HTTP/1.1 502 syncgov-proxy: %v\r\nContent-Length: 0\r\n\r\n", dialErr)
		return
	}
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}

	closeBoth := func() { _, _ = client.Close(), server.Close() }
	watchdog := t.newWatchdog(r.Host, counters, closeBoth)
	defer watchdog.timer.Stop()
	var directions sync.WaitGroup
	directions.Go(func() { relay(server, buffered, watchdog.fromClient); closeBoth() })
	directions.Go(func() { relay(client, server, watchdog.fromServer); closeBoth() })
	directions.Wait()
}

// relay shows each chunk to see before it passes it on, so that no answer is seen before its request.
func relay(to io.Writer, from io.Reader, see func([]byte)) {
	buffer := copyBuffers.Get()
	defer copyBuffers.Put(buffer)
	for {
		n, readErr := from.Read(buffer)
		see(buffer[:n])
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

// watchdog times one connection.
type watchdog struct {
	*tunnel
	counters *counters
	timer    *time.Timer

	mu       sync.Mutex
	exchange exchange
}

func (t *tunnel) newWatchdog(host string, counters *counters, end func()) *watchdog {
	w := &watchdog{tunnel: t, counters: counters}
	w.timer = time.AfterFunc(t.quietTimeout, func() {
		defer end()
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.exchange.answerDue { // Otherwise the connection was most likely idle.
			counters.deadlines.Inc()
			t.log.Warn(fmt.Sprintf("Closed a tunnel: a call to %s made no progress for %s, its callTimeout", host, policy.FormatDuration(t.callTimeout)))
		}
	})
	return w
}

func (w *watchdog) fromClient(chunk []byte) { w.see(w.exchange.fromClient, chunk) }

func (w *watchdog) fromServer(chunk []byte) {
	w.counters.addBytes(len(chunk))
	w.see(w.exchange.fromServer, chunk)
}

func (w *watchdog) see(follow func([]byte) (progress bool), chunk []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch progress := follow(chunk); {
	case progress && w.exchange.answerDue:
		w.timer.Reset(w.callTimeout)
	case progress:
		w.timer.Reset(w.quietTimeout)
	}
}
