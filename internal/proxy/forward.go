package proxy

import (
	"log/slog"
	"net/http"
	"net/http/httputil"
	"sync"

	"github.com/syncgov/syncgov/internal/policy"
)

// forwarder passes calls on to the pod's own cluster.
type forwarder struct {
	upstream *upstream
	settings policy.Proxy
	budget   *budget
	meter    *meter
	log      *slog.Logger
}

// forwarding is one call on its way.
type forwarding struct {
	*forwarder
	call     call
	counters *counters
	account  *account
	// refusal is set for a call that there is no memory for.
	refusal error
}

func (f *forwarder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	one := &forwarding{forwarder: f, call: classify(r)}
	one.counters = f.meter.countersFor(one.call.Verb, one.call.resource())
	one.account, one.refusal = f.budget.admit(r, one.call.endless)
	defer one.account.close()
	(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			// This also undoes ReverseProxy's tidying of the query, which could drop the selector of a delete.
			r.Out.URL.RawQuery = one.call.query(r.In, f.settings.Selectors)
			r.SetURL(f.upstream.url)
		},
		Transport:  one,
		BufferPool: &copyBuffers,
		ErrorLog:   slog.NewLogLogger(f.log.Handler(), slog.LevelDebug),
	}).ServeHTTP(w, r)
}

// RoundTrip makes the call. Its own failures become answers, so that the client can show their cause.
func (f *forwarding) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := f.send(request)
	if err == nil || request.Context().Err() != nil {
		return response, err
	}
	status := failure(request, f.call, err)
	if !isTimeout(err) { // That is logged where it happens, which may be amid the body.
		f.log.Warn(status.Message)
	}
	return answer(request, status), nil
}

func (f *forwarding) send(request *http.Request) (*http.Response, error) {
	if f.refusal != nil {
		return nil, f.refusal
	}
	if cost := uploadCost(request); cost > smallUpload && !f.call.endless {
		if err := f.account.await(request.Context(), f.account.uploads, cost); err != nil {
			return nil, err
		}
	}
	f.counters.calls.Inc()
	transport := f.upstream.transport(request, f.account)
	if f.call.endless && !f.call.isWatch {
		response, err := transport.RoundTrip(request)
		if err == nil && response.StatusCode != http.StatusSwitchingProtocols {
			response.Body = &countedBody{response.Body, f.counters.addBytes}
		}
		return response, err
	}
	return f.sendTimed(transport, request)
}

// sendTimed times a whole call, and a watch up to where it may fall silent.
func (f *forwarding) sendTimed(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	deadline := newDeadline(request, f.settings.CallTimeout, func(err error) {
		f.counters.deadlines.Inc()
		f.log.Warn("Ended a call: " + err.Error())
	})
	response, err := deadline.roundTrip(transport, request)
	if err != nil {
		return nil, err
	}
	response.Body = &countedBody{response.Body, f.counters.addBytes}
	if !f.call.isWatch || response.StatusCode != http.StatusOK {
		return response, readAhead(response, f.call.aheadLimit(), f.account)
	}
	if f.call.streamsList {
		followInitialEvents(response, deadline.lift)
	} else {
		deadline.lift()
	}
	response.Body = watchBody{response.Body}
	return response, nil
}

// bufferPool lends buffers of one size.
type bufferPool struct{ pool sync.Pool }

// bufferSize is paid for each open watch, and twice for each tunnel. It is one frame of HTTP/2.
const bufferSize = 16 << 10

var copyBuffers = bufferPool{sync.Pool{New: func() any { return new([bufferSize]byte) }}}

func (p *bufferPool) Get() []byte       { return p.pool.Get().(*[bufferSize]byte)[:] }
func (p *bufferPool) Put(buffer []byte) { p.pool.Put((*[bufferSize]byte)(buffer)) }
