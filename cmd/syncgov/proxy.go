package main

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/proxy"
	"github.com/syncgov/syncgov/internal/rules/sidecar"
)

func newProxy() *cobra.Command {
	var options proxy.Options
	var callTimeout, probe string
	var selectors []string
	cmd := &cobra.Command{
		Use:     "proxy",
		Short:   "Run the sidecar, which bounds a client's API calls and narrows its watches",
		Example: "  syncgov proxy --state-dir=/var/run/syncgov --call-timeout=30s --watch-selector=secrets=mirror=true",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if probe != "" {
				return proxy.Probe(cmd.Context(), probe)
			}
			if options.Proxy, err = parseProxySettings(callTimeout, selectors); err != nil {
				return err
			}
			if host := os.Getenv(sidecar.HostVariable); options.Upstream == "" && host != "" {
				options.Upstream = "https://" + net.JoinHostPort(host, os.Getenv(sidecar.PortVariable))
			}
			if debug.SetMemoryLimit(-1) == math.MaxInt64 { // GOMEMLIMIT is not set.
				debug.SetMemoryLimit(proxy.DefaultMemory)
			}
			options.Memory = debug.SetMemoryLimit(-1)
			options.Log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			klog.SetLogger(logr.Discard()) // The request parser would log a query that it cannot read.
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // A second signal ends the process at once.
			listening, err := proxy.Listen(ctx, options)
			if err != nil {
				return err
			}
			return listening.Serve(ctx)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&callTimeout, "call-timeout", "90s", "End a call that has made no progress for this `DURATION`, or unlimited")
	flags.StringArrayVar(&selectors, "watch-selector", nil, "Join a label selector to each list and watch, as `RESOURCE=SELECTOR`; repeatable")
	flags.StringVar(&options.Listen, "listen", sidecar.Address(sidecar.APIPort), "Loopback `ADDR` for calls to the pod's own cluster; empty turns it off")
	flags.StringVar(&options.Tunnel, "tunnel", "", "Loopback `ADDR` for CONNECT tunnels to remote clusters (default: off)")
	flags.StringVar(&options.Metrics, "metrics", "", "`ADDR` for /metrics and /healthz (default: off)")
	flags.StringVar(&options.Upstream, "upstream", "", "`URL` of the API server (default: the pod's own cluster)")
	flags.StringVar(&options.UpstreamCA, "upstream-ca", sidecar.AccountDir+"/ca.crt", "`FILE` with the API server's CA")
	flags.StringVar(&options.StateDir, "state-dir", "", "`DIR` for the sidecar's key, and the ca.crt that the client trusts")
	flags.StringArrayVar(&options.Links, "link", nil, "Put a link to this `FILE` into the state folder, such as the client's token; repeatable")
	flags.StringVar(&probe, "probe", "", "Serve nothing, and exit with 0 if the sidecar with metrics at this loopback `ADDR` is healthy")
	return cmd
}

func parseProxySettings(callTimeout string, selectors []string) (settings policy.Proxy, err error) {
	if settings.CallTimeout, err = policy.ParseDuration(callTimeout); err != nil {
		if settings.CallTimeout, err = policy.ParseLimit(callTimeout); err != nil {
			return settings, fmt.Errorf("--call-timeout: %w", err)
		}
	}
	for _, each := range selectors {
		resource, selector, _ := strings.Cut(each, "=")
		if err := settings.Selectors.Add(resource, selector); err != nil {
			return settings, fmt.Errorf("--watch-selector takes RESOURCE=SELECTOR: %w", err)
		}
	}
	return settings, nil
}
