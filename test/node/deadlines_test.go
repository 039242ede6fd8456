package node

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// controller has the name and the label of Argo CD's application controller, whose process runs outside the node.
const controller = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: argocd-application-controller},
  spec: {selector: {matchLabels: &labels {app.kubernetes.io/name: argocd-application-controller}},
    template: {metadata: {labels: *labels}, spec: {containers: [{name: controller, image: "app:1"}]}}}}`

func TestDeadlinesEndRealPods(t *testing.T) {
	c := ownNode(t)
	argo := c.StartArgoCD(cluster.ArgoOptions{})
	argo.Apply(controller)
	syncgov := c.InstallPods("replicaCount: 1")
	startHook := func(app string) *cluster.Cluster {
		repository, destination := c.NewRepository(), c.NewNamespace()
		repository.Commit(manifests.StuckHook, manifests.ConfigMap("settings", "new"))
		argo.Create(cluster.Applications, manifests.Application{Name: app, Sources: []string{repository.Source()}, Destination: destination.Namespace}.String())
		destination.AwaitField(cluster.Pods, "", "items.#.status.phase", `["Running"]`)
		argo.AwaitField(cluster.Applications, app, manifests.Message, "waiting for completion of hook batch/Job/db-migrate")
		return destination
	}
	expire := func(app string) {
		argo.Patch(cluster.Applications, app, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`)
	}

	t.Log("A deadline ends a hook that runs for ever")
	destination := startHook("migrating")
	expire("migrating")
	assert.Contains(t, argo.AwaitEvent("migrating", "SyncTimedOut"), "Job/db-migrate")
	argo.AwaitField(cluster.Applications, "migrating", manifests.Phase, "Failed")
	destination.AwaitField(cluster.Pods, "", "items.#", "0")
	assert.False(t, destination.Get(cluster.ConfigMaps, "settings").Exists())

	t.Log("A controller that does not answer loses its pod")
	c.InstallPods("{replicaCount: 1, sync: {restartHungController: true, terminationGrace: 2s}}")
	startHook("hung")
	const pod = "argocd-application-controller-0"
	first := argo.AwaitField(cluster.Pods, pod, "status.phase", "Running").Get("metadata.uid").Str
	require.NoError(t, syscall.Kill(argo.ControllerPID(), syscall.SIGSTOP))
	expire("hung")
	argo.AwaitEvent("hung", "ControllerRestarted")
	c.Await("a new pod runs in its place", func() bool {
		now := argo.Get(cluster.Pods, pod)
		return now.Get("metadata.uid").Str != first && now.Get("status.phase").Str == "Running"
	})
	expectSoundPods(t, syncgov)
}
