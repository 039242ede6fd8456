// Package webhook is syncgov's admission webhook. It answers from memory, patches only the fields
// that it means to change, and admits the write when anything goes wrong.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	server "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/syncgov/syncgov/internal/apiclient"
	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/mirror"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/replicas"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/runnable"
	"github.com/syncgov/syncgov/internal/scope"
	"github.com/syncgov/syncgov/internal/storm"
)

// Options configure the webhook.
type Options struct {
	// Config is the configuration file that the chart renders. Empty means the defaults.
	Config []byte
	// Host is the address to listen on. Empty means all.
	Host string
	// GetCertificate gives the serving certificate. Package certs makes one.
	GetCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Draining, once closed, makes the replica unready and sends its callers to another. Close it
	// a few seconds before the manager stops.
	Draining <-chan struct{}
}

// hooks holds what the rules read and remember.
type hooks struct {
	config   *config.Config
	client   *apiclient.Client
	log      logr.Logger
	clock    clock.PassiveClock
	reporter *report.Reporter

	modes, stormLabels scope.Namespaces
	autoscalers        replicas.Index
	fights             *storm.Fights
	helmLoops          *storm.HelmLoops
	followUps          *followUps
}

func newHooks(cfg *config.Config, client *apiclient.Client, log logr.Logger, clock clock.PassiveClock) *hooks {
	reporter := report.New(client, log, clock)
	return &hooks{
		config:      cfg,
		client:      client,
		log:         log,
		clock:       clock,
		reporter:    reporter,
		modes:       scope.WatchNamespaces(client, policy.LabelMode, nil),
		stormLabels: scope.WatchNamespaces(client, policy.LabelStorms, nil),
		fights:      storm.NewFights(cfg.Storms.Limit, cfg.Storms.Window),
		helmLoops:   storm.NewHelmLoops(cfg.Storms.HelmRepeats, cfg.Storms.Window),
		followUps:   newFollowUps(cfg, client, log, clock, reporter),
	}
}

// routes serves the paths that the chart registers.
func (h *hooks) routes(draining <-chan struct{}) *http.ServeMux {
	door := newDoor(h.log, draining)
	mux := http.NewServeMux()
	for path, judge := range map[string]rule{
		"/mutate/applications":   h.mutateApplication,
		"/mutate/objects":        h.holdValues,
		"/mutate/scale":          h.keepHelmOwner,
		"/mutate/self-check":     answerSelfCheck,
		"/validate/applications": h.validateApplication,
		"/validate/storms":       h.calmStorms,
	} {
		mux.Handle("POST "+path, door.handler(path, judge))
	}
	return mux
}

// Setup adds the webhook server, its watches and its readiness check to a manager.
func Setup(mgr manager.Manager, options Options) error {
	cfg, err := config.Parse(options.Config)
	if err != nil {
		return err
	}
	if options.GetCertificate == nil {
		return errors.New("webhook.Options.GetCertificate is not set")
	}
	client, err := apiclient.New(mgr.GetConfig(), cfg.API)
	if err != nil {
		return err
	}
	h := newHooks(cfg, client, mgr.GetLogger().WithName("webhook"), clock.RealClock{})

	watches := []watch{h.modes, h.stormLabels}
	if cfg.Replicas.Enabled {
		watches = append(watches, h.watchAutoscalers(apiclient.HPAs, false), h.watchAutoscalers(apiclient.ScaledObjects, true))
	}
	loops := []runnable.Loop{h.reporter.Run, h.followUps.run}
	for _, each := range watches {
		loops = append(loops, each.Run)
	}

	listener := server.NewServer(server.Options{
		Host:       options.Host,
		Port:       cfg.Webhook.Port,
		WebhookMux: h.routes(options.Draining),
		TLSOpts: []func(*tls.Config){func(c *tls.Config) {
			c.GetCertificate, c.MinVersion = options.GetCertificate, tls.VersionTLS13
			c.NextProtos = []string{"http/1.1"} // All that the API server speaks to a Service.
		}},
	})
	return errors.Join(
		mgr.Add(listener),
		mgr.Add(runnable.Everywhere(loops...)),
		mgr.Add(runnable.OnLeader(h.checkSelf)),
		mgr.AddReadyzCheck("webhook", readiness(watches, listener.StartedChecker(), options.Draining)),
	)
}

type watch interface {
	Run(context.Context)
	IsFilled() bool
}

func (h *hooks) watchAutoscalers(resource apiclient.Resource, custom bool) watch {
	return mirror.New(h.client, mirror.Options[replicas.Autoscaler]{
		Target: resource.In(""),
		Custom: custom,
		Decode: func(o *object.Object) *replicas.Autoscaler { return replicas.DecodeAutoscaler(o, h.config.Selector) },
		Changed: func(_ types.NamespacedName, before, after *replicas.Autoscaler) {
			h.autoscalers.Replace(before, after)
			if before != nil && h.autoscalers.Owner(before.Target) == nil {
				h.followUps.autoscalerGone(before)
			}
		},
	})
}

// readiness fails until the caches are filled, since an empty one would let a count be reset.
func readiness(watches []watch, listening healthz.Checker, draining <-chan struct{}) healthz.Checker {
	var listens atomic.Bool
	return func(probe *http.Request) error {
		if isClosed(draining) {
			return errors.New("shutting down")
		}
		for _, each := range watches {
			if !each.IsFilled() {
				return errors.New("the caches are still filling")
			}
		}
		if !listens.Load() { // Asked once only, as it costs a handshake.
			if err := listening(probe); err != nil {
				return fmt.Errorf("not serving yet: %w", err)
			}
			listens.Store(true)
		}
		return nil
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
