package sidecar

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// architectures are those of a released image, and the one that this image is known to have.
var architectures = []string{"amd64", "arm64", runtime.GOARCH}

// unfit finds what would keep the sidecar from starting, and the whole pod with it.
func unfit(pod *object.Object) error {
	switch {
	case len(pod.Spec.Get("containers").Array()) == 0:
		return errors.New("it has no containers")
	case pod.Spec.Get("hostNetwork").Bool():
		return errors.New("with hostNetwork, the sidecar's ports would be the node's")
	case mayRunOnWindows(pod):
		return errors.New("the sidecar does not run on Windows")
	case pod.Annotations.Has(corev1.MirrorPodAnnotationKey):
		return errors.New("the kubelet runs a static pod from its own file")
	}
	for _, allowed := range nodeChoices(pod, corev1.LabelArchStable, "beta.kubernetes.io/arch") {
		if !slices.ContainsFunc(allowed, func(each string) bool { return slices.Contains(architectures, each) }) {
			return fmt.Errorf("syncgov's image is not built for %v", allowed)
		}
	}
	for _, volume := range []string{stateVolume, caVolume} {
		if !Has(pod) && named(pod.Spec.Get("volumes"), volume).Exists() {
			return fmt.Errorf("it has a volume named %s of its own", volume)
		}
	}
	for _, each := range clients(pod) {
		for _, port := range each.Get("ports.#.containerPort").Array() {
			if slices.Contains([]int64{APIPort, TunnelPort, MetricsPort}, port.Int()) {
				return fmt.Errorf("container %s uses port %d, which the sidecar needs", each.name, port.Int())
			}
		}
	}
	return nil
}

func mayRunOnWindows(pod *object.Object) bool {
	if system := pod.Spec.Get("os.name"); system.Exists() {
		return system.Str == string(corev1.Windows)
	}
	return len(nodeChoices(pod, corev1.LabelWindowsBuild)) > 0 ||
		slices.Contains(slices.Concat(nodeChoices(pod, corev1.LabelOSStable, "beta.kubernetes.io/os")...), string(corev1.Windows))
}

// nodeChoices gives each list of values that the pod demands of its node, for one of the labels.
func nodeChoices(pod *object.Object, labels ...string) (choices [][]string) {
	for _, label := range labels {
		if value := rawjson.Member(pod.Spec.Get("nodeSelector"), label); value.Exists() {
			choices = append(choices, []string{value.Str})
		}
	}
	const required = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.#.matchExpressions|@flatten"
	for _, expression := range pod.Spec.Get(required).Array() {
		if slices.Contains(labels, expression.Get("key").Str) && expression.Get("operator").Str == string(corev1.NodeSelectorOpIn) {
			var values []string
			for _, value := range expression.Get("values").Array() {
				values = append(values, value.Str)
			}
			choices = append(choices, values)
		}
	}
	return choices
}
