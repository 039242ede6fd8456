package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/version"
)

// DefaultImage is the chart's image where no value names another.
const DefaultImage = policy.DefaultRepository + ":" + version.Number

// Proxy configures the injection of the sidecar.
type Proxy struct {
	Enabled bool
	// Image and PullPolicy are syncgov's own, which the chart fills in.
	Image, PullPolicy string
	// PullSecrets and Resources are the sidecar's own. Resources holds only what the values name.
	PullSecrets []string
	Resources   corev1.ResourceRequirements
	// BoundCalls injects the sidecar into Argo CD's application controller.
	BoundCalls bool
	// RelistInterval is that controller's relist period. Zero turns relists off, and nil leaves Argo CD alone.
	RelistInterval *time.Duration
}

// Sidecars gathers the values that decide injection, for the webhook and for doctor alike.
func (c *Config) Sidecars() policy.Sidecars {
	return policy.Sidecars{
		Enabled:   c.Proxy.Enabled,
		Image:     policy.Image{Name: cmp.Or(c.Proxy.Image, DefaultImage), PullPolicy: corev1.PullPolicy(c.Proxy.PullPolicy), PullSecrets: c.Proxy.PullSecrets},
		Resources: c.Proxy.Resources,
		ArgoCD: policy.ArgoController{
			Namespace: c.ArgoCD.Namespace, Selector: c.ArgoCD.ControllerSelector,
			BoundCalls: c.Proxy.BoundCalls, RelistInterval: c.Proxy.RelistInterval,
		},
	}
}

func readProxy(proxy, argo *section) Proxy {
	text := func(text string) (string, error) { return text, nil }
	resources := proxy.section("resources")
	return Proxy{
		Enabled:     proxy.boolean("enabled", false),
		Image:       scalar(proxy, "image", "", text),
		PullPolicy:  scalar(proxy, "pullPolicy", "IfNotPresent", oneOf("Always", "IfNotPresent", "Never")),
		PullSecrets: readPullSecrets(proxy, "imagePullSecrets"),
		Resources:   corev1.ResourceRequirements{Requests: readQuantities(resources.section("requests")), Limits: readQuantities(resources.section("limits"))},
		BoundCalls:  argo.boolean("boundCalls", false),
		RelistInterval: scalar(argo, "relistInterval", nil, func(text string) (*time.Duration, error) {
			if text == "" {
				return nil, nil
			}
			interval, err := policy.ParseLimit(text)
			return &interval, err
		}),
	}
}

// readPullSecrets takes each as a name, or as {name} as a pod has it.
func readPullSecrets(s *section, key string) (names []string) {
	for _, entry := range s.list(key) {
		name := strings.TrimSpace(cmp.Or(entry.Get("name").Str, entry.Str))
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			s.fail(key, fmt.Errorf("%s is not the name of a Secret", entry.Raw))
		} else if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func readQuantities(s *section) (list corev1.ResourceList) {
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if quantity := scalar(s, string(name), nil, parseQuantity); quantity != nil {
			if list == nil {
				list = corev1.ResourceList{}
			}
			list[name] = *quantity
		}
	}
	return list
}

func parseQuantity(text string) (*resource.Quantity, error) {
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.Sign() < 0 {
		return nil, fmt.Errorf("%q is not a quantity; write one such as 50m or 128Mi", text)
	}
	return &quantity, nil
}
