package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

const (
	selfHeals   = "status.operationState.operation.sync.autoHealAttemptsCount"
	stormWindow = 12 * time.Second
)

// onCall is a cluster whose limits are short enough to be reached in a test.
type onCall struct {
	argo    *cluster.ArgoCD
	syncgov *cluster.Release
	proxy   *cluster.Proxy
}

func TestWhatThePersonOnCallIsTold(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	o := onCall{proxy: c.NewProxy()}
	o.argo = c.StartArgoCD(cluster.ArgoOptions{Via: o.proxy, Flags: []string{"--self-heal-backoff-factor=1"}})
	o.syncgov = c.Install(cluster.InstallOptions{
		Values: fmt.Sprintf("{replicaCount: 1, storms: {limit: 3, window: %s}, sync: {terminationGrace: 10s}}", stormWindow),
	})
	o.syncgov.Leader()
	for name, test := range map[string]func(*testing.T){
		"a self-heal loop":   o.selfHealLoop,
		"a Job with a TTL":   o.jobWithATTL,
		"a Job made a hook":  o.jobMadeAHook,
		"drift now and then": o.occasionalDrift,
		"a stuck deletion":   o.stuckDeletion,
		"notifications":      o.notifications,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// awaitState waits for status and the metric to agree. An idle Application has no series.
func (o onCall) awaitState(a *app, want string) (status gjson.Result) {
	a.t.Helper()
	a.Await("the metric has "+want, func() bool {
		if want == "idle" {
			return o.syncgov.Metric("syncgov_application_state", "name="+a.name) == 0
		}
		return o.syncgov.Metric("syncgov_application_state", "namespace=argocd", "name="+a.name, "project=default", "state="+want) == 1
	})
	a.Await("status has "+want, func() bool {
		status = gjson.Get(a.Syncgov("status", a.name, "-o", "json").Stdout, "applications.0")
		return status.Get("state").Str == want
	})
	return status
}

func (o onCall) selfHealLoop(t *testing.T) {
	a := newApp(t, o.argo)
	commit := a.repository.Commit(settings("git"), manifests.ConfigMap("untouched", "git"))
	directly(a, manifests.Application{})
	a.awaitValue("git")

	var stopped atomic.Bool
	undo := func(object gjson.Result) {
		if object.Get("data.value").Str == "git" && !stopped.Load() {
			_, _ = a.destination.TryPatch(cluster.ConfigMaps, "settings", `{data: {value: theirs}}`) // A failure leaves the Event out.
		}
	}
	a.destination.Watch(cluster.ConfigMaps, "fieldSelector=metadata.name%3Dsettings", undo)
	undo(a.destination.Get(cluster.ConfigMaps, "settings"))

	message := a.AwaitEvent(a.name, "SelfHealLoop")
	assert.Regexp(t, "self-healed "+commit[:7]+` \d+ times in a row, applying ConfigMap/settings again`, message)
	assert.Contains(t, message, "ignoreDifferences")
	assert.Contains(t, o.awaitState(a, "self-heal-loop").Get("detail").Str, "ConfigMap/settings")

	stopped.Store(true)
	a.awaitValue("git")
	o.awaitState(a, "idle")
	assert.GreaterOrEqual(t, a.get().Get(selfHeals).Int(), int64(3), "it cleared with Argo CD's count still up")
	assert.Zero(t, a.applicationWrites(cluster.SyncgovUser))
}

func (o onCall) occasionalDrift(t *testing.T) {
	a := newApp(t, o.argo)
	a.repository.Commit(settings("git"))
	directly(a, manifests.Application{})
	a.awaitValue("git")
	for drift := 1; drift <= 3; drift++ {
		if drift > 1 {
			a.AwaitCalm(stormWindow+2*time.Second, "the last operation", func() string { return a.get().Get("status.operationState").Raw })
		}
		a.destination.Patch(cluster.ConfigMaps, "settings", `{data: {value: edited}}`)
		a.awaitValue("git")
	}
	a.awaitSynced()
	assert.GreaterOrEqual(t, a.get().Get(selfHeals).Int(), int64(3))
	assert.Empty(t, a.Events(a.name, "SelfHealLoop"))
	assert.Zero(t, o.syncgov.Metric("syncgov_application_state", "name="+a.name))
}

func (o onCall) stuckDeletion(t *testing.T) {
	const finalizer = "resources-finalizer.argocd.argoproj.io"
	a := newApp(t, o.argo)
	a.repository.Commit(settings("1"), manifests.ConfigMap("untouched", "1"))
	directly(a, manifests.Application{})
	a.awaitValue("1")
	a.destination.Patch(cluster.ConfigMaps, "settings", `{metadata: {finalizers: [example.com/backup]}}`)
	a.Patch(cluster.Applications, a.name, `{metadata: {finalizers: [`+finalizer+`]}}`)
	a.Delete(cluster.Applications, a.name)
	a.AwaitField(cluster.Applications, a.name, `status.resources.#(name=="untouched").status`, "OutOfSync")
	assert.Empty(t, a.Events(a.name, "DeletionStuck"), "it is within its limit")

	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 5s}}}`)
	message := a.AwaitEvent(a.name, "DeletionStuck")
	assert.Contains(t, message, "past its 5s limit: Argo CD waits for its resources to go, and still lists ConfigMap/settings")
	assert.Contains(t, message, "Finalizers: "+finalizer)
	assert.NotContains(t, message, "ConfigMap/untouched", "only Argo CD's own health message, which can lag, may name it")
	o.awaitState(a, "deletion-stuck")
	assert.Equal(t, 1, a.Syncgov("status", a.name).Code)
	assert.Contains(t, a.Syncgov("doctor").Stdout, "still lists ConfigMap/settings")
	assert.Zero(t, a.applicationWrites(cluster.SyncgovUser))

	a.destination.Patch(cluster.ConfigMaps, "settings", `{metadata: {finalizers: null}}`)
	a.AwaitField(cluster.Applications, a.name, "metadata.name", "")
	a.Await("the series is gone", func() bool { return o.syncgov.Metric("syncgov_application_state", "name="+a.name) == 0 })
}

// receiver collects what a webhook is sent.
type receiver struct {
	mu     sync.Mutex
	bodies []gjson.Result
}

func (r *receiver) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bodies = append(r.bodies, gjson.ParseBytes(body))
}

func (r *receiver) about(a *app, event string) []gjson.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.bodies), func(body gjson.Result) bool {
		return body.Get("name").Str != a.name || body.Get("event").Str != event
	})
}

func (r *receiver) await(a *app, event string) string {
	a.t.Helper()
	a.Await(fmt.Sprintf("the %s of %s is sent", event, a.name), func() bool { return len(r.about(a, event)) > 0 })
	body := r.about(a, event)[0]
	assert.JSONEq(a.t, `["argocd","default"]`, body.Get("[namespace,project]").Raw)
	return body.Get("text").Str
}

func (o onCall) notifications(t *testing.T) {
	var received receiver
	server := httptest.NewServer(&received)
	t.Cleanup(server.Close)

	argo, recipe := o.argo.For(t), filepath.Join(tools.Root(), "examples", "notifications")
	argo.Kubectl("create", "configmap", "argocd-notifications-cm")
	argo.Kubectl("create", "secret", "generic", "argocd-notifications-secret", "--from-literal=syncgov-webhook-url="+server.URL)
	argo.Kubectl("patch", "configmap", "argocd-notifications-cm", "--type=merge", "--patch-file="+filepath.Join(recipe, "argocd-notifications-cm.yaml"))
	argo.Kubectl("patch", "appproject", "default", "--type=merge", "--patch-file="+filepath.Join(recipe, "subscriptions.yaml"))
	forThisTest := *o.argo
	forThisTest.Cluster = argo
	if err := forThisTest.StartNotifications(server.Listener.Addr().String()); err != nil {
		t.Skip(err)
	}

	timedOut, held, hung, healthy := newApp(t, o.argo), newApp(t, o.argo), newApp(t, o.argo), newApp(t, o.argo)
	o.proxy.Withhold(func(r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, hung.destination.Namespace+"/configmaps") && !r.URL.Query().Has("dryRun")
	})
	marker := "withheld-" + time.Now().Format("150405.000000")
	t.Cleanup(func() { // What the end of Argo CD's pod would do.
		for _, file := range append(leftInSharedMemory(marker), leftInSharedMemory(o.proxy.URL())...) {
			_ = os.Remove(file) // Argo CD still runs, and may have been quicker.
		}
	})
	for a, onTimeout := range map[*app]string{timedOut: "waitForUpdate", held: "fail"} {
		a.repository.Commit(manifests.StuckHook, settings("1"))
		directly(a, manifests.Application{Annotations: limits("3s", "onSyncTimeout="+onTimeout)})
	}
	for _, a := range []*app{hung, healthy} {
		a.repository.Commit(settings(marker))
		directly(a, manifests.Application{})
	}
	argo.Await("the apply hangs", func() bool { return o.proxy.Holding.Load() == 1 })
	hung.Patch(cluster.Applications, hung.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`)

	assert.Contains(t, received.await(timedOut, "timeout"), timedOut.name+" timed out: "+timedOut.awaitMessage("Failed", "past its 3s limit"))
	assert.Regexp(t, held.name+" is held: Sync of .* automated syncs are held", received.await(held, "hold"))
	assert.Regexp(t, hung.name+" is hung: Sync of .* did not answer the termination", received.await(hung, "hang"))
	o.awaitState(held, "held")
	o.awaitState(hung, "hung")

	healthy.awaitValue(marker)
	require.Empty(t, slices.Concat(received.about(timedOut, "hold"), received.about(hung, "timeout"),
		received.about(healthy, "timeout"), received.about(healthy, "hold"), received.about(healthy, "hang")))
}
