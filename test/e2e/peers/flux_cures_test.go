package peers

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/gitops/flux"
	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// These are scenes of TestFollowingTheAdviceOnFluxEndsEachFault.

func invalidSpec(t *testing.T, c *cluster.Cluster) {
	c.PublishManifests("repo", "")
	createKustomization(c, "apps", `wait: true, healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "("}]`)
	assert.Contains(t, awaitFlux(t, c, "apps", 0, flux.Stalled).Fix, "Correct its spec")
	c.Patch(cluster.Kustomizations, "apps", "{spec: {healthCheckExprs: null}}")
	awaitFlux(t, c, "apps", night, flux.Ready)
}

// The test plays source-controller's part.
func failingSource(t *testing.T, c *cluster.Cluster) {
	createKustomization(c, "apps", "retryInterval: 1s")
	assert.Contains(t, awaitFlux(t, c, "apps", night, flux.Blocked).Fix, "GitRepository/repo. Create it")
	c.PublishManifests("repo", "")
	awaitFlux(t, c, "apps", night, flux.Ready)

	report := func(condition string) {
		c.Patch(cluster.GitRepositories, "repo/status", "{status: {conditions: ["+condition+"]}}")
	}
	report(strings.NewReplacer("True", "False", "Succeeded", "GitOperationFailed").Replace(cluster.SourceReady))
	c.Patch(cluster.Kustomizations, "apps", "{metadata: {annotations: {reconcile.fluxcd.io/requestedAt: again}}}")
	c.AwaitField(cluster.Kustomizations, "apps", `[status.lastHandledReconcileAt,status.conditions.#(type=="Ready").status]`, `["again","True"]`)
	follow(t, c, awaitFlux(t, c, "apps", 0, flux.Blocked))
	require.True(t, c.Get(cluster.GitRepositories, "repo").Get(manifests.Annotation("reconcile.fluxcd.io/requestedAt")).Exists())
	report(cluster.SourceReady)
	awaitFlux(t, c, "apps", night, flux.Ready)
}

func clearedUninstall(t *testing.T, c *cluster.Cluster) {
	missing := c.Namespace + "-missing"
	c.PublishChart("db", c.WriteChart(configMapIn(c.Namespace, "a", "")+"---\n"+configMapIn(missing, "hook", "helm.sh/hook: pre-delete")))
	c.Create(cluster.HelmReleases, helmRelease)
	awaitFlux(t, c, "db", 0, flux.Ready)
	c.Delete(cluster.HelmReleases, "db")
	assert.Contains(t, awaitFlux(t, c, "db", 0, flux.DeletionStuck).Fix, "Clear the cause, and Flux finishes")
	c.Kubectl("create", "namespace", missing)
	awaitFlux(t, c, "db", 0, "gone")
	assert.False(t, c.Get(cluster.ConfigMaps, "a").Exists())
}

func foreignFinalizer(t *testing.T, c *cluster.Cluster) {
	c.PublishManifests("repo", "")
	createKustomization(c, "apps", "")
	awaitFlux(t, c, "apps", 0, flux.Ready)
	c.Patch(cluster.Kustomizations, "apps", "{metadata: {finalizers: [finalizers.fluxcd.io, example.com/backup]}}")
	c.Delete(cluster.Kustomizations, "apps")
	c.AwaitField(cluster.Kustomizations, "apps", "metadata.finalizers", `["example.com/backup"]`)
	assert.Contains(t, awaitFlux(t, c, "apps", night, flux.DeletionStuck).Fix, "Ask the controller that set the finalizer")
	c.Patch(cluster.Kustomizations, "apps", "{metadata: {finalizers: null}}")
	awaitFlux(t, c, "apps", 0, "gone")
}

func cureForKeep(c *cluster.Cluster) string {
	return gjson.Get(c.Syncgov("doctor", "-n", c.Namespace, "-o", "json").Stdout, `findings.#(check=="keep")#|#(level=="warning").fix`).Str
}

func churningPassword(t *testing.T, c *cluster.Cluster) {
	c.PublishChart("db", c.WriteChart(manifests.PasswordChart))
	c.Create(cluster.HelmReleases, helmRelease)
	awaitFluxRevision(c, 1)
	forceFluxUpgrade(c, 2)
	_, addition, found := strings.Cut(cureForKeep(c), "Add to the HelmRelease's spec: ")
	require.True(t, found)
	passwords := c.Record(cluster.Secrets, "db", "data.password")
	c.Patch(cluster.HelmReleases, "db", "{spec: {"+addition+"}}")
	awaitFluxRevision(c, 3)
	assert.Len(t, passwords(), 1)
	assert.Empty(t, cureForKeep(c))
}

func ageingCertificate(t *testing.T, c *cluster.Cluster) {
	c.PublishChart("db", c.WriteChart(manifests.KeptCertificateChart))
	c.Create(cluster.HelmReleases, helmRelease)
	awaitFluxRevision(c, 1)
	life := pkitest.Days{From: -300, To: 65}
	old := pkitest.CA(t, "ca", life).Issue(t, life, "web")
	c.Patch(cluster.Secrets, "web", manifests.Aged(old.Cert, old.Key))
	require.Equal(t, "flux reconcile helmrelease db -n "+c.Namespace+" --force", cureForKeep(c))
	forceFluxUpgrade(c, 2)
	assert.Empty(t, cureForKeep(c))
}
