package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

func evictions(c *cluster.Cluster) int {
	return len(c.Calls(cluster.SyncgovUser, func(call cluster.Call) bool { return call.Subresource == "eviction" }))
}

// leftInSharedMemory finds the manifests that Argo CD wrote for applies which have not returned.
func leftInSharedMemory(marker string) []string {
	var left []string
	files, _ := filepath.Glob("/dev/shm/*")
	for _, file := range files {
		if content, err := os.ReadFile(file); err == nil && strings.Contains(string(content), marker) {
			left = append(left, file)
		}
	}
	return left
}

func TestAHungApply(t *testing.T) {
	t.Parallel()
	const values = "replicaCount: 1\nwebhook: {shutdownDelay: 1s}\nleaderElection: {leaseDuration: 5s}\nsync: {terminationGrace: 6s"
	c := cluster.Start(t, cluster.Options{})
	proxy := c.NewProxy()
	argo := c.StartArgoCD(cluster.ArgoOptions{Via: proxy})
	syncgov := c.Install(cluster.InstallOptions{Values: values + "}"})
	argo.AwaitField("/api/v1/serviceaccounts", "default", "metadata.name", "default")
	argo.Create(cluster.Pods, manifests.ControllerPod(0))

	marker := "hung-" + time.Now().Format("150405.000000")
	// What a pod's end does to its /dev/shm. Argo CD's kubeconfig copies name the proxy.
	clearSharedMemory := func() {
		for _, file := range append(leftInSharedMemory(marker), leftInSharedMemory(proxy.URL())...) {
			assert.NoError(t, os.Remove(file))
		}
	}
	t.Cleanup(clearSharedMemory)

	isApply := func(r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/configmaps") && !r.URL.Query().Has("dryRun")
	}

	t.Log("A restart by hand, as the message advises, ends a hung sync")
	proxy.Withhold(isApply)
	single := newApp(t, argo)
	single.repository.Commit(settings(marker))
	directly(single, manifests.Application{})
	c.Await("the apply hangs", func() bool { return proxy.Holding.Load() == 1 })
	single.Patch(cluster.Applications, single.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`)
	single.AwaitEvent(single.name, "SyncHung")
	argo.StartController(cluster.ArgoOptions{Via: proxy})
	clearSharedMemory()
	single.Refresh(single.name)
	single.awaitMessage("Failed", "past its 1s limit")

	t.Log("Ten hung syncs are reported, and cause one eviction when that is allowed")
	apps := make([]*app, 10) // One for each of Argo CD's workers.
	for i := range apps {
		apps[i] = newApp(t, argo)
		apps[i].repository.Commit(settings(marker))
		directly(apps[i], manifests.Application{Annotations: limits("1h", "onSyncTimeout=fail")})
	}
	c.Await("ten applies hang", func() bool { return proxy.Holding.Load() == 10 })
	proxy.Withhold(nil)
	t.Logf("Argo CD %s has left these in /dev/shm: %v", tools.ArgoCDVersion(), leftInSharedMemory(marker))
	assert.Len(t, leftInSharedMemory(marker), 10)

	for _, a := range apps {
		a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 5s}}}`)
	}
	for _, a := range apps {
		message := a.awaitMessage("Terminating", "Argo CD did not answer the termination in 6s")
		assert.Contains(t, message, "needs a restart. Restart its pod and refresh this Application, or set sync.restartHungController.")
		assert.Equal(t, message, a.AwaitEvent(a.name, "SyncHung"))
	}
	c.Await("the metric has all ten as hung", func() bool { return syncgov.Metric("syncgov_syncs", "state=hung") == 10 })
	mayEvict := func() bool {
		return argo.TryKubectl("", "auth", "can-i", "create", "pods", "--subresource=eviction", "--as="+cluster.SyncgovUser).Code == 0
	}
	assert.False(t, mayEvict())
	assert.Zero(t, evictions(c))

	syncgov.Upgrade(values + ", restartHungController: true}")
	assert.True(t, mayEvict())
	argo.AwaitField(cluster.Pods, "argocd-application-controller-0", "metadata.name", "")
	argo.StartController(cluster.ArgoOptions{Via: proxy})
	clearSharedMemory()
	argo.Create(cluster.Pods, manifests.ControllerPod(0))

	for _, a := range apps {
		a.awaitMessage("Failed", "Terminated; automated syncs are held")
	}
	first := apps[0]
	first.Patch(cluster.Applications, first.name, `{metadata: {annotations: {syncgov.io/onSyncTimeout: waitForUpdate, syncgov.io/syncTimeout: 1h}}}`)
	first.push(settings("2"))
	first.awaitValue("2")
	assert.Equal(t, 1, evictions(c))
	assert.InDelta(t, 1, syncgov.Metric("syncgov_actions_total", "reason=ControllerRestarted"), 0)

	t.Log("A backlog of terminations, longer than the grace, is not a hang")
	syncgov.Upgrade(values + ", restartHungController: true, restartCooldown: 1s}")
	argo.StartController(cluster.ArgoOptions{Via: proxy, Flags: []string{"--operation-processors=1"}})
	for i := range apps {
		apps[i] = newApp(t, argo)
		apps[i].repository.Commit(manifests.StuckHook, settings("1"))
		directly(apps[i], manifests.Application{})
	}
	for _, a := range apps {
		a.awaitStuck()
	}
	proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodDelete {
			<-time.After(1500 * time.Millisecond) // A slow API server, not a wait of the test's.
		}
		return false
	})
	asked := time.Now()
	for _, a := range apps {
		a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`)
	}
	for _, a := range apps {
		a.awaitMessage("Failed", "past its 1s limit")
		assert.Empty(t, a.Events(a.name, "SyncHung"))
	}
	require.Greater(t, time.Since(asked), 12*time.Second, "the backlog must outlast the grace")
	assert.Equal(t, 1, evictions(c))
}

func TestAnApplyThatHangsWhenAGlobalProjectsWindowOpens(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	proxy := c.NewProxy()
	argo := c.StartArgoCD(cluster.ArgoOptions{Via: proxy})
	c.Install(cluster.InstallOptions{Values: "{replicaCount: 1, sync: {terminationGrace: 2s}}"})
	marker := "window-" + time.Now().Format("150405.000000")
	t.Cleanup(func() {
		for _, file := range append(leftInSharedMemory(marker), leftInSharedMemory(proxy.URL())...) {
			assert.NoError(t, os.Remove(file))
		}
	})
	setWindows := func(windows string) {
		argo.Apply(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: global}, spec: {syncWindows: [` + windows + `]}}`)
		// Argo CD keeps a project merged with the global ones until that project itself changes.
		argo.Kubectl("annotate", "--overwrite", "appproject", "default", "changed="+c.Unique("change"))
	}
	argo.Patch(cluster.ConfigMaps, "argocd-cm", `{data: {globalProjects: "[{projectName: global, labelSelector: {}}]"}}`)
	setWindows("")

	a := newApp(t, argo)
	a.repository.Commit(slowJob, laterSettings(marker))
	directly(a, manifests.Application{})
	a.awaitMessage("Running", "waiting for healthy state")
	setWindows(freeze)
	a.Await("the window blocks it", func() bool {
		a.Refresh(a.name)
		return strings.Contains(a.get().Get(manifests.Message).Str, "blocked by sync window")
	})
	completeJob(a.destination, "seed")
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`)
	assert.Contains(t, a.AwaitEvent(a.name, "SyncWaiting"), "a sync window to open")
	a.Throughout(calm, "it runs on", func() bool { return a.get().Get(manifests.Phase).Str == "Running" })

	proxy.Withhold(func(r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/configmaps") && !r.URL.Query().Has("dryRun")
	})
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1h}}}`)
	setWindows("")
	a.Await("the apply hangs", func() bool {
		a.Refresh(a.name)
		return proxy.Holding.Load() > 0
	})
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`)
	assert.Regexp(t, `^Sync of \w+ ran \w+, past its 1s limit\. Argo CD did not answer`, a.AwaitEvent(a.name, "SyncHung"))
}

func TestTheRetryCountIsExactThoughTheGovernorDiesAtEveryStep(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	argo := c.StartArgoCD(cluster.ArgoOptions{})
	argo.StartApplicationSets()
	proxy := c.NewProxy()
	syncgov := c.Install(cluster.InstallOptions{Via: proxy, Values: "{replicaCount: 1, leaderElection: {leaseDuration: 4s}}"})

	// Each write lands, and the governor dies before it hears so. While it is down, so is the
	// webhook, and the ApplicationSet is free to strip the record annotation.
	proxy.Withhold(func(r *http.Request) bool {
		return r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/applications/")
	})
	a := newApp(t, argo)
	// A worker that is still applying would overwrite the record's other copy, and the timeout would
	// pass for a person's termination. So a write that comes that early is turned away.
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPatch || !strings.Contains(r.URL.Path, "/applications/") {
			return false
		}
		app, err := a.TryGet(cluster.Applications, a.name)
		busy := err != nil || app.Get(manifests.Phase).Str == "Running" && !strings.Contains(app.Get(manifests.Message).Str, "completion of hook")
		if busy {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return busy
	})
	a.repository.Commit(manifests.StuckHook, settings("1"))
	syncs := a.countSyncs()
	byApplicationSet(a, manifests.Application{Annotations: limits("3s", "onSyncTimeout=retry", "retryLimit=2", "retryBackoff=1s")})

	deaths := 0
	for done := false; !done; {
		c.Await("the governor writes", func() bool {
			done = strings.Contains(a.get().Get(manifests.Message).Str, "that was retry 2 of 2") && a.get().Get(manifests.Phase).Str == "Failed"
			return done || proxy.Holding.Load() > 0
		})
		syncgov.Pods[0].Kill()
		c.Await("its call is gone", func() bool { return proxy.Holding.Load() == 0 })
		deaths++
		syncgov.StartPods(1)
	}
	syncgov.Leader()
	a.AwaitCalm(calm, "the Application", func() string { return a.Version(cluster.Applications, a.name) })
	assert.Equal(t, 3, syncs())
	assert.GreaterOrEqual(t, deaths, 6)
}
