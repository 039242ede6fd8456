package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/syncgov/syncgov/test/manifests"
)

// flood is many calls at once, whose client reads nothing until the sidecar has taken in all it will.
type flood struct {
	name         string
	calls        int
	method, path string
	upload       int
}

const (
	floodObject = 1 << 20
	oneObject   = "/api/v1/namespaces/flood/configmaps/large"
	oneWatch    = "/api/v1/namespaces/flood/configmaps?watch=true"
)

var floods = []flood{
	{name: "GETs of 1 MiB", calls: 400, method: http.MethodGet, path: oneObject},
	{name: "PUTs of 1 MiB", calls: 400, method: http.MethodPut, path: oneObject, upload: floodObject},
	{name: "busy watches", calls: 500, method: http.MethodGet, path: oneWatch},
	{name: "busy watches", calls: 3000, method: http.MethodGet, path: oneWatch},
}

// measureFloods puts a mock behind the sidecar, as a real API server would be the one to give way.
func (b *sidecarBench) measureFloods() {
	for _, each := range floods {
		front, chunk, sent := b.NewProxy(), make([]byte, 16<<10), new(atomic.Int64)
		front.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			_, _ = io.Copy(io.Discard, r.Body)
			for size := 0; r.Context().Err() == nil && (size < floodObject || r.URL.Query().Has("watch")); size += len(chunk) {
				_, _ = w.Write(chunk)
				sent.Add(1)
			}
			return true
		})
		pod := b.RunPod(manifests.Client{Name: b.Unique("client"), Account: "controller", Labels: withSidecar}.String(), front)
		refused := each.run(b, pod.Config("main"), sent)
		peak := mebibytes(pod.Sidecar.PID(), peakResident)
		b.results.add(fmt.Sprintf("Peak memory of the sidecar, %d %s at once, client paused", each.calls, each.name),
			fmt.Sprintf("%.0f MiB, %d refused", peak, refused), "256 MiB, its limit", fmt.Sprintf("%.2f×", peak/256))
		pod.Delete()
	}
}

func (f *flood) run(b *sidecarBench, config *rest.Config, sent *atomic.Int64) (refused int64) {
	tlsConfig, err := rest.TLSConfigFor(config)
	require.NoError(b.t, err)
	// A small window keeps the answers out of this process.
	transport := &http.Transport{TLSClientConfig: tlsConfig, ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 64 << 10}}
	ctx, hangUp := context.WithCancel(b.t.Context())
	defer hangUp()
	body, resume := make([]byte, f.upload), make(chan struct{})
	var clients sync.WaitGroup
	var tooMany atomic.Int64
	for range f.calls {
		clients.Go(func() {
			request, _ := http.NewRequestWithContext(ctx, f.method, config.Host+f.path, bytes.NewReader(body))
			response, err := transport.RoundTrip(request)
			if !assert.NoError(b.t, err) { //nolint:testifylint // Off the main goroutine.
				return
			}
			defer response.Body.Close()
			<-resume
			if response.StatusCode == http.StatusTooManyRequests {
				tooMany.Add(1)
			} else if !strings.Contains(f.path, "watch") {
				size, _ := io.Copy(io.Discard, response.Body)
				assert.EqualValues(b.t, floodObject, size)
			}
		})
	}
	for before := int64(-1); sent.Load() != before || before == 0; time.Sleep(2 * time.Second) {
		before = sent.Load()
	}
	close(resume)
	clients.Wait()
	return tooMany.Load()
}
