package node

import (
	"net/http"
	"strings"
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
	front := c.NewProxy()
	argo := c.StartArgoCD(cluster.ArgoOptions{Via: front})
	argo.Apply(controller)
	syncgov := c.InstallPods("{replicaCount: 1, sync: {restartHungController: true, terminationGrace: 20s}}")
	deploy := func(app string, documents ...string) *cluster.Cluster {
		repository, destination := c.NewRepository(), c.NewNamespace()
		repository.Commit(append(documents, manifests.ConfigMap("settings", "new"))...)
		argo.Create(cluster.Applications, manifests.Application{Name: app, Sources: []string{repository.Source()}, Destination: destination.Namespace}.String())
		return destination
	}
	const pod = "argocd-application-controller-0"
	first := argo.AwaitField(cluster.Pods, pod, "status.phase", "Running").Get("metadata.uid").Str
	expire := func(app string) {
		argo.Patch(cluster.Applications, app, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`)
	}

	t.Log("A deadline ends a hook that runs for ever")
	destination := deploy("migrating", manifests.StuckHook)
	destination.AwaitField(cluster.Pods, "", "items.#.status.phase", `["Running"]`)
	argo.AwaitField(cluster.Applications, "migrating", manifests.Message, "waiting for completion of hook batch/Job/db-migrate")
	expire("migrating")
	assert.Contains(t, argo.AwaitEvent("migrating", "SyncTimedOut"), "Job/db-migrate")
	argo.AwaitField(cluster.Applications, "migrating", manifests.Phase, "Failed")
	destination.AwaitField(cluster.Pods, "", "items.#", "0")
	assert.False(t, destination.Get(cluster.ConfigMaps, "settings").Exists())

	t.Log("A controller whose apply hangs loses its pod")
	front.Withhold(func(r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/configmaps") && !r.URL.Query().Has("dryRun")
	})
	deploy("hung")
	c.Await("the apply hangs", func() bool { return front.Holding.Load() > 0 })
	require.Equal(t, first, argo.Get(cluster.Pods, pod).Get("metadata.uid").Str)
	expire("hung")
	argo.AwaitEvent("hung", "ControllerRestarted")
	c.Await("a new pod runs in its place", func() bool {
		now := argo.Get(cluster.Pods, pod)
		return now.Get("metadata.uid").Str != first && now.Get("status.phase").Str == "Running"
	})
	front.Withhold(nil)
	front.Cut() // As the end of its process would.
	argo.AwaitField(cluster.Applications, "hung", manifests.Phase, "Failed")
	expectSoundPods(t, syncgov)
}
