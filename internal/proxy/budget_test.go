package proxy

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/policy"
)

const lease = "/apis/coordination.k8s.io/v1/namespaces/a/leases/b"

// startSmall runs a sidecar with little memory, and a client that speaks HTTP/2 on one connection.
func startSmall(t *testing.T, memory int64, handler http.HandlerFunc) *running {
	options := optionsFor(t, newServer(t, handler), policy.Proxy{})
	options.Memory = memory
	r := start(t, options)
	r.transport.ForceAttemptHTTP2, r.transport.MaxConnsPerHost = true, 1
	return r
}

func TestWatchesPastTheBudgetAreToldToComeAgainAndOtherCallsPass(t *testing.T) {
	t.Parallel()
	r := startSmall(t, 6<<20, func(w http.ResponseWriter, r *http.Request) {
		for send(w, ""); r.URL.Path != lease && r.Context().Err() == nil; {
			send(w, strings.Repeat("x", bufferSize))
		}
	})
	r.transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 1 << 10}
	paused, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	watch := func(ctx context.Context) (code int, retryAfter string) {
		response, err := r.transport.RoundTrip(r.request(http.MethodGet, plainWatch, nil).WithContext(ctx)) //nolint:bodyclose // The context ends it.
		require.NoError(t, err)
		return response.StatusCode, response.Header.Get("Retry-After")
	}
	for range 60 {
		code, _ := watch(paused)
		require.Equal(t, http.StatusOK, code)
	}
	code, retryAfter := watch(paused)
	assert.Equal(t, http.StatusTooManyRequests, code)
	assert.Equal(t, "1", retryAfter)
	assert.Contains(t, r.logs.String(), "proxy.resources")
	assert.Equal(t, http.StatusOK, r.call(http.MethodPut, lease, "renewal").code)

	hangUp()
	require.Eventually(t, func() bool { code, _ := watch(t.Context()); return code == http.StatusOK }, time.Minute, time.Millisecond)
}

func TestLargeWritesTakeTurnsAndHoldUpNoSmallOne(t *testing.T) {
	t.Parallel()
	const writes, atOnce = 100, 4
	body := bytes.Repeat([]byte("0123456"), 256<<10/7)
	var arrived atomic.Int64
	answer := make(chan struct{})
	r := startSmall(t, 24<<20, func(w http.ResponseWriter, r *http.Request) {
		if got, _ := io.ReadAll(r.Body); r.URL.Path != lease {
			arrived.Add(1)
			<-answer
			_, _ = w.Write(got)
		}
	})
	var writers sync.WaitGroup
	for range writes {
		writers.Go(func() {
			got := r.call(http.MethodPut, "/api/v1/namespaces/a/secrets/b", string(body))
			assert.True(t, got.body == string(body), "status %d, %v", got.code, got.err) //nolint:testifylint // Too long to print.
		})
	}
	require.Eventually(t, func() bool { return arrived.Load() >= atOnce }, time.Minute, time.Millisecond)
	assert.Equal(t, http.StatusOK, r.call(http.MethodPut, lease, "renewal").code)
	assert.EqualValues(t, atOnce, arrived.Load())
	close(answer)
	writers.Wait()
}

func TestReadingAheadStopsWhereMemoryEnds(t *testing.T) {
	budget, content := newBudget(6*3*bufferSize), strings.Repeat("0123456", maxObject/7)
	for range 2 { // The second finds the memory given back.
		account, source := &account{budget: budget, taken: map[*pool]int64{}}, strings.NewReader(content)
		response := &http.Response{Body: io.NopCloser(source)}
		require.NoError(t, readAhead(response, maxObject, account))
		assert.Equal(t, 3*bufferSize, len(content)-source.Len())
		got, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		assert.Equal(t, content, string(got))
		require.NoError(t, response.Body.Close())
		account.close()
	}
}

func TestTheProbeTellsWhetherTheSidecarServes(t *testing.T) {
	t.Parallel()
	r := startBefore(t, policy.Proxy{}, hang)
	require.NoError(t, Probe(t.Context(), r.metrics.address()))
	require.ErrorContains(t, Probe(t.Context(), r.tunnel.address()), "405")
	require.ErrorContains(t, Probe(t.Context(), ":0"), "not a loopback address")
}
