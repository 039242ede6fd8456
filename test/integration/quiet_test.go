package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// readsEverything is true for a list, and for a watch that begins with the present state.
func readsEverything(call cluster.Call) bool {
	return call.Verb == "list" || call.Query.Get("sendInitialEvents") == "true"
}

func since(start time.Time, selects func(cluster.Call) bool) func(cluster.Call) bool {
	return func(call cluster.Call) bool { return call.At.After(start) && selects(call) }
}

// governs shows that the Application watch is alive.
func governs(c *cluster.Cluster) {
	name := c.Unique("overdue")
	startSync(c, manifests.Application{Name: name}, 2*time.Hour)
	c.AwaitField(cluster.Applications, name, manifests.Phase, "Terminating")
	c.Delete(cluster.Applications, name)
}

func TestWatchesResumeAndRecover(t *testing.T) {
	c := ownCluster(t)
	proxy := c.NewProxy()
	syncgov := c.Install(cluster.InstallOptions{Via: proxy, Values: "{replicaCount: 1, leaderElection: {leaseDuration: 3m}}"})
	governs(c)

	t.Log("Each watch starts from the watch cache, and is as narrow as the design says")
	c.Await("it watches workloads", func() bool {
		return len(c.Calls(cluster.SyncgovUser, func(call cluster.Call) bool { return call.Resource == "deployments" })) > 0
	})
	selectors := map[string]string{}
	for _, call := range c.Calls(cluster.SyncgovUser, readsEverything) {
		assert.Equal(t, "0", call.Query.Get("resourceVersion"), call)
		selectors[call.Resource] = call.Query.Get("labelSelector") + call.Query.Get("fieldSelector")
	}
	assert.Equal(t, "syncgov.io/mode notin (OFF,Off,false,off)", selectors["applications"])
	assert.Equal(t, "metadata.name=syncgov-ca", selectors["secrets"])
	assert.Contains(t, selectors["namespaces"], "syncgov.io/")
	assert.Equal(t, "syncgov.io/hasDeferred", selectors["deployments"])
	for _, unwatched := range []string{"configmaps", "pods", "rollouts"} {
		assert.NotContains(t, selectors, unwatched)
	}

	t.Log("A cut connection resumes")
	isWatch := func(call cluster.Call) bool { return call.Verb == "watch" }
	c.AwaitCalm(calm, "the watches", func() string { return fmt.Sprint(len(c.Calls(cluster.SyncgovUser, isWatch))) })
	cut := time.Now()
	proxy.Cut()
	governs(c)
	assert.Empty(t, c.Calls(cluster.SyncgovUser, since(cut, readsEverything)))
	resumed := c.Calls(cluster.SyncgovUser, since(cut, isWatch))
	require.NotEmpty(t, resumed)
	for _, call := range resumed {
		assert.NotContains(t, []string{"", "0"}, call.Query.Get("resourceVersion"), call)
	}

	t.Log("While the server answers 410, it backs off")
	var attempts atomic.Int64
	var expired atomic.Bool
	expired.Store(true)
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !expired.Load() || !strings.HasSuffix(r.URL.Path, "/applications") || r.URL.Query().Get("watch") != "true" {
			return false
		}
		attempts.Add(1)
		_, _ = fmt.Fprintln(w, `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}}`)
		return true
	})
	proxy.Cut()
	c.Await("it has tried again", func() bool { return attempts.Load() >= 2 })
	c.Throughout(calm, "it is not hammering", func() bool { return attempts.Load() < 10 })
	expired.Store(false)
	governs(c)

	t.Log("After a restart of the API server, it recovers")
	restart := time.Now()
	// As a load balancer, the proxy waits for readiness. A server without its RBAC rules forbids all.
	proxy.Intercept(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	c.RestartAPIServer()
	proxy.Intercept(func(http.ResponseWriter, *http.Request) bool { return false })
	governs(c)
	syncgov.AwaitReachable()
	assert.Less(t, len(c.Calls(cluster.SyncgovUser, since(restart, func(cluster.Call) bool { return true }))), 100)
}

func TestIdleCostsNothing(t *testing.T) {
	c := ownCluster(t)
	syncgov := c.Install(cluster.InstallOptions{})
	syncgov.Leader()
	c.Create(cluster.Applications, manifests.Application{Name: "resting"}.String())
	startSync(c, manifests.Application{Name: "syncing"}, 0)
	c.Create(cluster.Deployments, manifests.Workload{Replicas: "2", Labels: managed}.String())
	work := func() string {
		return fmt.Sprint(syncgov.Metric("syncgov_reconciles_total"), " reconciles, ",
			syncgov.Metric("syncgov_admission_requests_total", "path!=/mutate/self-check"), " calls")
	}
	c.AwaitCalm(calm, "syncgov's work", work)
	start, before := time.Now(), work()

	c.Each(200, func(i int) error {
		status := fmt.Sprintf(`{metadata: {annotations: {argocd.argoproj.io/refresh: "%d"}},
  status: {reconciledAt: %q, health: {status: Progressing}, resources: [{name: web-%[1]d}]}}`, i, time.Now().UTC().Format(time.RFC3339))
		_, err := c.TryPatch(cluster.Applications, []string{"resting", "syncing"}[i%2], status)
		return err
	})
	for i := range 50 {
		for resource, manifest := range map[cluster.Resource]func(string, string, ...string) string{cluster.Secrets: manifests.Secret, cluster.ConfigMaps: manifests.ConfigMap} {
			c.Create(resource, manifest(fmt.Sprint("plain-", i), "1"))
			c.Patch(resource, fmt.Sprint("plain-", i), `{data: null}`)
		}
		c.Patch(cluster.Deployments, "web", fmt.Sprintf(`{spec: {minReadySeconds: %d}}`, i))
		c.Patch(cluster.Deployments, "web/scale", fmt.Sprintf(`{spec: {replicas: %d}}`, i))
	}
	for _, namespace := range []string{"kube-system", cluster.ReleaseNamespace} {
		c.In(namespace).Create(cluster.Secrets, manifests.Secret("unseen", "1", "syncgov.io/keep=bad"))
	}

	c.Throughout(time.Minute, "syncgov has nothing to do", func() bool { return time.Since(start) < 55*time.Second || assert.Equal(t, before, work()) })
	calls := c.Calls(cluster.SyncgovUser, since(start, func(call cluster.Call) bool {
		return call.Resource != "leases" && (call.Verb != "watch" || readsEverything(call))
	}))
	require.LessOrEqual(t, len(calls), 1, calls)
	for _, selfCheck := range calls {
		assert.Equal(t, "All", selfCheck.Query.Get("dryRun"))
	}
}
