// Package certs provides the webhook's serving certificate, from a built-in CA or from cert-manager.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/kube/runnable"
)

var expiry = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "syncgov_certificate_expiry_timestamp_seconds",
	Help: "When a certificate expires: the one being served (leaf), and the built-in CA (ca).",
}, []string{"certificate"})

// Options configure the source of certificates.
type Options struct {
	// Config is the configuration file that the chart renders. Empty means the defaults.
	Config []byte
	// Dir holds tls.crt and tls.key when cert-manager issues them.
	Dir string
}

// Setup adds the source of certificates and its readiness check to a manager, and returns a
// tls.Config's GetCertificate.
func Setup(mgr manager.Manager, options Options) (func(*tls.ClientHelloInfo) (*tls.Certificate, error), error) {
	runtime, err := host.Of(mgr, options.Config)
	if err != nil {
		return nil, err
	}
	cfg, client, log, served := runtime.Config, runtime.NewClient(), runtime.Log.WithName("certs"), new(serving)

	var source interface{ run(context.Context) }
	if cfg.Certs.Mode == config.CertsCertManager {
		source = &certManager{install: cfg.Install, dir: options.Dir, client: client, log: log, served: served}
	} else {
		source = &builtin{install: cfg.Install, settings: cfg.Certs, client: client, log: log, clock: clock.RealClock{}, served: served}
	}
	return served.get, errors.Join(
		mgr.Add(runnable.Everywhere(source.run)),
		mgr.AddReadyzCheck("certificate", func(*http.Request) error {
			_, err := served.get(nil)
			return err
		}),
	)
}

// serving is the certificate in use, or the reason why there is none.
type serving struct {
	leaf    atomic.Pointer[tls.Certificate]
	missing atomic.Pointer[string]
}

func (s *serving) set(leaf *tls.Certificate) {
	s.leaf.Store(leaf)
	expiry.WithLabelValues("leaf").Set(float64(leaf.Leaf.NotAfter.Unix()))
}

func (s *serving) explain(why string) { s.missing.Store(&why) }

func (s *serving) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if leaf := s.leaf.Load(); leaf != nil {
		return leaf, nil
	}
	if why := s.missing.Load(); why != nil {
		return nil, errors.New("no serving certificate: " + *why)
	}
	return nil, errors.New("no serving certificate yet")
}
