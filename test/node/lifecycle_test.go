package node

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// duringDeploys does something while a deploy tool asks for one replica again and again. Each
// answer must have the autoscaler's three.
func duringDeploys(t *testing.T, c *cluster.Cluster, do func()) {
	var deploys atomic.Int64
	stop, failure := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(failure)
		for pace := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-stop:
				return
			case <-t.Context().Done():
				return
			case <-pace:
			}
			deploy := manifests.Workload{Replicas: "1", Labels: []string{manifests.FluxLabel}, Annotations: []string{fmt.Sprint("deploy=", deploys.Add(1))}}
			answer, err := c.Do(http.MethodPatch, c.Path(cluster.Deployments, "web")+"?fieldManager=kustomize-controller&force=true",
				"application/apply-patch+yaml", deploy.String())
			if count := answer.Get("spec.replicas").Int(); count != 3 {
				failure <- errors.Join(fmt.Errorf("deploy %d set %d replicas", deploys.Load(), count), err)
				return
			}
		}
	}()
	goesOn := func() {
		target := deploys.Load() + 5
		c.Await("deploys go on", func() bool { return deploys.Load() >= target || len(failure) > 0 })
	}
	goesOn()
	do()
	goesOn()
	close(stop)
	require.NoError(t, <-failure)
}

// awaitPods waits until syncgov has just two pods, both ready.
func awaitPods(syncgov *cluster.Cluster) {
	syncgov.AwaitRollout(cluster.ReleaseName)
	syncgov.AwaitField(cluster.Pods, "", "items.#.status.containerStatuses.0.ready", "[true,true]")
}

// everything lists what the cluster has, by resource and name, but for what Kubernetes itself keeps making.
func everything(c *cluster.Cluster) []string {
	var resources []string
	for resource := range strings.FieldsSeq(c.Kubectl("api-resources", "--verbs=list", "--output=name")) {
		if !strings.HasPrefix(resource, "events") && resource != "componentstatuses" {
			resources = append(resources, resource)
		}
	}
	return strings.Fields(c.Kubectl("get", strings.Join(resources, ","), "--all-namespaces", "--output=name"))
}

func TestFromTheLastReleaseToAnUninstall(t *testing.T) {
	c := ownNode(t)
	syncgov := c.In(cluster.ReleaseNamespace)
	c.Apply(manifests.Workload{Replicas: "1", Labels: []string{manifests.FluxLabel}}.String(), "--server-side", "--field-manager=kustomize-controller")
	c.Apply(manifests.HPA(manifests.Deployment, 3))
	c.AwaitField(cluster.Deployments, "web", "status.readyReplicas", "3")
	c.In("kube-node-lease").AwaitField(cluster.Leases, cluster.NodeName, "metadata.name", cluster.NodeName) // The kubelet may make it late.
	counts, before := c.Record(cluster.Deployments, "web", "spec.replicas"), everything(c)

	t.Log("Install the last release")
	last := tools.Releases[len(tools.Releases)-1]
	c.LoadRelease(last)
	chart, err := last.Chart(t.Context())
	require.NoError(t, err)
	c.HelmPods(chart, "--set-string=image.tag="+string(last))

	t.Log("Upgrade")
	duringDeploys(t, c, func() {
		assert.Contains(t, c.HelmPods(cluster.Chart(), "--reuse-values", "--set-string=image.tag="), "set image.repository")
		awaitPods(syncgov)
	})
	assert.JSONEq(t, fmt.Sprintf(`[[%[1]q,"Never"],[%[1]q,"Never"]]`, config.DefaultImage),
		syncgov.Get(cluster.Pods, "").Get("items.#.spec.containers.0.[image,imagePullPolicy]").Raw)
	assert.Contains(t, c.Syncgov("doctor").Stdout, "Set image.repository")

	t.Log("Restart")
	duringDeploys(t, c, func() {
		syncgov.Kubectl("rollout", "restart", "deployment/"+cluster.ReleaseName)
		awaitPods(syncgov)
	})

	t.Log("Drain the only node: the disruption budget saves one pod, until the other has a place again")
	duringDeploys(t, c, func() {
		_, output, cancel := c.SpawnKubectl("drain", cluster.NodeName, "--pod-selector=app.kubernetes.io/name=syncgov")
		c.Await("one pod is evicted, and the other is not", func() bool {
			return strings.Contains(output(), " evicted") && strings.Contains(output(), "disruption budget")
		})
		cancel()
		c.Kubectl("uncordon", cluster.NodeName)
		awaitPods(syncgov)
	})
	assert.Equal(t, []string{"3"}, counts())
	expectSoundPods(t, syncgov)

	t.Log("Uninstall")
	syncgov.Helm(tools.Helm4, "uninstall", cluster.ReleaseName)
	c.Kubectl("delete", "namespace", cluster.ReleaseNamespace)
	assert.Subset(t, before, everything(c))
}
