package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/semaphore"
	certutil "k8s.io/client-go/util/cert"
)

// The times that client-go uses, so that a dead connection is found as soon as without the sidecar.
const (
	dialTimeout = 30 * time.Second
	pingAfter   = 30 * time.Second
	pingTimeout = 15 * time.Second
	idleTimeout = 90 * time.Second
)

// A window bounds what is buffered for a call whose client reads slowly, and also how much of the
// answer comes in one round trip. Go's default is 4 MiB. A bound on the whole connection would let
// paused watches stop every other call.
const (
	wideWindow   = 256 << 10
	narrowWindow = 16 << 10
)

// maxHandshakes holds back a burst of calls that finds no connection yet, as each dials its own.
const maxHandshakes = 8

var dialer = net.Dialer{Timeout: dialTimeout, KeepAlive: pingAfter}

// upstream is the API server.
type upstream struct {
	url          *url.URL
	wide, narrow *http.Transport
	// Only HTTP/1.1 can switch protocols, as exec and port-forward do.
	upgrades *http.Transport
}

func newUpstream(address, caFile string) (*upstream, error) {
	if address == "" {
		return nil, errors.New("--upstream is not set, and this is not a pod; give the API server's URL")
	}
	target, err := url.Parse(address)
	if err != nil || target.Scheme != "https" || target.Host == "" || target.User != nil {
		return nil, errors.New("--upstream must be a URL such as https://HOST:PORT, without a user")
	}
	if _, err := certutil.NewPool(caFile); err != nil {
		return nil, fmt.Errorf("--upstream-ca: %w", err)
	}
	return &upstream{
		url:      target,
		wide:     newTransport(caFile, wideWindow, "h2", "http/1.1"),
		narrow:   newTransport(caFile, narrowWindow, "h2", "http/1.1"),
		upgrades: newTransport(caFile, 0, "http/1.1"),
	}, nil
}

func newTransport(caFile string, window int, protocols ...string) *http.Transport {
	handshakes := semaphore.NewWeighted(maxHandshakes)
	return &http.Transport{
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			if err := handshakes.Acquire(ctx, 1); err != nil {
				return nil, err
			}
			defer handshakes.Release(1)
			roots, err := certutil.NewPool(caFile) // Read anew, as the cluster's CA may have been rotated.
			if err != nil {
				return nil, err
			}
			verifying := tls.Dialer{NetDialer: &dialer, Config: &tls.Config{RootCAs: roots, NextProtos: protocols, MinVersion: tls.VersionTLS12}}
			return verifying.DialContext(ctx, network, address)
		},
		ForceAttemptHTTP2:   len(protocols) > 1,
		HTTP2:               &http.HTTP2Config{MaxReceiveBufferPerStream: window, SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
		DisableCompression:  true, // What the client asked to have compressed passes through as it is.
		MaxIdleConnsPerHost: 25,
		IdleConnTimeout:     idleTimeout,
	}
}

// transport gives a call the wide window while there is memory for it.
func (u *upstream) transport(request *http.Request, account *account) http.RoundTripper {
	switch {
	case isUpgrade(request):
		return u.upgrades
	case account.take(account.spare, wideWindow):
		return u.wide
	}
	return u.narrow
}

func isUpgrade(request *http.Request) bool { return request.Header.Get("Upgrade") != "" }
