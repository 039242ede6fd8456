package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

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

func TestAnApplicationWhereArgoCDDoesNotLookIsNoHang(t *testing.T) {
	syncgov, argo := mayRestart(t)
	argo.Create(cluster.ConfigMaps, manifests.ConfigMap("argocd-cm", ""))
	team, startedAt := argo.NewNamespace(), time.Now().Add(-2*time.Hour).UTC().Format(time.RFC3339)
	team.Create(cluster.ConfigMaps, manifests.ConfigMap("argocd-cm", ""))
	startSync(team, manifests.Application{Name: "copied"}, 2*time.Hour)
	for name, mode := range map[string]string{"claims": "enforce", "audited": "audit"} {
		team.Create(cluster.Applications, manifests.Application{Name: name, Labels: []string{"syncgov.io/mode=" + mode}}.String())
		team.Patch(cluster.Applications, name, fmt.Sprintf(`{metadata: {annotations: {syncgov.io/record: '{"v":1,"startedAt":%[1]q,"hung":true}'}}, operation: {sync: {}},
  status: {controllerNamespace: %[2]s, operationState: {phase: Terminating, startedAt: %[1]q, operation: {sync: {}}}}}`, startedAt, team.Namespace))
	}
	for _, name := range []string{"copied", "claims", "audited"} {
		assert.Contains(t, team.AwaitEvent(name, "SyncWaiting"), "Argo CD is not set up to take this Application from its namespace")
		assert.Empty(t, team.Events(name, "SyncHung"))
	}
	team.Await("the metric has them as blocked", func() bool { return syncgov.Metric("syncgov_syncs", "state=blocked") == 3 })
	assert.Zero(t, syncgov.Metric("syncgov_syncs", "state=hung"))
	assert.JSONEq(t, `["blocked","blocked","blocked"]`, gjson.Get(team.Syncgov("status", "-o", "json").Stdout, "applications.#.state").Raw)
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
