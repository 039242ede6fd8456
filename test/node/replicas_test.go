package node

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

func TestAHelmUpgradeKeepsTheAutoscalersPods(t *testing.T) {
	for name, helm := range map[string]tools.Tool{"Helm 3": tools.Helm3, "Helm 4": tools.Helm4} {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			chart := c.WriteChart(manifests.AutoscaledChart)
			c.Helm(helm, "install", "web", chart, "--set=tag=1")
			c.AwaitField(cluster.Deployments, "web", "status.readyReplicas", "3")
			counts := c.Record(cluster.Deployments, "web", "spec.replicas")
			assert.Contains(t, c.Helm(helm, "upgrade", "web", chart, "--set=tag=2"), "stays 3")
			c.AwaitRollout("web")
			c.AwaitField(cluster.Pods, "", "items.#.spec.containers.0.image", `["app:2","app:2","app:2"]`)
			assert.Equal(t, []string{"3"}, counts())
		})
	}
}
