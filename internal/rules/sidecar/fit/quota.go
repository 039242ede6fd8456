package fit

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
)

// addQuota leaves room for each sibling that would have had it, with a container like this one.
// Otherwise a workload's first pods would take what its last one needs.
func (c constraints) addQuota(pod *corev1.Pod, quota *corev1.ResourceQuota, siblings int64) {
	if slices.ContainsFunc(scopes(quota), func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(pod, scope) }) {
		return
	}
	requests, limits := totals(pod, podresource.PodResourcesOptions{})
	for key := range quota.Status.Hard {
		text, isLimit := strings.CutPrefix(string(key), "limits.")
		name := corev1.ResourceName(strings.TrimPrefix(text, "requests."))
		side, own := &c.on(name).request, requests
		if isLimit {
			side, own = &c.on(name).limit, limits
		}
		// Under a quota on one of these two, every container must state it.
		if slices.Contains(computeResources, name) && !podresource.IsPodLevelResourcesSet(pod) {
			side.required = true
		}
		if !own.grows(name) {
			continue
		}
		free := amount(name, corev1.ResourceList{name: quota.Status.Hard[key]}) - amount(name, corev1.ResourceList{name: quota.Status.Used[key]})
		size, pods := amount(name, own.sum), float64(1+siblings)
		if size > 0 {
			pods = max(1, min(pods, math.Floor(free/size)))
		}
		side.atMost(max(0, math.Floor(free/pods)-size), "ResourceQuota/"+quota.Name)
	}
}

func scopes(quota *corev1.ResourceQuota) (all []corev1.ScopedResourceSelectorRequirement) {
	for _, scope := range quota.Spec.Scopes {
		all = append(all, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if selector := quota.Spec.ScopeSelector; selector != nil {
		all = append(all, selector.MatchExpressions...)
	}
	return all
}

// inScope is true in doubt, which at worst costs the pod its sidecar.
func inScope(pod *corev1.Pod, scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (pod.Spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return isBestEffort(pod) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		class := pod.Spec.PriorityClassName
		matches := class != "" && (len(scope.Values) == 0 || slices.Contains(scope.Values, class))
		return matches == (scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpExists)
	}
	return true
}

// staysBestEffort is true where any request would move the pod from one quota to another.
func staysBestEffort(pod *corev1.Pod, quotas []corev1.ResourceQuota) bool {
	return isBestEffort(pod) && slices.ContainsFunc(quotas, func(quota corev1.ResourceQuota) bool {
		return slices.ContainsFunc(scopes(&quota), func(scope corev1.ScopedResourceSelectorRequirement) bool {
			return scope.ScopeName == corev1.ResourceQuotaScopeBestEffort || scope.ScopeName == corev1.ResourceQuotaScopeNotBestEffort
		})
	})
}
