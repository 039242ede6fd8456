package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// mayRestart installs syncgov with the right to evict, and returns a handle in Argo CD's namespace.
func mayRestart(t *testing.T) (*cluster.Release, *cluster.Cluster) {
	c := ownCluster(t)
	c.Kubectl("create", "namespace", cluster.ArgoNamespace)
	syncgov := c.Install(cluster.InstallOptions{Values: quickRoll + "sync: {terminationGrace: 1s, restartHungController: true}"})
	argo := c.In(cluster.ArgoNamespace)
	argo.Create(cluster.Pods, manifests.ControllerPod(0))
	return syncgov, argo
}

func TestARestartNeedsToKnowItsPod(t *testing.T) {
	syncgov, argo := mayRestart(t)
	argo.Create(cluster.Applications, manifests.Application{Name: "elsewhere"}.String())
	argo.Patch(cluster.Applications, "elsewhere", `{status: {controllerNamespace: other-argocd}}`)
	argo.Patch(cluster.Applications, "elsewhere", manifests.Syncing(time.Now().Add(-2*time.Hour)))
	assert.Contains(t, argo.AwaitEvent("elsewhere", "RestartSkipped"), `it runs in "other-argocd"`)

	argo.Create(cluster.Pods, manifests.ControllerPod(1))
	startSync(argo, manifests.Application{Name: "sharded"}, 2*time.Hour)
	assert.Contains(t, argo.AwaitEvent("sharded", "RestartSkipped"), "2 pods in argocd match")

	argo.Delete(cluster.Pods, "argocd-application-controller-1")
	startSync(argo, manifests.Application{Name: "first"}, 2*time.Hour)
	argo.AwaitEvent("first", "ControllerRestarted")
	argo.AwaitField(cluster.Pods, "argocd-application-controller-0", "metadata.name", "")

	t.Log("The cooldown outlives the leader")
	argo.Create(cluster.Pods, manifests.ControllerPod(0))
	syncgov.Roll()
	startSync(argo, manifests.Application{Name: "second"}, 2*time.Hour)
	assert.Contains(t, argo.AwaitEvent("second", "RestartSkipped"), "sync.restartCooldown ends in 29m")
	assert.True(t, argo.Get(cluster.Pods, "argocd-application-controller-0").Exists())
}

func TestADisruptionBudgetDelaysARestart(t *testing.T) {
	_, argo := mayRestart(t)
	const pod = "argocd-application-controller-0"
	argo.Patch(cluster.Pods, pod+"/status", `{status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`)
	argo.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: strict}, spec: {maxUnavailable: 0, selector: {}}}`)
	argo.Patch("/apis/policy/v1/poddisruptionbudgets", "strict/status", `{status: {observedGeneration: 1, currentHealthy: 1, desiredHealthy: 1}}`)

	startSync(argo, manifests.Application{Name: "app"}, 2*time.Hour)
	assert.Contains(t, argo.AwaitEvent("app", "RestartSkipped"), "disruption budget")
	assert.True(t, argo.Get(cluster.Pods, pod).Exists())

	argo.Kubectl("delete", "poddisruptionbudget", "strict")
	argo.AwaitEvent("app", "ControllerRestarted")
	argo.AwaitField(cluster.Pods, pod, "metadata.name", "")
}
