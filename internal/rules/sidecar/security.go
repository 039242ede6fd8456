package sidecar

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/syncgov/syncgov/internal/object"
)

const imageUser = 65532

// meshUsers run the proxies of Istio and Linkerd. A mesh lets their traffic pass, and takes all other.
var meshUsers = []int64{1337, 2102}

// securityContext gives up every privilege, which no policy refuses. A policy may refuse a seccomp
// profile or a user, and may as well demand one, so in those it follows the pod's other containers.
func securityContext(pod *object.Object) *corev1.SecurityContext {
	own := &corev1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	const profile = "securityContext.seccompProfile.type"
	others := clients(pod)
	// A Localhost profile is cut to another program, and may forbid what this one calls.
	if pod.Spec.Get(profile).Str == string(corev1.SeccompProfileTypeLocalhost) || slices.ContainsFunc(others, func(other client) bool {
		return other.Get(profile).Exists() && other.Get(profile).Str != string(corev1.SeccompProfileTypeUnconfined)
	}) {
		own.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	if pod.Spec.Get("securityContext.runAsUser").Raw == "0" {
		own.RunAsUser = new(int64(imageUser))
	}
	for _, other := range slices.Backward(others) { // The first application has the last word.
		if other.isInit() || other.runsAsMesh() {
			continue
		}
		if user := other.Get("securityContext.runAsUser").Int(); user > 0 {
			own.RunAsUser = &user
		}
		if group := other.Get("securityContext.runAsGroup").Int(); group > 0 {
			own.RunAsGroup = &group
		}
	}
	return own
}

func (c client) runsAsMesh() bool {
	return slices.Contains(meshUsers, c.Get("securityContext.runAsUser").Int())
}
