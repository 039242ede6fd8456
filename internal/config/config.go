// Package config reads the configuration file, which the chart renders from the values of the
// same names.
package config

import (
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncgov/syncgov/internal/policy"
)

// Config is a checked configuration, with defaults filled in.
type Config struct {
	Install Install
	Mode    policy.Mode
	// Selector narrows the Applications and workloads that are governed.
	Selector labels.Selector

	Sync     Sync
	ArgoCD   ArgoCD
	API      API
	Replicas Replicas
	Storms   Storms
	// KeepKinds are the further kinds on which syncgov.io/keep works.
	KeepKinds Kinds
	// FollowSecrets has the governor watch for the deletion of objects with generated values.
	FollowSecrets bool

	Proxy   policy.Sidecars
	Certs   Certs
	Webhook Webhook
	Log     Log

	MetricsPort, HealthPort int
	LeaseDuration           time.Duration
}

// Install says where syncgov runs. The names of its objects follow from it, as in the chart.
type Install struct{ Namespace, Name, ServiceAccount string }

// CASecret names the Secret of the built-in CA.
func (i Install) CASecret() string { return i.Name + "-ca" }

// RestartLease names the Lease that records the last eviction.
func (i Install) RestartLease() string { return i.Name + "-restart" }

// ServiceHost is the name under which the API server calls the webhook.
func (i Install) ServiceHost() string { return i.Name + "." + i.Namespace + ".svc" }

// Sync configures deadlines.
type Sync struct {
	Enabled               bool
	Rules                 policy.Rules
	TerminationGrace      time.Duration
	RestartHungController bool
	RestartCooldown       time.Duration
}

// ArgoCD says where to find Argo CD.
type ArgoCD struct {
	Namespace          string
	ControllerSelector labels.Selector
}

// API bounds calls to the API server.
type API struct {
	Timeout          time.Duration
	QPS, Concurrency int
}

// Storms configures the detection of storms.
type Storms struct {
	policy.StormLimits
	Kinds Kinds
}

// CertsMode says who issues the serving certificate.
type CertsMode string

// The values of certs.mode.
const (
	CertsBuiltin     CertsMode = "builtin"
	CertsCertManager CertsMode = "cert-manager"
)

// Certs configures the serving certificate.
type Certs struct {
	Mode                     CertsMode
	CALifetime, LeafLifetime time.Duration
}

// Webhook configures the admission server.
type Webhook struct {
	Port                             int
	ShutdownDelay, SelfCheckInterval time.Duration
	ExcludeNamespaces                []string
	// IncludeKubeSystem lets keep and replicas cover kube-system.
	IncludeKubeSystem bool
}

// LogFormat says how log lines are written.
type LogFormat string

// The values of log.format.
const (
	LogJSON LogFormat = "json"
	LogText LogFormat = "text"
)

// Log configures logging.
type Log struct {
	Level  slog.Level
	Format LogFormat
}
