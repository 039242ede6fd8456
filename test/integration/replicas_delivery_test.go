package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

func liveCount(c *cluster.Cluster) int64 {
	return c.Get(cluster.Deployments, "web").Get("spec.replicas").Int()
}

func asking(replicas int, annotations ...string) string {
	return manifests.Workload{Replicas: fmt.Sprint(replicas), Labels: managed, Annotations: annotations}.String()
}

// deferUnderKEDA leaves a workload at 8, and a deploy's 12 deferred.
func deferUnderKEDA(t *testing.T, c *cluster.Cluster) {
	const live, wanted = 8, 12
	c.Apply(asking(9) + "---\n" + manifests.ScaledObject())
	awaitOwner(c, "ScaledObject/web")
	scaleAsKEDA(c, manifests.Deployment, live)
	require.Contains(t, c.Apply(asking(wanted)), fmt.Sprintf("stays %d, not %d", live, wanted))
}

// settlesAt waits for a count, and then for longer than the governor takes to act.
func settlesAt(c *cluster.Cluster, want int64) {
	c.AwaitField(cluster.Deployments, "web", "spec.replicas", fmt.Sprint(want))
	c.Throughout(2*calm, "the count stays", func() bool { return liveCount(c) == want })
}

func TestAReleaseThatRemovesKEDAAtZeroGetsItsCount(t *testing.T) {
	t.Parallel()
	for name, helm := range helms {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			c.Helm(helm, "install", "web", c.WriteChart(asking(9)+"---\n"+manifests.ScaledObject()))
			awaitOwner(c, "ScaledObject/web")
			scaleAsKEDA(c, manifests.Deployment, 0)

			c.Helm(helm, "upgrade", "web", c.WriteChart(asking(3)))
			assert.Equal(t, "ScaledObject/web is gone, so spec.replicas goes from 0 to the 3 that the last deploy asked for.", c.AwaitEvent("web", "ReplicasDelivered"))
			assert.EqualValues(t, 3, liveCount(c))
			c.Helm(helm, "upgrade", "web", c.WriteChart(asking(4)))
			assert.EqualValues(t, 4, liveCount(c))
		})
	}
}

func TestWhatBecomesOfADeferredCount(t *testing.T) {
	t.Parallel()
	remove := func(c *cluster.Cluster) { c.Delete(cluster.KEDAScaledObjects, "web") }
	for name, test := range map[string]struct {
		then func(*cluster.Cluster)
		want int64
	}{
		"KEDA is paused": {func(c *cluster.Cluster) { c.Apply(manifests.ScaledObject("autoscaling.keda.sh/paused=true")) }, 12},
		"KEDA breaks": {func(c *cluster.Cluster) {
			c.Patch(cluster.KEDAScaledObjects, "web/status", `{status: {conditions: [{type: Ready, status: "False"}]}}`)
		}, 12},
		"KEDA surges, and goes": {func(c *cluster.Cluster) { scaleAsKEDA(c, manifests.Deployment, 70); remove(c) }, 70},
		"it surges, and is paused": {func(c *cluster.Cluster) {
			scaleAsKEDA(c, manifests.Deployment, 70)
			c.Apply(manifests.ScaledObject("autoscaling.keda.sh/paused=true"))
		}, 70},
		"the surge has ended": {func(c *cluster.Cluster) {
			scaleAsKEDA(c, manifests.Deployment, 70)
			scaleAsKEDA(c, manifests.Deployment, 8)
			remove(c)
		}, 8},
		"KEDA leaves it at 0":    {func(c *cluster.Cluster) { scaleAsKEDA(c, manifests.Deployment, 0); awaitWatches(t); remove(c) }, 12},
		"a person scales":        {func(c *cluster.Cluster) { c.Kubectl("scale", "deployment/web", "--replicas=6"); remove(c) }, 6},
		"a later deploy is held": {func(c *cluster.Cluster) { c.Apply(asking(4)); remove(c) }, 4},
		"one asks for the live":  {func(c *cluster.Cluster) { c.Apply(asking(8)); remove(c) }, 8},
		"one drops replicas":     {func(c *cluster.Cluster) { c.Apply(manifests.Workload{Labels: managed}.String()); remove(c) }, 8},
		"the workload opts out":  {func(c *cluster.Cluster) { c.Kubectl("label", "deployment/web", "syncgov.io/mode=off"); remove(c) }, 8},
		"a dry run asks for 4":   {func(c *cluster.Cluster) { c.Apply(asking(4), "--dry-run=server"); remove(c) }, 12},
	} {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			deferUnderKEDA(t, c)
			test.then(c)
			settlesAt(c, test.want)
			assert.NotContains(t, owners(c, cluster.Deployments), "syncgov")
		})
	}
}

func TestASwappedAutoscalerKeepsTheCountDeferred(t *testing.T) {
	c := begin(t)
	c.Apply(asking(2))
	autoscale(c, manifests.Deployment)
	c.Apply(asking(2) + "---\n" + manifests.ScaledObject())
	awaitOwner(c, "ScaledObject/web")
	c.Delete(cluster.HPAs, "web")
	c.Throughout(2*calm, "the count stays", func() bool { return liveCount(c) == 7 })
	c.Delete(cluster.KEDAScaledObjects, "web")
	c.AwaitField(cluster.Deployments, "web", "spec.replicas", "2")
}

func TestWithNothingDeferredTheCountStaysAndLosesItsOwner(t *testing.T) {
	c := begin(t)
	c.Apply(asking(2))
	autoscale(c, manifests.Deployment)
	awaitOwner(c, "HorizontalPodAutoscaler/web")
	c.Delete(cluster.HPAs, "web")
	assert.Equal(t, "HorizontalPodAutoscaler/web is gone, and spec.replicas stays 7 until a deploy sets it.", c.AwaitEvent("web", "AutoscalerRemoved"))
	c.Await("nobody owns the count", func() bool { return owners(c, cluster.Deployments) == "[]" })
	assert.EqualValues(t, 7, liveCount(c))
}

var asFlux = []string{"--server-side", "--force-conflicts", "--field-manager=kustomize-controller"}

func TestFluxSeesDriftOnceAndGetsItsCount(t *testing.T) {
	c := begin(t)
	flux := c.AsController("kustomize-controller")
	// Flux applies an object only if its dry run differs from the live one in these.
	reconcile := func(manifest string) (applied bool) {
		const compared = "{metadata.labels,metadata.annotations,spec}"
		dryRun, err := flux.Do("PATCH", c.Path(cluster.Deployments, "web")+"?fieldManager=kustomize-controller&force=true&dryRun=All", "application/apply-patch+yaml", manifest)
		require.NoError(t, err)
		if applied = dryRun.Get(compared).Raw != c.Get(cluster.Deployments, "web").Get(compared).Raw; applied {
			flux.Apply(manifest, asFlux...)
		}
		return applied
	}
	flux.Apply(asking(9)+"---\n"+manifests.ScaledObject(), asFlux...)
	awaitOwner(c, "ScaledObject/web")
	scaleAsKEDA(c, manifests.Deployment, 5)
	assert.True(t, reconcile(asking(9)))
	scaleAsKEDA(c, manifests.Deployment, 0)
	assert.False(t, reconcile(asking(9)))

	assert.True(t, reconcile(asking(3)))
	flux.Delete(cluster.KEDAScaledObjects, "web")
	c.AwaitField(cluster.Deployments, "web", "spec.replicas", "3")
}

func TestADeploymentThatARolloutHasTakenOver(t *testing.T) {
	t.Parallel()
	const rollout = `---
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web},
 spec: {replicas: 4, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web, scaleDown: progressively}, strategy: {canary: {}}}}
`
	for name, helm := range helms {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			workload, hpa := manifests.Workload{Replicas: "4"}, "---\n"+manifests.HPA(manifests.Deployment, 1)
			c.Helm(helm, "install", "web", c.WriteChart(workload.String()+hpa+rollout))
			awaitOwner(c, "HorizontalPodAutoscaler/web")
			for _, step := range []int{3, 1, 2, 0} {
				scaled := c.Patch(cluster.Deployments, "web?fieldManager=rollouts-controller", fmt.Sprintf(`{spec: {replicas: %d}}`, step))
				require.EqualValues(t, step, scaled.Get("spec.replicas").Int())
			}
			awaitOwner(c, "Rollout/web has taken this Deployment over")

			workload.Image = "app:2"
			c.Helm(helm, "upgrade", "web", c.WriteChart(workload.String()+rollout))
			assert.Zero(t, liveCount(c))
			c.Helm(helm, "upgrade", "web", c.WriteChart(workload.String()))
			assert.Contains(t, c.AwaitEvent("web", "ReplicasDelivered"), "Rollout/web is gone")
			assert.EqualValues(t, 4, liveCount(c))
		})
	}
}

func TestAScalerThatTheWorkloadNames(t *testing.T) {
	t.Parallel()
	const named = "syncgov.io/scaledBy=downscaler"
	byHelm4 := func(c *cluster.Cluster, manifest string) string {
		return c.Helm(tools.Helm4, "upgrade", "--install", "web", c.WriteChart(manifest))
	}
	for name, test := range map[string]struct {
		deploy deployTool
		path   string
	}{
		"apply, /scale":          {clientSideApply, "web/scale"},
		"forced apply, workload": {forcedApply, "web"},
		"Helm 4, /scale":         {byHelm4, "web/scale"},
		"Helm 4, workload":       {byHelm4, "web"},
	} {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			test.deploy(c, asking(3, named))
			counts := c.Record(cluster.Deployments, "web", "spec.replicas")
			for _, scaled := range []int{12, 0} {
				c.Patch(cluster.Deployments, test.path+"?fieldManager=downscaler", fmt.Sprintf(`{spec: {replicas: %d}}`, scaled))
				for _, tag := range []string{"a", "b"} {
					test.deploy(c, manifests.Workload{Replicas: "3", Image: fmt.Sprint("app:", tag, scaled), Labels: managed, Annotations: []string{named}}.String())
				}
			}
			test.deploy(c, asking(3))
			assert.Equal(t, []string{"3", "12", "0", "3"}, counts())
		})
	}
}

func TestTakingScaledByOffByHandDeliversTheCount(t *testing.T) {
	c := begin(t)
	c.Apply(asking(3, "syncgov.io/scaledBy=downscaler"))
	c.Patch(cluster.Deployments, "web/scale?fieldManager=downscaler", `{spec: {replicas: 0}}`)
	assert.Contains(t, c.Apply(asking(3, "syncgov.io/scaledBy=downscaler")), "stays 0, not 3: field manager downscaler owns it")
	c.Kubectl("annotate", "deployment/web", "syncgov.io/scaledBy-")
	assert.Contains(t, c.AwaitEvent("web", "ReplicasDelivered"), "syncgov.io/scaledBy is gone")
	assert.EqualValues(t, 3, liveCount(c))
}

func TestANamespaceLabelCoversAnOperatorsWorkloadAndItDoesNotSpin(t *testing.T) {
	c := begin(t, "syncgov.io/replicas=enforce")
	operator := c.AsController("operator")
	operator.Create(cluster.Deployments, manifests.Workload{Replicas: "9"}.String())
	c.Apply(manifests.ScaledObject())
	awaitOwner(c, "ScaledObject/web")
	scaleAsKEDA(c, manifests.Deployment, 7)
	reconcile := func(stamp int) int64 {
		patch := fmt.Sprintf(`{metadata: {annotations: {reconciled: "%d"}}, spec: {replicas: 2}}`, stamp)
		return operator.Patch(cluster.Deployments, "web?fieldManager=shop-operator", patch).Get("spec.replicas").Int()
	}
	for range 10 {
		require.EqualValues(t, 7, reconcile(0), "a repeat stores nothing, and so is no spin")
	}

	stamp := 1
	for reconcile(stamp) != 2 {
		stamp++
		require.Less(t, stamp, 20, "it spins")
	}
	assert.Contains(t, c.AwaitEvent("web", "Fight"), ":operator (field manager shop-operator) sets spec.replicas to 2 again")
}
