package fit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"
)

// usual is what the sidecar takes of a resource that it has to state.
var usual = corev1.ResourceRequirements{
	Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Mi"),
	},
	Limits: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("250m"), corev1.ResourceMemory: resource.MustParse("256Mi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("64Mi"), // The kubelet keeps 50 MiB of a container's log.
	},
}

var computeResources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// Wish is what the sidecar asks for in a pod, with the chart's proxy.resources laid over the defaults.
func Wish(pod *corev1.Pod, chosen corev1.ResourceRequirements) corev1.ResourceRequirements {
	if podresource.IsPodLevelResourcesSet(pod) { // The pod has one budget for all its containers.
		return corev1.ResourceRequirements{}
	}
	wish := *usual.DeepCopy()
	delete(wish.Requests, corev1.ResourceEphemeralStorage)
	delete(wish.Limits, corev1.ResourceEphemeralStorage)
	if slices.ContainsFunc(pod.Spec.Containers, func(other corev1.Container) bool { return other.Resources.Limits.Cpu().IsZero() }) {
		delete(wish.Limits, corev1.ResourceCPU)
	}
	maps.Copy(wish.Requests, chosen.Requests)
	maps.Copy(wish.Limits, chosen.Limits)
	for name, limit := range chosen.Limits {
		if limit.Cmp(wish.Requests[name]) < 0 {
			wish.Requests[name] = limit
		}
	}
	return wish
}

// Memory is how many bytes a container with these resources may take: its limit, or else a quarter
// of what the pod has for all.
func Memory(pod *corev1.Pod, own corev1.ResourceRequirements) int64 {
	if limit := own.Limits.Memory(); !limit.IsZero() {
		return limit.Value()
	}
	most := usual.Limits.Memory().Value()
	if shared := pod.Spec.Resources; shared != nil && !shared.Limits.Memory().IsZero() {
		return min(most, max(shared.Limits.Memory().Value()/4, leastLimits.Memory().Value()))
	}
	return most
}

func isBestEffort(pod *corev1.Pod) bool {
	requests, limits := totals(pod, podresource.PodResourcesOptions{ExcludeOverhead: true})
	return !slices.ContainsFunc(computeResources, func(name corev1.ResourceName) bool { return amount(name, requests.sum)+amount(name, limits.sum) > 0 })
}

// isGuaranteed is false for a pod with a budget of its own, whose containers do not decide its class.
// In a manifest, a missing request stands for the limit.
func isGuaranteed(pod *corev1.Pod) bool {
	for _, each := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, name := range computeResources {
			if limit := amount(name, each.Resources.Limits); limit == 0 || limit != amount(name, each.Resources.Requests, each.Resources.Limits) {
				return false
			}
		}
	}
	return !podresource.IsPodLevelResourcesSet(pod)
}
