package peers

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/flux"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// night is how much later the person on call looks.
const night = 8 * time.Hour

// awaitFlux waits until the commands would give an object a state, if they looked after a delay.
func awaitFlux(t *testing.T, c *cluster.Cluster, name string, delay time.Duration, want flux.State) (status flux.Status) {
	t.Helper()
	address, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	require.NoError(t, err)
	opened, err := inventory.Open(t.Context(), address, nil)
	require.NoError(t, err)
	c.Await(fmt.Sprintf("%s is %s", name, want), func() bool {
		found := opened.Flux(t.Context(), c.Namespace)
		require.Empty(t, found.Unread)
		statuses := found.Judge(func(r *flux.Resource) bool { return r.Namespace == c.Namespace && r.Name == name }, time.Now().Add(delay))
		status = append(statuses, flux.Status{State: "gone"})[0]
		return status.State == want
	})
	return status
}

// follow runs the command with which a piece of advice ends.
func follow(t *testing.T, c *cluster.Cluster, status flux.Status) {
	t.Helper()
	_, command, found := strings.Cut(status.Fix, ": kubectl ")
	require.True(t, found, status.Fix)
	c.Kubectl(strings.Fields(strings.ReplaceAll(command, "'", ""))...)
}

func createKustomization(c *cluster.Cluster, name, spec string) {
	c.Create(cluster.Kustomizations, fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s},
		spec: {interval: 24h, prune: true, sourceRef: {kind: GitRepository, name: repo}, %s}}`, name, spec))
}

func configMapIn(namespace, name, annotations string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: %s, annotations: {%s}}\n", name, namespace, annotations)
}

// The cluster is this test's own, since each of Flux's controllers takes all namespaces.
func TestFollowingTheAdviceOnFluxEndsEachFault(t *testing.T) {
	t.Parallel()
	all := cluster.Start(t, cluster.Options{})
	all.Install(cluster.InstallOptions{Values: sharedValues})
	startKustomizeController := all.InstallKustomizeController()
	all.StartHelmController()

	t.Log("A controller that does not run")
	early := all.NewNamespace()
	early.PublishManifests("repo", configMapIn(early.Namespace, "a", ""))
	createKustomization(early, "early", "")
	assert.Contains(t, awaitFlux(t, early, "early", night, flux.Stuck).Fix, "kustomize-controller is down")
	createKustomization(early, "doomed", "")
	early.Patch(cluster.Kustomizations, "doomed", "{metadata: {finalizers: [finalizers.fluxcd.io]}}")
	early.Delete(cluster.Kustomizations, "doomed")
	assert.Contains(t, awaitFlux(t, early, "doomed", night, flux.DeletionStuck).Fix, "kustomize-controller has the cause, unless it is not running")
	startKustomizeController()
	awaitFlux(t, early, "early", night, flux.Ready)
	awaitFlux(t, early, "doomed", 0, "gone")

	scene := func(name string, play func(*testing.T, *cluster.Cluster)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play(t, all.For(t).NewNamespace())
		})
	}
	scene("a spec that Flux gives up on", invalidSpec)
	scene("a source that stops fetching", failingSource)
	scene("an uninstall whose obstacle is cleared", clearedUninstall)
	scene("the finalizer of another controller", foreignFinalizer)
	scene("a password that each upgrade replaces", churningPassword)
	scene("a kept certificate near its end", ageingCertificate)
	scene("a stalled release", func(t *testing.T, c *cluster.Cluster) {
		missing := c.Namespace + "-missing"
		c.PublishChart("db", c.WriteChart(configMapIn(missing, "a", "")))
		c.Create(cluster.HelmReleases, helmRelease)
		status := awaitFlux(t, c, "db", 0, flux.Stalled)
		assert.Contains(t, status.Detail, `"`+missing+`" not found`)
		assert.Equal(t, 1, c.Syncgov("status", "-n", c.Namespace).Code)
		c.Kubectl("create", "namespace", missing)
		follow(t, c, awaitFlux(t, c, "db", 0, flux.Stalled))
		awaitFlux(t, c, "db", night, flux.Ready)
		assert.Zero(t, c.Syncgov("status", "-n", c.Namespace).Code)
	})
	scene("a release that cannot be uninstalled", func(t *testing.T, c *cluster.Cluster) {
		c.PublishChart("db", c.WriteChart(configMapIn(c.Namespace, "a", "")+"---\n"+configMapIn("missing", "hook", "helm.sh/hook: pre-delete")))
		c.Create(cluster.HelmReleases, helmRelease)
		awaitFlux(t, c, "db", 0, flux.Ready)
		c.Delete(cluster.HelmReleases, "db")
		follow(t, c, awaitFlux(t, c, "db", 0, flux.DeletionStuck))
		awaitFlux(t, c, "db", 0, "gone")
		assert.True(t, c.Get(cluster.ConfigMaps, "a").Exists(), "it is left behind, as the advice says")
	})
	scene("a mode on the release", func(t *testing.T, c *cluster.Cluster) {
		c.PublishChart("db", c.WriteChart("apiVersion: v1\nkind: Secret\nmetadata: {name: db, annotations: {syncgov.io/keep: /data/a}}\ndata: {a: {{ randAlphaNum 9 | b64enc }}}"))
		c.Create(cluster.HelmReleases, strings.Replace(helmRelease, "{name: db}", `{name: db, labels: {syncgov.io/mode: "off"}}`, 1))
		awaitFluxRevision(c, 1)
		values := c.Record(cluster.Secrets, "db", "data.a")
		forceFluxUpgrade(c, 2)
		assert.Len(t, values(), 1, "the label has turned nothing off")
		assert.Contains(t, c.Syncgov("doctor", "-n", c.Namespace).Stdout, "Move it to spec.commonMetadata.labels")
		c.Patch(cluster.HelmReleases, "db", `{metadata: {labels: null}, spec: {commonMetadata: {labels: {syncgov.io/mode: "off"}}}}`)
		c.Await("the value is no longer kept", func() bool { return len(values()) > 1 })
		assert.NotContains(t, c.Syncgov("doctor", "-n", c.Namespace).Stdout, "no effect")
	})

	awaited := func(c *cluster.Cluster) string {
		return "healthChecks: [{apiVersion: v1, kind: ConfigMap, name: awaited, namespace: " + c.Namespace + "}]"
	}
	scene("a chain behind a health check", func(t *testing.T, c *cluster.Cluster) {
		c.PublishManifests("repo", "")
		createKustomization(c, "infra", awaited(c))
		createKustomization(c, "apps", "dependsOn: [{name: infra}]")
		createKustomization(c, "web", "dependsOn: [{name: apps}]")
		c.AwaitField(cluster.Kustomizations, "infra", `status.conditions.#(type=="Healthy").status`, "Unknown")
		for _, name := range []string{"apps", "web"} {
			c.AwaitField(cluster.Kustomizations, name, `status.conditions.#(type=="Ready").reason`, "DependencyNotReady")
		}
		awaitFlux(t, c, "web", 0, flux.Waiting)
		assert.Equal(t, "infra", awaitFlux(t, c, "web", night, flux.Blocked).Root.Name)
		assert.Contains(t, awaitFlux(t, c, "infra", night, flux.Stuck).Detail, "on ConfigMap/awaited")
		c.Create(cluster.ConfigMaps, manifests.ConfigMap("awaited", ""))
		awaitFlux(t, c, "web", night, flux.Ready)
	})
	scene("a health check that times out again and again", func(t *testing.T, c *cluster.Cluster) {
		c.PublishManifests("repo", "")
		createKustomization(c, "infra", "timeout: 30s, retryInterval: 1s, "+awaited(c))
		c.AwaitField(cluster.Kustomizations, "infra", `[status.history.0.lastReconciledStatus,status.conditions.#(type=="Healthy").status]`, `["HealthCheckFailed","Unknown"]`)
		assert.Contains(t, awaitFlux(t, c, "infra", 0, flux.Failing).Detail, "Flux is trying again")
		c.Create(cluster.ConfigMaps, manifests.ConfigMap("awaited", ""))
		awaitFlux(t, c, "infra", night, flux.Ready)
	})
	scene("an apply that fails", func(t *testing.T, c *cluster.Cluster) {
		missing := c.Namespace + "-missing"
		c.PublishManifests("repo", configMapIn(missing, "a", ""))
		createKustomization(c, "apps", "")
		status := awaitFlux(t, c, "apps", 0, flux.Failing)
		c.Kubectl("create", "namespace", missing)
		follow(t, c, status)
		awaitFlux(t, c, "apps", night, flux.Ready)
	})
	scene("dependencies that are suspended, missing or in a circle", func(t *testing.T, c *cluster.Cluster) {
		c.PublishManifests("repo", "")
		dependsOn := map[string]string{"behind": "paused", "typo": "absent", "hen": "egg", "egg": "hen"}
		createKustomization(c, "paused", "suspend: true")
		for name, dependency := range dependsOn {
			createKustomization(c, name, "dependsOn: [{name: "+dependency+"}]")
		}
		for name := range dependsOn {
			c.AwaitField(cluster.Kustomizations, name, `status.conditions.#(type=="Ready").reason`, "DependencyNotReady")
		}
		follow(t, c, awaitFlux(t, c, "behind", 0, flux.Blocked))
		assert.Contains(t, awaitFlux(t, c, "typo", night, flux.Blocked).Fix, "Create "+c.Namespace+"/Kustomization/absent")
		createKustomization(c, "absent", "")
		assert.Contains(t, awaitFlux(t, c, "hen", 0, flux.Blocked).Detail, "in a circle")
		c.Patch(cluster.Kustomizations, "egg", "{spec: {dependsOn: null}}")
		for name := range dependsOn {
			awaitFlux(t, c, name, night, flux.Ready)
		}
	})
}
