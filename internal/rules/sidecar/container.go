package sidecar

import (
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

// Name is that of the sidecar's container.
const Name = "syncgov-proxy"

// Where the injected sidecar listens. Users write TunnelPort into Argo CD's cluster Secrets.
const (
	Loopback    = "127.0.0.1"
	APIPort     = 17443
	TunnelPort  = 17444
	MetricsPort = 17445
)

// AccountDir is where a client looks for its token and for the CA of its cluster.
const AccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

const (
	// originalDir is where a client's own volume moves to. Other injectors find the token by the word
	// "serviceaccount" in a mount's path, so this one does without.
	originalDir = "/var/run/secrets/syncgov.io/original"
	stateDir    = "/var/run/syncgov"
	caFile      = "ca.crt"
	binary      = "/syncgov"
)

// Address is that of one of the sidecar's loopback ports.
func Address(port int) string { return Loopback + ":" + strconv.Itoa(port) }

func container(pod *object.Object, image policy.Image, settings policy.Proxy, size size) corev1.Container {
	args := []string{
		"proxy", "--listen=" + Address(APIPort), "--tunnel=" + Address(TunnelPort), "--metrics=:" + strconv.Itoa(MetricsPort),
		"--upstream-ca=" + path.Join(AccountDir, caFile), "--state-dir=" + stateDir,
		"--call-timeout=" + policy.FormatLimit(settings.CallTimeout),
	}
	for _, selector := range settings.Selectors {
		args = append(args, "--watch-selector="+selector.String())
	}
	for _, file := range accountFiles(pod) {
		args = append(args, "--link="+path.Join(originalDir, file))
	}
	// Not httpGet: a mesh sends what comes to the pod's IP to its own proxy, which starts after this one.
	healthy := corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{binary, "proxy", "--probe=" + Address(MetricsPort)}}}
	return corev1.Container{
		Name: Name, Image: image.Name, ImagePullPolicy: image.Policy(), Args: args,
		RestartPolicy: new(corev1.ContainerRestartPolicyAlways),
		// The heap is mostly the buffers of open watches, which Go would by default leave as much room again.
		Env:             []corev1.EnvVar{{Name: "GOGC", Value: "25"}, {Name: heapVariable, Value: size.heap}},
		Ports:           []corev1.ContainerPort{{Name: "syncgov-metrics", ContainerPort: MetricsPort}},
		StartupProbe:    &corev1.Probe{ProbeHandler: healthy, PeriodSeconds: 1, TimeoutSeconds: 20, FailureThreshold: 120},
		LivenessProbe:   &corev1.Probe{ProbeHandler: healthy, PeriodSeconds: 60, TimeoutSeconds: 20}, // Each run starts a process.
		Resources:       size.resources,
		SecurityContext: securityContext(pod),
		VolumeMounts: []corev1.VolumeMount{
			{Name: stateVolume, MountPath: stateDir},
			// A mount here also keeps the API server from giving the sidecar the pod's token.
			{Name: caVolume, MountPath: AccountDir, ReadOnly: true},
		},
	}
}
