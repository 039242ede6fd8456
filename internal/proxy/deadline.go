package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/syncgov/syncgov/internal/policy"
)

// never stands for a limit of zero.
const never = time.Duration(math.MaxInt64)

// timeoutError names a call without its query, which may hold anything.
type timeoutError struct {
	method, path string
	limit        time.Duration
}

func (e *timeoutError) Error() string {
	return fmt.Sprintf("%s %s made no progress for %s, its callTimeout", e.method, e.path, policy.FormatDuration(e.limit))
}

func isTimeout(err error) bool { return errors.As(err, new(*timeoutError)) }

// deadline ends a call that waits for the API server for too long at a stretch. Its clock stands
// still between reads of the answer, so a slow client is not taken for a stalled server.
type deadline struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	limit  time.Duration
	timer  *time.Timer
	lifted atomic.Bool
}

func newDeadline(request *http.Request, limit time.Duration, exceeded func(error)) *deadline {
	d := &deadline{limit: cmp.Or(limit, never)}
	d.ctx, d.cancel = context.WithCancelCause(request.Context())
	timeout := &timeoutError{request.Method, request.URL.EscapedPath(), limit}
	d.timer = time.AfterFunc(d.limit, func() {
		if d.ctx.Err() == nil && !d.lifted.Load() {
			exceeded(timeout)
			d.cancel(timeout)
		}
	})
	return d
}

func (d *deadline) roundTrip(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	request = request.WithContext(d.ctx)
	err := prepareBody(request, func() { d.timer.Reset(d.limit) })
	var response *http.Response
	if err == nil {
		response, err = transport.RoundTrip(request)
	}
	if d.timer.Stop(); err != nil {
		defer d.cancel(nil)
		return nil, d.explain(err)
	}
	response.Body = &boundedBody{response.Body, d}
	return response, nil
}

// lift lets the call be silent from now on.
func (d *deadline) lift() { d.lifted.Store(true) }

func (d *deadline) explain(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return cmp.Or(context.Cause(d.ctx), err)
}

type boundedBody struct {
	body io.ReadCloser
	*deadline
}

func (b *boundedBody) Read(buffer []byte) (int, error) {
	if !b.lifted.Load() {
		b.timer.Reset(b.limit)
	}
	n, err := b.body.Read(buffer)
	b.timer.Stop()
	return n, b.explain(err)
}

func (b *boundedBody) Close() error {
	defer b.cancel(nil)
	b.timer.Stop()
	return b.body.Close()
}
