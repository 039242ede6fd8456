package config

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// MaxBytes is the largest configuration, which is also the most that a ConfigMap holds.
const MaxBytes = 1 << 20

const (
	day     = 24 * time.Hour
	maxPort = 65535
)

// Parse reads a configuration file. Its error names every wrong field.
func Parse(data []byte) (*Config, error) { return parse(data, func(string) bool { return false }) }

// Defaults is the configuration of an empty file.
func Defaults() *Config { return read(new(reader).open("", rawjson.Value{})) }

// ParseInstalled passes over unknown keys, so that an older CLI can read a newer install.
func ParseInstalled(data []byte) (*Config, error) {
	return parse(data, func(string) bool { return true })
}

func parse(data []byte, passOver func(path string) bool) (*Config, error) {
	if err := checkSize(data); err != nil {
		return nil, err
	}
	document, err := yaml.YAMLToJSONStrict(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("the configuration is not YAML: %w", err)
	}
	var file reader
	config := read(file.open("", rawjson.Parse(document)))
	if file.rejectUnknown(passOver); len(file.problems) > 0 {
		return nil, fmt.Errorf("the configuration is wrong:\n%w", errors.Join(file.problems...))
	}
	return config, nil
}

func checkSize(data []byte) error {
	if len(data) > MaxBytes {
		return fmt.Errorf("the configuration has %d bytes; the limit is %d", len(data), MaxBytes)
	}
	return nil
}

func read(root *section) *Config {
	install, argo, api := root.section("install"), root.section("argocd"), root.section("api")
	storms, keep := root.section("storms"), root.section("keep")
	webhook, log := root.section("webhook"), root.section("log")
	config := &Config{
		Install: Install{
			Namespace:      scalar(install, "namespace", "syncgov-system", parseName),
			Name:           scalar(install, "name", "syncgov", parseName),
			ServiceAccount: scalar(install, "serviceAccount", "", parseName),
		},
		Mode:     scalar(root, "mode", policy.Enforce, policy.ParseMode),
		Selector: root.selector("selector"),
		Sync:     readSync(root.section("sync")),
		ArgoCD: ArgoCD{
			Namespace: scalar(argo, "namespace", "argocd", parseName),
			ControllerSelector: scalar(argo, "controllerSelector",
				labels.SelectorFromSet(labels.Set{"app.kubernetes.io/name": "argocd-application-controller"}), parsePodSelector),
		},
		API: API{
			Timeout:     api.duration("timeout", 10*time.Second, 100*time.Millisecond),
			QPS:         api.integer("qps", 50, 1, 10000),
			Concurrency: api.integer("concurrency", 8, 1, 256),
		},
		Replicas:      readReplicas(root.section("replicas")),
		KeepKinds:     keep.kinds("kinds"),
		FollowSecrets: keep.boolean("followSecrets", false),
		Proxy:         readProxy(root.section("proxy"), argo),
		Storms:        readStorms(storms),
		Certs:         readCerts(root.section("certs")),
		Webhook: Webhook{
			Port:              webhook.integer("port", 9443, 1, maxPort),
			ShutdownDelay:     scalar(webhook, "shutdownDelay", 5*time.Second, parseShutdownDelay),
			ExcludeNamespaces: webhook.strings("excludeNamespaces"),
			IncludeKubeSystem: webhook.boolean("includeKubeSystem", false),
			SelfCheckInterval: scalar(webhook, "selfCheckInterval", 5*time.Minute, policy.ParseLimit),
		},
		Log: Log{
			Level:  scalar(log, "level", slog.LevelInfo, parseLevel),
			Format: scalar(log, "format", LogJSON, oneOf(LogJSON, LogText)),
		},
		MetricsPort:   root.section("metrics").integer("port", 8080, 1, maxPort),
		HealthPort:    root.section("health").integer("port", 8081, 1, maxPort),
		LeaseDuration: root.section("leaderElection").duration("leaseDuration", 30*time.Second, 3*time.Second),
	}
	config.Proxy.ArgoCD.Namespace, config.Proxy.ArgoCD.Selector = config.ArgoCD.Namespace, config.ArgoCD.ControllerSelector
	if w, m, h := config.Webhook.Port, config.MetricsPort, config.HealthPort; w == m || w == h || m == h {
		root.fail("webhook.port, metrics.port, health.port", fmt.Errorf("%d, %d and %d must all differ", w, m, h))
	}
	return config
}

func readStorms(s *section) Storms {
	limits := policy.StormLimits{
		Limit:       s.integer("limit", 5, 2, 50),
		Window:      s.duration("window", 2*time.Minute, time.Second),
		HelmRepeats: s.integer("helmRepeats", 3, 2, 100),
	}
	return Storms{StormLimits: limits, Kinds: s.kinds("kinds")}
}

func readCerts(s *section) Certs {
	certs := Certs{
		Mode:         scalar(s, "mode", CertsBuiltin, oneOf(CertsBuiltin, CertsCertManager)),
		CALifetime:   s.duration("caLifetime", 365*day, 12*time.Second),
		LeafLifetime: s.duration("leafLifetime", 30*day, 6*time.Second),
	}
	certs.LeafLifetime = min(certs.LeafLifetime, certs.CALifetime/2)
	return certs
}

func parseName(text string) (string, error) {
	if len(validation.IsDNS1123Label(text)) > 0 {
		return "", fmt.Errorf("%q is not a Kubernetes name; use lower-case letters, digits and -", text)
	}
	return text, nil
}

func parsePodSelector(text string) (labels.Selector, error) {
	selector, err := labels.Parse(text)
	if err != nil || selector.Empty() {
		return nil, fmt.Errorf("%q is not a label selector; write key=value", text)
	}
	return selector, nil
}

// parseShutdownDelay keeps the delay inside the pod's 30 s of grace.
func parseShutdownDelay(text string) (time.Duration, error) {
	delay, err := policy.ParseLimit(text)
	if err != nil || delay > 20*time.Second {
		return 0, fmt.Errorf("%q is not 0 or a duration from 1s to 20s", text)
	}
	return delay, nil
}

func parseLevel(text string) (slog.Level, error) {
	var level slog.Level
	name, err := oneOf("debug", "info", "error")(text)
	if err == nil {
		err = level.UnmarshalText([]byte(name))
	}
	return level, err
}
