package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/syncgov/syncgov/certs"
	"github.com/syncgov/syncgov/governor"
	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/version"
	"github.com/syncgov/syncgov/webhook"
)

type runFlags struct{ config, kubeconfig, certDir, bindAddress string }

func newRun() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the webhook and the governor, as the chart's pods do",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			context.AfterFunc(ctx, stop) // A second signal ends the process at once.
			return run(ctx, flags, cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&flags.config, "config", "", "Configuration file, as the chart renders it (default: built-in defaults)")
	cmd.Flags().StringVar(&flags.kubeconfig, "kubeconfig", "", "Kubeconfig file (default: $KUBECONFIG, or the pod's ServiceAccount)")
	cmd.Flags().StringVar(&flags.certDir, "cert-dir", "/etc/syncgov/tls", "Folder of tls.crt and tls.key, when certs.mode is cert-manager")
	cmd.Flags().StringVar(&flags.bindAddress, "bind-address", "", "Address for all three ports to listen on (default: all)")
	return cmd
}

func run(ctx context.Context, flags runFlags, logs io.Writer) error {
	var file []byte
	if flags.config != "" {
		var err error
		if file, err = os.ReadFile(flags.config); err != nil {
			return err
		}
	}
	cfg, err := config.Parse(file)
	if err != nil {
		return err
	}
	log := newLogger(cfg.Log, logs)
	mgr, err := newManager(cfg, flags, log)
	if err != nil {
		return err
	}

	getCertificate, err := certs.Setup(mgr, certs.Options{Config: file, Dir: flags.certDir})
	if err != nil {
		return err
	}
	if err := errors.Join(
		webhook.Setup(mgr, webhook.Options{Config: file, Host: flags.bindAddress, GetCertificate: getCertificate, Draining: ctx.Done()}),
		governor.Setup(mgr, governor.Options{Config: file}),
		mgr.AddHealthzCheck("ping", healthz.Ping),
	); err != nil {
		return err
	}

	// After the signal, go on serving until the API server has stopped sending calls this way.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(cfg.Webhook.ShutdownDelay, stop) })
	log.Info("Starting", "version", version.String(), "mode", cfg.Mode)
	return mgr.Start(serving)
}

func newManager(cfg *config.Config, flags runFlags, log logr.Logger) (manager.Manager, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = flags.kubeconfig
	cluster, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster: %w", err)
	}
	cluster.UserAgent = "syncgov/" + version.Number
	return manager.New(cluster, manager.Options{
		Logger:                        log,
		Metrics:                       metricsserver.Options{BindAddress: net.JoinHostPort(flags.bindAddress, strconv.Itoa(cfg.MetricsPort))},
		HealthProbeBindAddress:        net.JoinHostPort(flags.bindAddress, strconv.Itoa(cfg.HealthPort)),
		GracefulShutdownTimeout:       new(8 * time.Second),
		LeaderElection:                true,
		LeaderElectionNamespace:       cfg.Install.Namespace,
		LeaderElectionID:              cfg.Install.Name,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &cfg.LeaseDuration,
		RenewDeadline:                 new(cfg.LeaseDuration * 2 / 3),
		RetryPeriod:                   new(cfg.LeaseDuration / 5),
	})
}

// newLogger stops at debug, since client-go's deepest levels print the bodies of Secrets.
func newLogger(settings config.Log, to io.Writer) logr.Logger {
	options := &slog.HandlerOptions{Level: settings.Level}
	var handler slog.Handler = slog.NewJSONHandler(to, options)
	if settings.Format == config.LogText {
		handler = slog.NewTextHandler(to, options)
	}
	slog.SetDefault(slog.New(handler)) // net/http logs through the standard logger.
	log := logr.FromSlogHandler(handler)
	ctrllog.SetLogger(log)
	klog.SetLogger(log)
	return log
}
