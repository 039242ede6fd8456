package integration

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

var helms = map[string]tools.Tool{"Helm 3": tools.Helm3, "Helm 4": tools.Helm4}

func fixedReplicasChart(c *cluster.Cluster, kind manifests.Kind) string {
	return c.WriteChart(manifests.Workload{Kind: kind, Replicas: "2", Image: "app:{{ .Values.tag }}"}.String())
}

func TestHelmUpgradesAndRollbacksLeaveTheCountAlone(t *testing.T) {
	t.Parallel()
	for name, helm := range helms {
		for _, kind := range []manifests.Kind{manifests.Deployment, manifests.StatefulSet, manifests.Rollout} {
			t.Run(name+"/"+kind.Name, func(t *testing.T) {
				c := begin(t)
				chart := fixedReplicasChart(c, kind)
				c.Helm(helm, "install", "web", chart, "--set=tag=1")
				autoscale(c, kind)
				counts := c.Record(kind.Resource, "web", "spec.replicas")
				c.Helm(helm, "upgrade", "web", chart, "--set=tag=1")
				version := c.Version(kind.Resource, "web")

				c.Helm(helm, "upgrade", "web", chart, "--set=tag=1")
				assert.Equal(t, version, c.Version(kind.Resource, "web"))
				c.Helm(helm, "upgrade", "web", chart, "--set=tag=2")
				assert.Equal(t, "app:2", c.Get(kind.Resource, "web").Get(manifests.Image).Str)
				c.Helm(helm, "rollback", "web", "1")
				assert.Equal(t, "app:1", c.Get(kind.Resource, "web").Get(manifests.Image).Str)
				assert.Equal(t, []string{"7"}, counts())
			})
		}
	}
}

func TestAWorkloadScaledBeforeTheInstallNeedsOneForcedUpgrade(t *testing.T) {
	c := begin(t, "syncgov.io/mode=off")
	chart := fixedReplicasChart(c, manifests.Deployment)
	c.Helm(tools.Helm4, "install", "web", chart, "--set=tag=1")
	autoscale(c, manifests.Deployment)
	c.Patch(cluster.Namespaces, c.Namespace, `{metadata: {labels: {syncgov.io/mode: null}}}`)
	awaitOwner(c, "HorizontalPodAutoscaler/web")
	counts := c.Record(cluster.Deployments, "web", "spec.replicas")

	assert.Contains(t, c.TryHelm(tools.Helm4, "upgrade", "web", chart, "--set=tag=2").String(), "conflict")
	c.Helm(tools.Helm4, "upgrade", "web", chart, "--set=tag=2", "--force-conflicts")
	c.Patch(cluster.HPAs, "web", `{spec: {minReplicas: 8}}`)
	c.AwaitField(cluster.Deployments, "web", "spec.replicas", "8")
	c.Helm(tools.Helm4, "upgrade", "web", chart, "--set=tag=3")
	assert.Equal(t, []string{"7", "8"}, counts())
}

func TestWithoutAnAutoscalerHelm4StillConflicts(t *testing.T) {
	c := begin(t)
	chart := fixedReplicasChart(c, manifests.Deployment)
	c.Helm(tools.Helm4, "install", "web", chart, "--set=tag=1")
	c.Kubectl("scale", "deployment/web", "--replicas=5")
	assert.Contains(t, c.TryHelm(tools.Helm4, "upgrade", "web", chart, "--set=tag=2").String(), "conflict")
}

func TestTurningAutoscalingOffInAStarterChart(t *testing.T) {
	t.Parallel()
	for name, helm := range helms {
		t.Run(name, func(t *testing.T) {
			c, chart := begin(t), filepath.Join(t.TempDir(), "web")
			c.Helm(helm, "create", chart)
			require.NoError(t, os.RemoveAll(filepath.Join(chart, "templates", "tests")))
			c.Helm(helm, "install", "web", chart, "--set=autoscaling.enabled=true,autoscaling.minReplicas=7")
			c.AwaitField(cluster.Deployments, "web", "spec.replicas", "7")

			c.Helm(helm, "upgrade", "web", chart, "--set=replicaCount=2")
			assert.Equal(t, "HorizontalPodAutoscaler/web is gone, so spec.replicas goes from 7 to the 2 that the last deploy asked for.",
				c.AwaitEvent("web", "ReplicasDelivered"))
			assert.EqualValues(t, 2, liveCount(c))
			assert.Empty(t, c.Events("web", "AutoscalerRemoved"))

			c.Helm(helm, "upgrade", "web", chart, "--set=replicaCount=3")
			assert.EqualValues(t, 3, liveCount(c), "the count is Helm's again, with no conflict")
		})
	}
}

func TestHelm3CanSwapReplicasForAnHPAInTwoReleases(t *testing.T) {
	c, hpa := begin(t), "---\n"+manifests.HPA(manifests.Deployment, 2)
	c.Helm(tools.Helm3, "install", "web", c.WriteChart(manifests.Workload{Replicas: "5"}.String()))
	counts := c.Record(cluster.Deployments, "web", "spec.replicas")
	c.Helm(tools.Helm3, "upgrade", "web", c.WriteChart(manifests.Workload{Replicas: "5"}.String()+hpa))
	awaitOwner(c, "HorizontalPodAutoscaler/web")
	c.Helm(tools.Helm3, "upgrade", "web", c.WriteChart(manifests.Workload{}.String()+hpa))
	assert.Equal(t, []string{"5"}, counts())
}

func TestThePriceOfTheHelm4Hook(t *testing.T) {
	c := begin(t)
	chart := fixedReplicasChart(c, manifests.Deployment)
	c.Helm(tools.Helm4, "install", "web", chart, "--set=tag=1")
	c.Apply(manifests.HPA(manifests.Deployment, 1))
	awaitOwner(c, "HorizontalPodAutoscaler/web")
	c.Kubectl("scale", "deployment/web", "--replicas=7")

	c.Patch(cluster.Namespaces, c.Namespace, `{metadata: {labels: {syncgov.io/mode: "off"}}}`)
	awaitOwner(c, "")
	c.Helm(tools.Helm4, "upgrade", "web", chart, "--set=tag=2")
	assert.EqualValues(t, 2, c.Get(cluster.Deployments, "web").Get("spec.replicas").Int(), "no conflict stops the reset")
}

func TestHelm4CanSwapReplicasForAnHPA(t *testing.T) {
	c := begin(t)
	c.Helm(tools.Helm4, "install", "web", c.WriteChart(manifests.Workload{Replicas: "5"}.String()))
	counts := c.Record(cluster.Deployments, "web", "spec.replicas")
	c.Helm(tools.Helm4, "upgrade", "web", c.WriteChart(manifests.Workload{}.String()+"---\n"+manifests.HPA(manifests.Deployment, 2)))
	assert.Equal(t, []string{"5"}, counts())
}
