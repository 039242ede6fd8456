package peers

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

const helmRelease = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db},
  spec: {interval: 1h, chartRef: {kind: HelmChart, name: db}, install: {disableWait: true}, upgrade: {disableWait: true}}}`

// keepByPostRenderer is the recipe of docs/keep.md for a chart that the user does not own.
const keepByPostRenderer = `
spec:
  postRenderers:
    - kustomize:
        patches:
          - target: {kind: Secret, name: db}
            patch: |
              apiVersion: v1
              kind: Secret
              metadata:
                name: db
                annotations:
                  syncgov.io/keep: /data/password
`

func awaitFluxRevision(c *cluster.Cluster, revision int) {
	c.AwaitField(cluster.HelmReleases, "db", "[status.history.0.version,status.history.0.status]", fmt.Sprintf(`[%d,"deployed"]`, revision))
}

// forceFluxUpgrade does what flux reconcile --force does.
func forceFluxUpgrade(c *cluster.Cluster, revision int) {
	c.Patch(cluster.HelmReleases, "db", fmt.Sprintf(
		`{metadata: {annotations: {reconcile.fluxcd.io/requestedAt: "%d", reconcile.fluxcd.io/forceAt: "%[1]d"}}}`, revision))
	awaitFluxRevision(c, revision)
}

func TestFluxsHelmController(t *testing.T) {
	t.Parallel()
	stock := shared.For(t).NewNamespace("syncgov.io/mode=off")
	c := shared.For(t).NewNamespace("syncgov.io/storms=throttle")
	c.StartHelmController()
	install := func(c *cluster.Cluster) (wasReset func() bool) {
		c.PublishChart("db", stormyChart(c))
		c.Create(cluster.HelmReleases, helmRelease)
		awaitFluxRevision(c, 1)
		c.AwaitField(cluster.Deployments, "web", "spec.replicas", "7")
		return followReplicas(c)
	}

	t.Log("Without syncgov, an upgrade resets the count")
	wasReset := install(stock)
	forceFluxUpgrade(stock, 2)
	assert.True(t, wasReset())

	t.Log("With syncgov, forced upgrades pass, however many")
	wasReset = install(c)
	for revision := 2; revision <= 4; revision++ {
		forceFluxUpgrade(c, revision)
	}
	assert.Contains(t, c.AwaitEvent("db", "ValueChurn"), "syncgov.io/keep: /data/password")

	t.Log("So does a changed post-renderer, which here adds keep")
	passwords := c.Record(cluster.Secrets, "db", "data.password")
	c.Patch(cluster.HelmReleases, "db", keepByPostRenderer)
	awaitFluxRevision(c, 5)
	assert.Equal(t, "/data/password", c.Get(cluster.Secrets, "db").Get(manifests.Annotation("syncgov.io/keep")).Str)
	assert.Len(t, passwords(), 1)

	t.Log("Drift detection sees neither the kept count nor its record, and still corrects the rest")
	c.Patch(cluster.Deployments, "web/scale?fieldManager=kube-controller-manager", `{spec: {replicas: 9}}`)
	version := c.Version(cluster.Deployments, "web")
	c.Patch(cluster.HelmReleases, "db", `{spec: {driftDetection: {mode: enabled}}}`)
	c.AwaitField(cluster.HelmReleases, "db", `status.conditions.#(type=="Drifted").status`, "False")
	assert.Empty(t, c.Events("db", "DriftDetected"))
	assert.Equal(t, version, c.Version(cluster.Deployments, "web"))
	c.Kubectl("set", "image", "deployment/web", "web=drifted")
	c.Patch(cluster.HelmReleases, "db", `{metadata: {annotations: {reconcile.fluxcd.io/requestedAt: drifted}}}`)
	c.AwaitField(cluster.Deployments, "web", "["+manifests.Image+",spec.replicas]", `["app:1",9]`)
	c.AwaitField(cluster.HelmReleases, "db", `status.conditions.#(type=="Reconciling")`, "")

	assert.False(t, wasReset())
	assert.Empty(t, c.Events("sh.helm.release.v1.db", "HelmLoop"))
	assert.NotContains(t, c.Syncgov("doctor", "-n", c.Namespace).Stdout, "Release/db")
}
