package integration

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

func TestKeepHoldsAChartsRandomValues(t *testing.T) {
	t.Parallel()
	for name, helm := range helms {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			chart := c.WriteChart(manifests.RandomChart)
			c.Helm(helm, "install", "web", chart)
			secrets := c.Record(cluster.Secrets, "web", "metadata.resourceVersion")
			deployments := c.Record(cluster.Deployments, "web", "metadata.resourceVersion")
			templates := c.Record(cluster.Deployments, "web", "spec.template")
			first := c.Get(cluster.Secrets, "web").Get("data")

			for range 10 {
				c.Helm(helm, "upgrade", "web", chart)
			}
			assert.Len(t, secrets(), 1)
			assert.Len(t, deployments(), 1)

			c.Helm(helm, "upgrade", "web", chart, "--set=rotate=2026")
			c.Helm(helm, "upgrade", "web", chart, "--set=rotate=2026")
			assert.Len(t, secrets(), 2)
			assert.Len(t, templates(), 2, "exactly one rollout")

			data := c.Get(cluster.Secrets, "web").Get("data")
			assert.NotEqual(t, first.Get("password").Str, data.Get("password").Str)
			_, err := tls.X509KeyPair([]byte(cluster.Decode(data.Get(`tls\.crt`).Str)), []byte(cluster.Decode(data.Get(`tls\.key`).Str)))
			require.NoError(t, err)
		})
	}
}

func TestKeepWithKubectl(t *testing.T) {
	c := begin(t)
	const keep = "syncgov.io/keep= /data/value ,\r\n"
	for resource, manifest := range map[cluster.Resource]func(string, string, ...string) string{cluster.Secrets: manifests.Secret, cluster.ConfigMaps: manifests.ConfigMap} {
		c.Apply(manifest("kept", "first", keep))
		before := c.Get(resource, "kept")
		assert.Contains(t, c.Apply(manifest("kept", "second", keep)), "Kept the live value of /data/value.")
		assert.JSONEq(t, before.Raw, c.Get(resource, "kept").Raw, "nothing is stored, not even kubectl's copy of the manifest")

		after := c.Patch(resource, "kept", `{metadata: {labels: {new: label}}, data: null}`)
		assert.Equal(t, before.Get("data").Raw, after.Get("data").Raw)
		assert.Equal(t, "label", after.Get("metadata.labels.new").Str)
	}

	c.Apply(`{apiVersion: v1, kind: Service, metadata: {name: listed, annotations: {syncgov.io/keep: /spec/externalName}}, spec: {type: ExternalName, externalName: one.example}}`)
	assert.Equal(t, "one.example", c.Patch(cluster.Services, "listed", `{spec: {externalName: two.example}}`).Get("spec.externalName").Str)

	assert.Contains(t, c.Apply(manifests.ConfigMap("typo", "1", "syncgov.io/keep=/data/valeu")), "the object has no /data/valeu")
}

func TestKeepAndReplicasTogetherStoreNothing(t *testing.T) {
	c := begin(t)
	workload := manifests.Workload{Replicas: "2", Labels: managed, Annotations: []string{"syncgov.io/keep=/spec/template/spec/containers/0/image"}}
	forcedApply(c, workload.String())
	autoscale(c, manifests.Deployment)
	forcedApply(c, workload.String()) // The deferred count is stored once.
	version := c.Version(cluster.Deployments, "web")
	workload.Image = "app:2"
	forcedApply(c, workload.String())
	assert.Equal(t, version, c.Version(cluster.Deployments, "web"))
}

func TestABadPointerIsRefusedByName(t *testing.T) {
	c := begin(t)
	for pointer, want := range map[string]string{
		"data/password":                          "does not start with /",
		"/data/a~b":                              "has a ~",
		"/metadata/name":                         "identity",
		"/kind":                                  "identity",
		"/metadata/annotations":                  "syncgov's own keys",
		"/metadata/annotations/syncgov.io~1keep": "syncgov's own keys",
	} {
		_, err := c.TryCreate(cluster.Secrets, manifests.Secret("bad", "1", "syncgov.io/keep=/data/value,"+pointer))
		require.ErrorContains(t, err, `"`+pointer+`" `)
		require.ErrorContains(t, err, want)
	}
}

func TestKeepFollowsAVariableThatMoves(t *testing.T) {
	c := begin(t)
	deploy := func(position, env string) {
		workload := manifests.Workload{Annotations: []string{"syncgov.io/keep=/spec/template/spec/containers/0/env/" + position + "/value"}}
		forcedApply(c, workload.String()+"          env: "+env)
	}
	deploy("0", "[{name: TOKEN, value: first}]")
	deploy("1", "[{name: REGION, value: north}, {name: TOKEN, value: second}]")
	assert.JSONEq(t, `["north","first"]`, c.Get(cluster.Deployments, "web").Get("spec.template.spec.containers.0.env.#.value").Raw)
}
