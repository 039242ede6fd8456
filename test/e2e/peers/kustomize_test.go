package peers

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// It defines kinds that helm-controller's test defines too, and so runs before the parallel tests.
func TestAKustomizationAppliesAKeptCountOnceAndGetsItWithoutItsHPA(t *testing.T) {
	c := shared.For(t).NewNamespace()
	c.InstallKustomizeController()()
	reconcile := func(token, spec string) {
		c.Patch(cluster.Kustomizations, "shop", fmt.Sprintf(`{metadata: {annotations: {reconcile.fluxcd.io/requestedAt: %s}}, spec: {%s}}`, token, spec))
		c.AwaitField(cluster.Kustomizations, "shop", `[status.lastHandledReconcileAt,status.conditions.#(type=="Ready").status]`, `["`+token+`","True"]`)
	}
	c.PublishManifests("repo", manifests.Workload{Replicas: "2"}.String()+"---\n"+manifests.HPA(manifests.Deployment, 7))
	createKustomization(c, "shop", "targetNamespace: "+c.Namespace)
	c.AwaitField(cluster.Deployments, "web", "spec.replicas", "7")
	counts := c.Record(cluster.Deployments, "web", "spec.replicas")
	reconcile("first", "")

	t.Log("Later reconciles find no drift, even after the HPA has scaled")
	c.Patch(cluster.Deployments, "web/scale?fieldManager=kube-controller-manager", `{spec: {replicas: 9}}`)
	version := c.Version(cluster.Deployments, "web")
	reconcile("second", "")
	assert.Equal(t, version, c.Version(cluster.Deployments, "web"))

	t.Log("A commit that changes only the count, and drops the HPA, gets its count")
	c.PublishManifests("fixed", manifests.Workload{Replicas: "3"}.String())
	reconcile("third", "sourceRef: {name: fixed}")
	c.AwaitField(cluster.Deployments, "web", "spec.replicas", "3")
	assert.Equal(t, []string{"7", "9", "3"}, counts())
}
