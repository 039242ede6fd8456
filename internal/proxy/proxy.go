// Package proxy is the sidecar: it bounds a client's calls to the API server, and narrows its
// watches. It has no credential of its own, and passes the client's on.
package proxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/syncgov/syncgov/internal/policy"
)

// drainTime is how long calls may finish after the signal. The kubelet sends it once the clients have ended.
const drainTime = 5 * time.Second

// maxStreams is high, as client-go opens further connections past it, and each costs more than a stream.
const maxStreams = 1000

// Options are the flags of `syncgov proxy`. An empty address turns that listener off.
type Options struct {
	Listen, Tunnel, Metrics string
	// Upstream is the API server's URL, and UpstreamCA the file that verifies it.
	Upstream, UpstreamCA string
	// StateDir holds the key, and the ca.crt that clients trust.
	StateDir string
	// Links are files that clients must find in StateDir too, under their base names.
	Links []string
	// Memory is what the heap may take, in bytes. Zero means DefaultMemory.
	Memory int64
	policy.Proxy
	Log *slog.Logger
}

// Proxy has its ports open and its files written.
type Proxy struct {
	api, tunnel, metrics *endpoint
	log                  *slog.Logger
}

type endpoint struct {
	listener net.Listener
	server   *http.Server
}

// Listen does all that can fail. The metrics port opens last, so an answer there means ready.
func Listen(ctx context.Context, options Options) (_ *Proxy, err error) {
	if options.Listen == "" && options.Tunnel == "" {
		return nil, errors.New("there is nothing to serve; give --listen or --tunnel")
	}
	if err := errors.Join(onLoopback("--listen", options.Listen), onLoopback("--tunnel", options.Tunnel)); err != nil {
		return nil, err
	}
	p, meter, budget := &Proxy{log: options.Log}, newMeter(), newBudget(cmp.Or(options.Memory, DefaultMemory))
	defer func() {
		if err != nil {
			for _, each := range p.endpoints() {
				_ = each.listener.Close()
			}
		}
	}()
	if options.Listen != "" {
		if err = p.listenForCalls(ctx, &options, budget, meter); err != nil {
			return nil, err
		}
	}
	if p.tunnel, err = p.listen(ctx, options.Tunnel, budget.limitTunnels(newTunnel(options.CallTimeout, meter, p.log))); err != nil {
		return nil, err
	}
	if p.metrics, err = p.listen(ctx, options.Metrics, meter.handler()); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Proxy) listenForCalls(ctx context.Context, options *Options, budget *budget, meter *meter) error {
	upstream, err := newUpstream(options.Upstream, options.UpstreamCA)
	if err != nil {
		return err
	}
	if p.api, err = p.listen(ctx, options.Listen, &forwarder{upstream, options.Proxy, budget, meter, p.log}); err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(p.api.address())
	certificate, err := prepareState(options, net.ParseIP(host))
	if err != nil {
		return err
	}
	p.api.server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12}
	// The connection has a window for every stream, so that writes which wait their turn hold up no other.
	p.api.server.HTTP2 = &http.HTTP2Config{
		MaxConcurrentStreams: maxStreams, MaxReceiveBufferPerStream: smallUpload, MaxReceiveBufferPerConnection: maxStreams * smallUpload,
	}
	return nil
}

func (p *Proxy) listen(ctx context.Context, address string, handler http.Handler) (*endpoint, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &endpoint{listener, &http.Server{
		Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(p.log.Handler(), slog.LevelWarn),
	}}, nil
}

// onLoopback keeps other pods from using this one's network identity.
func onLoopback(flag, address string) error {
	if address == "" {
		return nil
	}
	host, _, err := net.SplitHostPort(address)
	if ip, _ := netip.ParseAddr(host); err != nil || !ip.IsLoopback() && host != "localhost" {
		return fmt.Errorf("%s: %q is not a loopback address and a port; write 127.0.0.1:PORT", flag, address)
	}
	return nil
}

func (p *Proxy) endpoints() []*endpoint {
	return slices.DeleteFunc([]*endpoint{p.api, p.tunnel, p.metrics}, func(each *endpoint) bool { return each == nil })
}

func (e *endpoint) address() string {
	if e == nil {
		return ""
	}
	return e.listener.Addr().String()
}

// Serve runs until ctx ends.
func (p *Proxy) Serve(ctx context.Context) error {
	p.log.Info("Serving", "listen", p.api.address(), "tunnel", p.tunnel.address(), "metrics", p.metrics.address())
	group, ctx := errgroup.WithContext(ctx)
	for _, each := range p.endpoints() {
		group.Go(each.serve)
		group.Go(func() error {
			<-ctx.Done()
			draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
			defer cancel()
			_ = each.server.Shutdown(draining) // A watch never finishes.
			return each.server.Close()
		})
	}
	return group.Wait()
}

func (e *endpoint) serve() (err error) {
	if e.server.TLSConfig != nil {
		err = e.server.ServeTLS(e.listener, "", "")
	} else {
		err = e.server.Serve(e.listener)
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
