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

// readProxy leaves it to its caller to say where Argo CD's controller is.
func readProxy(proxy, argo *section) policy.Sidecars {
	resources := proxy.section("resources")
	return policy.Sidecars{
		Enabled:   proxy.boolean("enabled", false),
		Image:     readImage(proxy),
		Resources: corev1.ResourceRequirements{Requests: readQuantities(resources.section("requests")), Limits: readQuantities(resources.section("limits"))},
		ArgoCD: policy.ArgoController{
			BoundCalls:     argo.boolean("boundCalls", false),
			RelistInterval: scalar(argo, "relistInterval", nil, parseRelistInterval),
		},
	}
}

// readImage reads syncgov's own, which the chart fills in.
func readImage(proxy *section) policy.Image {
	name := scalar(proxy, "image", "", func(text string) (string, error) { return text, nil })
	return policy.Image{
		Name:        cmp.Or(name, DefaultImage),
		Assumed:     name == "",
		PullPolicy:  scalar(proxy, "pullPolicy", corev1.PullIfNotPresent, oneOf(corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)),
		PullSecrets: readPullSecrets(proxy, "imagePullSecrets"),
	}
}

func parseRelistInterval(text string) (*time.Duration, error) {
	if text == "" {
		return nil, nil
	}
	interval, err := policy.ParseLimit(text)
	return &interval, err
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
