// Package webhook is syncgov's admission webhook. It patches only the fields that it means to change,
// and admits the write when anything goes wrong. All that it stores rides in those patches, Events aside.
package webhook

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/advisor"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/events"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/kube/namespaces"
	"github.com/syncgov/syncgov/internal/kube/runnable"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/storm"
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

// handlers holds what the rules read and remember, and where their results go.
type handlers struct {
	config   *config.Config
	client   *apiclient.Client
	log      logr.Logger
	recorder *events.Recorder
	advisor  *advisor.Advisor

	namespaces *namespaces.Informer
	replicas   *replicas.Rule
	storms     *storm.Rule
}

func newHandlers(runtime *host.Runtime) *handlers {
	cfg, clock := runtime.Config, runtime.Clock
	h := &handlers{
		config:     cfg,
		client:     runtime.NewClient(),
		log:        runtime.Log.WithName("webhook"),
		namespaces: runtime.Namespaces,
		replicas:   newReplicasRule(runtime),
		storms:     storm.NewRule(cfg.Storms.StormLimits, clock),
	}
	h.recorder = events.New(h.client, h.log, clock)
	h.advisor = advisor.New(cfg.ArgoCD.Namespace, h.client, h.log, clock, h.recorder)
	return h
}

// Setup adds the webhook server, its watches and its readiness check to a manager.
func Setup(mgr manager.Manager, options Options) error {
	runtime, err := host.Of(mgr, options.Config)
	if err != nil {
		return err
	}
	if options.GetCertificate == nil {
		return errors.New("webhook.Options.GetCertificate is not set")
	}
	h := newHandlers(runtime)
	listener := ctrlwebhook.NewServer(ctrlwebhook.Options{
		Host:       options.Host,
		Port:       h.config.Webhook.Port,
		WebhookMux: h.mux(options.Draining),
		TLSOpts: []func(*tls.Config){func(c *tls.Config) {
			c.GetCertificate, c.MinVersion = options.GetCertificate, tls.VersionTLS13
			c.NextProtos = []string{"http/1.1"} // All that the API server speaks to a Service.
		}},
	})
	return errors.Join(
		mgr.Add(listener),
		runtime.Start(mgr),
		mgr.Add(runnable.Everywhere(h.recorder.Run, h.advisor.Run)),
		mgr.Add(runnable.OnLeader(h.checkSelf)),
		mgr.AddReadyzCheck("webhook", readiness(runtime.Caches, listener.StartedChecker(), options.Draining)),
	)
}

// readiness fails until the caches are filled, since an empty one would let a count be reset.
func readiness(caches informer.Watch, listening healthz.Checker, draining <-chan struct{}) healthz.Checker {
	var listens atomic.Bool
	return func(probe *http.Request) error {
		if isClosed(draining) {
			return errors.New("shutting down")
		}
		if !caches.HasSynced() {
			return errors.New("the caches are still filling")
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
