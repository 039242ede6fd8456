package proxy

import (
	"context"
	"errors"
	"net/http"

	"golang.org/x/sync/semaphore"
)

// DefaultMemory is what the heap may take where GOMEMLIMIT does not say. It suits a limit of 256 MiB.
const DefaultMemory = 200 << 20

// What one call can hold while its client does not read: its buffers, the stacks of its goroutines,
// and narrowWindow. The benchmark's floods check them.
const (
	streamCost = 64 << 10
	// callCost adds a body of smallUpload.
	callCost = streamCost + smallUpload
	// connectionCost is added for HTTP/1.1, on which each call has a TLS connection of its own.
	connectionCost = 48 << 10
)

var errFull = errors.New("syncgov-proxy has as many calls open as its memory limit allows; raise it with the chart's proxy.resources")

// budget shares out the sidecar's memory, so that no client can make it pass its limit.
type budget struct {
	// open pays for each call. One that it cannot pay for is told to come again.
	open *pool
	// spare pays for what a call can do without: a wide window, and reading ahead.
	spare *pool
	// uploads pays for the bodies of large writes, which wait for it.
	uploads *pool
}

func newBudget(memory int64) *budget {
	return &budget{open: newPool(memory * 2 / 3), spare: newPool(memory / 6), uploads: newPool(memory / 12)}
}

type pool struct {
	*semaphore.Weighted
	size int64
}

func newPool(size int64) *pool { return &pool{semaphore.NewWeighted(size), size} }

// account is what one call has taken. It belongs to the goroutine that serves the call.
type account struct {
	*budget
	// endless calls leave a part of each pool to the others, so that watches never keep a Lease from being renewed.
	endless bool
	taken   map[*pool]int64
}

// admit opens an account, which the caller must close, or gives errFull.
func (b *budget) admit(request *http.Request, endless bool) (*account, error) {
	a, cost := &account{b, endless, map[*pool]int64{}}, int64(callCost)
	if endless {
		cost = streamCost
	}
	if request.ProtoMajor == 1 && request.TLS != nil {
		cost += connectionCost
	}
	if !a.take(b.open, cost) {
		return a, errFull
	}
	return a, nil
}

// limitTunnels makes each tunnel pay as a watch does.
func (b *budget) limitTunnels(tunnel http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		account, err := b.admit(r, true)
		defer account.close()
		if err != nil {
			http.Error(w, err.Error(), http.StatusTooManyRequests)
			return
		}
		tunnel.ServeHTTP(w, r)
	})
}

// take never waits.
func (a *account) take(from *pool, size int64) bool {
	var left int64
	if a.endless {
		left = min(from.size/2, a.open.size/16)
	}
	if !from.TryAcquire(size + left) {
		return false
	}
	from.Release(left)
	a.taken[from] += size
	return true
}

// await takes the whole pool for what is larger.
func (a *account) await(ctx context.Context, from *pool, size int64) error {
	size = min(size, from.size)
	if err := from.Acquire(ctx, size); err != nil {
		return err
	}
	a.taken[from] += size
	return nil
}

func (a *account) close() {
	for from, size := range a.taken {
		from.Release(size)
	}
}
