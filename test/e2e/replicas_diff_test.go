package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

func TestNoDiffOfArgoCDShowsADeferredCount(t *testing.T) {
	pasteEntry(t, shared.syncgov.Notes, "apps_Deployment")
	t.Parallel()
	for name, options := range map[string]string{
		"client side": "ServerSideDiff=false",
		"server side": "ServerSideDiff=true",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newApp(t, shared.argo)
			workload, hpa := manifests.Workload{Replicas: "2"}, manifests.HPA(manifests.Deployment, 7)
			a.repository.Commit(workload.String(), hpa)
			directly(a, manifests.Application{Annotations: []string{"argocd.argoproj.io/compare-options=" + options}})
			a.destination.AwaitField(cluster.Deployments, "web", "spec.replicas", "7")

			workload.Image = "app:2"
			a.push(workload.String(), hpa)
			deployed := a.destination.AwaitField(cluster.Deployments, "web", manifests.Image, "app:2")
			require.True(t, deployed.Get(manifests.Annotation("syncgov.io/deferred")).Exists())
			a.awaitSynced()

			a.destination.Patch(cluster.Deployments, "web/scale?fieldManager=kube-controller-manager", `{spec: {replicas: 9}}`)
			version := a.destination.Version(cluster.Deployments, "web")
			a.Refresh(a.name)
			a.awaitSynced()
			assert.Equal(t, version, a.destination.Version(cluster.Deployments, "web"))

			a.push(manifests.Workload{Replicas: "3", Image: "app:3"}.String())
			a.destination.AwaitField(cluster.Deployments, "web", "spec.replicas", "3")
			a.awaitSynced()
		})
	}
}
