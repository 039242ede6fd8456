package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

const dnsAndItsCA = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns, annotations: {syncgov.io/scaledBy: cluster-proportional-autoscaler}}
spec:
  %s
  selector: {matchLabels: {app: dns}}
  template: {metadata: {labels: {app: dns}}, spec: {containers: [{name: dns, image: dns}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: ca, annotations: {syncgov.io/keep: /data/key}}
data: {key: {{ randAlphaNum 16 | b64enc }}}
`

func TestKeepAndReplicasInKubeSystem(t *testing.T) {
	t.Parallel()
	const strict = "replicaCount: 1\nkeep: {failurePolicy: Fail}\nwebhook:\n  failurePolicy: Fail\n"
	release := cluster.Start(t, cluster.Options{}).Install(cluster.InstallOptions{Values: strict + "  excludeNamespaces: [infra]\n"})
	c := release.In("kube-system")
	withCount, withoutCount := c.WriteChart(fmt.Sprintf(dnsAndItsCA, "replicas: 6")), c.WriteChart(fmt.Sprintf(dnsAndItsCA, ""))
	deploy := func() (count int64, keyKept bool) {
		c.Helm(tools.Helm3, "upgrade", "--install", "dns", withCount)
		_, err := c.Do("PATCH", c.Path(cluster.Deployments, "dns/scale")+"?fieldManager=cluster-proportional-autoscaler", "application/merge-patch+json", `{"spec":{"replicas":8}}`)
		require.NoError(t, err)
		key := c.Get(cluster.Secrets, "ca").Get("data.key").Str
		c.Helm(tools.Helm3, "upgrade", "dns", withoutCount)
		return c.Get(cluster.Deployments, "dns").Get("spec.replicas").Int(), key == c.Get(cluster.Secrets, "ca").Get("data.key").Str
	}
	const advice = "no effect in kube-system, whose writes the webhook does not see. Set the chart value webhook.includeKubeSystem to true"

	t.Log("By default the annotations do nothing, and the commands say so")
	count, keyKept := deploy()
	assert.EqualValues(t, 1, count)
	assert.False(t, keyKept)
	assert.Equal(t, 2, strings.Count(c.Syncgov("doctor", "-n", "kube-system").Stdout, advice))
	assert.Contains(t, c.Syncgov("explain", "deploy/dns", "-n", "kube-system").Stdout, advice)
	live := c.WriteFile("dns.yaml", c.Kubectl("get", "deploy/dns", "-o", "yaml"))
	assert.Contains(t, c.Syncgov("check", live).Stdout, advice)

	t.Log("The same in a namespace that is excluded, and in syncgov's own")
	c.Kubectl("create", "namespace", "infra")
	infra, secret := release.In("infra"), manifests.Secret("db", "old", "syncgov.io/keep=/data")
	keeps := func(c *cluster.Cluster) bool {
		return strings.Contains(c.Kubectl("patch", "secret/db", "--dry-run=server", "-p", `{"data":{"value":"bmV3"}}`), "no change")
	}
	for in, cure := range map[*cluster.Cluster]string{infra: "Take it out of the chart value webhook.excludeNamespaces", release.Cluster: "Move the object to another namespace"} {
		in.Create(cluster.Secrets, secret)
		assert.False(t, keeps(in))
		assert.Regexp(t, "Secret/db: syncgov.io/keep: it has no effect.*"+cure, in.Syncgov("doctor", "-n", in.Namespace).Stdout)
	}

	t.Log("The advice makes them work")
	moved := c.NewNamespace()
	moved.Create(cluster.Secrets, secret)
	included := strict + "  includeKubeSystem: true\n"
	release.Upgrade(included)
	c.Await("kube-system is covered", func() bool {
		return strings.Contains(c.Kubectl("patch", "secret/ca", "--dry-run=server", "-p", `{"data":{"key":"bmV3"}}`), "no change")
	})
	count, keyKept = deploy()
	assert.EqualValues(t, 8, count)
	assert.True(t, keyKept)
	assert.NotContains(t, c.Syncgov("doctor", "-n", "kube-system").Stdout, "no effect")
	for _, cured := range []*cluster.Cluster{infra, moved} {
		assert.True(t, keeps(cured), cured.Namespace)
		assert.NotContains(t, c.Syncgov("doctor", "-n", cured.Namespace).Stdout, "no effect")
	}
	assert.Zero(t, c.Syncgov("check", live, "--values", c.WriteFile("values.yaml", included)).Code)

	t.Log("Nothing is refused there, whatever the failure policies say")
	c.Create(cluster.ConfigMaps, manifests.ConfigMap("misspelt", "a", "syncgov.io/kepe=/data"))
	for _, pod := range slices.Clone(release.Pods) {
		pod.Kill()
	}
	c.Patch(cluster.Secrets, "ca", `{data: {key: bmV3}}`)
	c.Patch(cluster.Deployments, "dns", `{spec: {replicas: 2}}`)
}

func TestKeepOnAHookIsNamed(t *testing.T) {
	c := begin(t)
	chart := c.WriteChart(`
apiVersion: v1
kind: Secret
metadata: {name: db, annotations: {syncgov.io/keep: /data/password, helm.sh/hook: "pre-install,pre-upgrade"}}
data: {password: {{ .Values.password | default (randAlphaNum 16) | b64enc }}}
`)
	deploy := func(flags ...string) string {
		c.Helm(tools.Helm4, append([]string{"upgrade", "--install", "db", chart}, flags...)...)
		return c.Get(cluster.Secrets, "db").Get("data.password").Str
	}
	first := deploy()
	require.NotEqual(t, first, deploy(), "keep cannot hold a hook's value")

	const advice = "it has no effect on a hook, which is deleted and created anew each time it runs. Set the value in the chart's values"
	assert.Contains(t, c.Syncgov("doctor", "-n", c.Namespace).Stdout, advice)
	assert.Contains(t, c.Syncgov("explain", "secret/db", "-n", c.Namespace).Stdout, advice)
	assert.Contains(t, c.Syncgov("check", c.WriteFile(c.Unique("hook")+".yaml", c.Helm(tools.Helm4, "template", "db", chart))).Stdout, advice)
	for range 2 {
		assert.Equal(t, "mine", cluster.Decode(deploy("--set=password=mine")))
	}
}
