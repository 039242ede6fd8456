package webhook

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// maxReviewBytes holds two objects of the 3 MiB that the API server accepts, and their envelope.
	maxReviewBytes = 7 << 20
	// freeBytes of a body need no budget, being less than its connection takes. Most reviews are smaller.
	freeBytes = 32 << 10
	// growth is how many times what has arrived a body may take next.
	growth = 4
	// Small requests share a budget of their own, so that a few large ones cannot hold them up.
	maxSmallBytes      = 256 << 10
	smallBytesInFlight = maxReviewBytes
	largeBytesInFlight = 2 * maxReviewBytes
	// readTimeout is how long a request may wait for memory or take to arrive. By then, the API
	// server has given up on it.
	readTimeout = 3 * time.Second
	// stallTimeout is how long a body may go without news while another waits for its memory.
	stallTimeout = 250 * time.Millisecond
	retryEvery   = 5 * time.Millisecond
)

var (
	errNoMemory = errors.New("too many requests at once")
	errTooLarge = errors.New("the request is over the limit of 7 MiB")
)

// budget is the memory for bodies. Anyone can declare a length, so a body takes its share only as it
// arrives, and loses it if it stalls while another waits.
type budget struct {
	mu   sync.Mutex
	free int
	// holders are in the order that they came. The first may overdraw, so that one can always finish.
	holders []*body
}

// body is one request's. Other requests read it, under the budget's lock, while it holds memory.
type body struct {
	budget     *budget
	connection *http.ResponseController
	held       int
	// awaited is since when the next part has been expected of the caller. It is zero while none is.
	awaited time.Time
}

// read returns the whole body. Call release when it is no longer needed, also after an error.
func (b *body) read(r *http.Request) ([]byte, error) {
	deadline, size := time.Now().Add(readTimeout), int(r.ContentLength)
	_ = b.connection.SetReadDeadline(deadline)
	if r.ContentLength < 0 {
		size = maxReviewBytes + 1
	}
	var content []byte
	for room := 1; len(content) < size; room = max(freeBytes, growth*room) {
		if room = min(room, size); room > freeBytes && !b.reserve(room, deadline) {
			return nil, errNoMemory
		}
		content = append(make([]byte, 0, room), content...)
		for len(content) < room {
			got, err := io.ReadFull(r.Body, content[len(content):min(room, len(content)+freeBytes)])
			content = content[:len(content)+got]
			ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
			b.progress(err == nil && len(content) < room)
			if ended && r.ContentLength < 0 {
				return content, nil
			} else if err != nil {
				return nil, err
			}
		}
	}
	if len(content) > maxReviewBytes {
		return nil, errTooLarge
	}
	return content, nil
}

// reserve raises what the body holds to size, and is false if that takes past the deadline.
func (b *body) reserve(size int, deadline time.Time) bool {
	for !b.tryReserve(size) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(retryEvery)
	}
	return true
}

func (b *body) tryReserve(size int) bool {
	pool, now := b.budget, time.Now()
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if size-b.held > pool.free && len(pool.holders) > 0 && pool.holders[0] != b {
		for _, other := range pool.holders {
			if !other.awaited.IsZero() && now.Sub(other.awaited) > stallTimeout {
				_ = other.connection.SetReadDeadline(now)
			}
		}
		return false
	}
	if b.held == 0 {
		pool.holders = append(pool.holders, b)
	}
	pool.free, b.held, b.awaited = pool.free-size+b.held, size, now
	return true
}

func (b *body) progress(moreAwaited bool) {
	if b.held == 0 {
		return
	}
	b.budget.mu.Lock()
	defer b.budget.mu.Unlock()
	if b.awaited = (time.Time{}); moreAwaited {
		b.awaited = time.Now()
	}
}

func (b *body) release() {
	if b.held == 0 {
		return
	}
	b.budget.mu.Lock()
	defer b.budget.mu.Unlock()
	b.budget.free += b.held
	b.budget.holders = slices.DeleteFunc(b.budget.holders, func(each *body) bool { return each == b })
}
