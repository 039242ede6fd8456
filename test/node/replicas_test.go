package node

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// autoscaledChart asks for one pod of the image in the value tag. Its HPA wants three.
var autoscaledChart = manifests.Workload{Replicas: "1", Image: "app:{{ .Values.tag }}"}.String() + "---\n" + manifests.HPA(manifests.Deployment, 3)

// deployAutoscaled installs that chart, and waits for the HPA's pods.
func deployAutoscaled(c *cluster.Cluster, helm tools.Tool) (chart string) {
	chart = c.WriteChart(autoscaledChart)
	c.Helm(helm, "install", "web", chart, "--set=tag=1")
	c.AwaitField(cluster.Deployments, "web", "status.readyReplicas", "3")
	return chart
}

func TestAHelmUpgradeKeepsTheAutoscalersPods(t *testing.T) {
	for name, helm := range map[string]tools.Tool{"Helm 3": tools.Helm3, "Helm 4": tools.Helm4} {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			chart := deployAutoscaled(c, helm)
			counts := c.Record(cluster.Deployments, "web", "spec.replicas")
			assert.Contains(t, c.Helm(helm, "upgrade", "web", chart, "--set=tag=2"), "stays 3")
			c.AwaitRollout("web")
			c.AwaitField(cluster.Pods, "", "items.#.spec.containers.0.image", `["app:2","app:2","app:2"]`)
			assert.Equal(t, []string{"3"}, counts())
		})
	}
}
