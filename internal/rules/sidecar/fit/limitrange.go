package fit

import (
	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
)

func (c constraints) addLimitRange(pod *corev1.Pod, limitRange *corev1.LimitRange) {
	cause := "LimitRange/" + limitRange.Name
	for i := range limitRange.Spec.Limits {
		switch item := &limitRange.Spec.Limits[i]; item.Type {
		case corev1.LimitTypeContainer:
			c.addContainerItem(item, cause)
		case corev1.LimitTypePod:
			c.addPodItem(pod, item, cause)
		}
	}
}

func (c constraints) addContainerItem(item *corev1.LimitRangeItem, cause string) {
	// What is left out would get the default, which is sized for the namespace's applications.
	for _, name := range names(item.DefaultRequest, item.Min) {
		c.on(name).request.required = true
	}
	for _, name := range names(item.Default, item.Max, item.MaxLimitRequestRatio) {
		c.on(name).limit.required = true
	}
	for name := range item.Min {
		c.on(name).request.atLeast(amount(name, item.Min))
	}
	for name := range item.Max {
		c.on(name).limit.atMost(amount(name, item.Max), cause)
	}
	c.addRatios(item)
}

func (c constraints) addPodItem(pod *corev1.Pod, item *corev1.LimitRangeItem, cause string) {
	requests, limits := totals(pod, podresource.PodResourcesOptions{ExcludeOverhead: true})
	for name := range item.Max {
		if requests.grows(name) {
			c.on(name).request.atMost(amount(name, item.Max)-amount(name, requests.sum), cause)
		}
		if limits.grows(name) {
			c.on(name).limit.atMost(amount(name, item.Max)-amount(name, limits.sum), cause)
		}
	}
	// A pod without a limit meets any minimum, until one of its containers has one.
	for name := range item.Min {
		c.on(name).limit.atLeast(amount(name, item.Min) - amount(name, limits.sum))
	}
	c.addRatios(item) // Two parts that keep a ratio make a whole that does.
}

func (c constraints) addRatios(item *corev1.LimitRangeItem) {
	for name, ratio := range item.MaxLimitRequestRatio {
		c.on(name).ratio = min(c.on(name).ratio, thousandths(ratio))
	}
}

// total is a pod's requests, or its limits.
type total struct {
	sum corev1.ResourceList
	// shared is what the pod states for all its containers together.
	shared corev1.ResourceList
}

// grows says whether a further container adds to the total.
func (t total) grows(name corev1.ResourceName) bool {
	_, fixed := t.shared[name]
	return !fixed
}

func totals(pod *corev1.Pod, options podresource.PodResourcesOptions) (requests, limits total) {
	requests.sum, limits.sum = podresource.PodRequests(pod, options), podresource.PodLimits(pod, options)
	if shared := pod.Spec.Resources; shared != nil {
		requests.shared, limits.shared = shared.Requests, shared.Limits
	}
	return requests, limits
}
