package sidecar

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

const initContainers = "spec.initContainers.#.name"

func TestTheSidecarPassesRestrictedPodSecurityAndIsInjectedOnce(t *testing.T) {
	c := begin(t, "pod-security.kubernetes.io/enforce=restricted")
	pod := c.Create(cluster.Pods, client("syncgov.io/callTimeout=30").String())
	assert.JSONEq(t, `["syncgov-proxy"]`, pod.Get(initContainers).Raw)
	assert.Equal(t, "Added the sidecar syncgov-proxy with callTimeout 30s.", c.AwaitEvent("client", "ProxyInjected"))

	copied := c.Create(cluster.Pods, pod.Get(`{"metadata":{"name":!"copy","labels":metadata.labels,"annotations":metadata.annotations},spec}`).Raw)
	assert.JSONEq(t, pod.Get("spec").Raw, copied.Get("spec").Raw)
}

func TestTheChartsValuesReachTheSidecar(t *testing.T) {
	manifest := client()
	manifest.Spec = "imagePullSecrets: [{name: own}]"
	pod := begin(t).Create(cluster.Pods, manifest.String())
	assert.JSONEq(t, `[["own","registry"], "Never", {"requests":{"cpu":"20m","memory":"32Mi"},"limits":{"memory":"256Mi"}}]`,
		pod.Get("spec.[imagePullSecrets.#.name,initContainers.0.imagePullPolicy,initContainers.0.resources]").Raw)
}

func TestAPodWithoutATokenGetsNone(t *testing.T) {
	c, manifest := begin(t), client()
	manifest.Spec = "automountServiceAccountToken: false"
	pod := c.RunPod(manifest.String(), nil)
	assert.NotNil(t, pod.Sidecar)
	assert.NotContains(t, pod.Spec.Raw, "serviceAccountToken")
	assert.Empty(t, pod.AccountDir("main"))
}

func TestAuditSaysWhatItWouldDo(t *testing.T) {
	c, manifest := begin(t), client()
	manifest.Labels = append(manifest.Labels, "syncgov.io/mode=audit")
	assert.Contains(t, c.Apply(manifest.String()), "Warning: Would add the sidecar syncgov-proxy with callTimeout 1m30s.")
	assert.False(t, c.Get(cluster.Pods, "client").Get(initContainers).Exists())
}

func TestABadAnnotationIsRefusedWithItsCause(t *testing.T) {
	c, manifest := begin(t), client("syncgov.io/watchSelectors=secrets: a b")
	manifest.Spec = "restartPolicy: Never"
	template, selector := manifest.Template(), "{matchLabels: {syncgov.io/proxy: enabled}}"
	for resource, spec := range map[cluster.Resource]string{
		cluster.Deployments:        fmt.Sprintf("{selector: %s, template: %s}", selector, template),
		cluster.StatefulSets:       fmt.Sprintf("{selector: %s, template: %s}", selector, template),
		"/apis/apps/v1/daemonsets": fmt.Sprintf("{selector: %s, template: %s}", selector, template),
		cluster.Jobs:               fmt.Sprintf("{template: %s}", template),
		"/apis/batch/v1/cronjobs":  fmt.Sprintf("{schedule: '@daily', jobTemplate: {spec: {template: %s}}}", template),
	} {
		_, err := c.TryCreate(resource, "{metadata: {name: web}, spec: "+spec+"}")
		require.ErrorContains(t, err, `syncgov.io/watchSelectors: "a b" for secrets is not a label selector`, resource)
	}
	_, err := c.TryCreate(cluster.Pods, manifest.String())
	require.ErrorContains(t, err, "is not a label selector")

	c.Create(cluster.Deployments, fmt.Sprintf("{metadata: {name: web}, spec: {selector: %s, template: %s}}", selector, client().Template()))
	_, err = c.TryPatch(cluster.Deployments, "web", `{spec: {template: {metadata: {annotations: {syncgov.io/callTimeout: ten}}}}}`)
	require.ErrorContains(t, err, `syncgov.io/callTimeout: "ten" is not a duration`)
}

// It runs alone, as it counts the webhook's calls and stops its pod.
func TestOnlyPodsThatOptInReachTheWebhookWhichFailsOpen(t *testing.T) {
	c := shared.For(t).NewNamespace()
	c.AsController("controller")
	reviews := func() float64 { return shared.Metric("syncgov_admission_requests_total", "path=/mutate/pods") }
	before := reviews()
	for name, labels := range map[string][]string{
		"plain":     nil,
		"disabled":  {"syncgov.io/proxy=disabled"},
		"opted-out": {manifests.ProxyLabel, "syncgov.io/mode=off"},
		"namesake":  manifests.ArgoController().Labels,
	} {
		c.Create(cluster.Pods, manifests.Client{Name: name, Account: "controller", Labels: labels}.String())
	}
	assert.InDelta(t, before, reviews(), 0)

	shared.Pods[0].Kill()
	defer shared.AwaitReachable()
	defer shared.StartPods(1)
	assert.Nil(t, c.RunPod(client().String(), nil).Sidecar)
	assert.Regexp(t, `(?s)client.*should have the sidecar`, c.Syncgov("doctor", "--namespace="+c.Namespace).Stdout)

	t.Log("A pod from syncgov inject has the sidecar all the same")
	manifest := client()
	manifest.Name = "injected"
	output := c.Syncgov("inject", c.WriteFile(c.Unique("pod"), manifest.String()))
	require.Zero(t, output.Code, output.Stderr)
	pod := c.RunPod(output.Stdout, nil)
	pod.Inside("main").Kubectl("get", "configmaps")
	assert.InDelta(t, 1, pod.Sidecar.Metric("syncgov_proxy_calls_total", "verb=list", "resource=configmaps"), 0)
}
