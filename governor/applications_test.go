package governor

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/kube/runnable"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/test/recorded"
)

var (
	shopKey = types.NamespacedName{Namespace: "argocd", Name: "shop"}
	shopApp = apiclient.Applications.Named(shopKey.Namespace, shopKey.Name)
	// shopStart is the start of the recorded sync, which is stuck on a hook.
	shopStart = time.Date(2026, 12, 25, 7, 9, 19, 0, time.UTC)
)

// appFixture is a governor whose passes the test runs itself, at times of its choosing.
type appFixture struct {
	*governor
	t      *testing.T
	server *apitest.Server
	time   *clocktesting.FakeClock
}

// newAppFixture stores the recorded Application, after merge patches.
func newAppFixture(t *testing.T, values string, changes ...string) *appFixture {
	cfg, err := config.Parse([]byte(values))
	require.NoError(t, err)
	f := &appFixture{t: t, server: apitest.New(t), time: clocktesting.NewFakeClock(shopStart)}
	f.server.Define(apiclient.Applications)
	f.server.Put(apiclient.Applications, recorded.Changed(t, recorded.StuckApplication, changes...))
	runtime := host.New(cfg, f.server.Client, logr.Discard(), f.time)
	f.governor = newGovernor(runtime, f.server.Client)
	f.start(runtime.Run, f.watchApps)
	f.catchUp()
	return f
}

func (f *appFixture) start(loops ...runnable.Loop) {
	var running sync.WaitGroup
	f.t.Cleanup(running.Wait)
	for _, loop := range loops {
		running.Go(func() { loop(f.t.Context()) })
	}
}

// catchUp waits until the informer has the stored version, and the backlog has been told of it.
func (f *appFixture) catchUp() {
	f.t.Helper()
	f.server.Await("the informer has caught up", func() bool {
		app := f.apps.Get(shopKey)
		return app != nil && f.apps.Current() && app.ResourceVersion == f.server.Get(shopApp).ResourceVersion
	})
	f.backlog.Observe(shopKey, f.apps.Get(shopKey), f.time.Now())
}

func (f *appFixture) change(patch string) {
	f.t.Helper()
	f.server.Patch(shopApp, patch)
	f.catchUp()
}

// settleAt runs passes at an age of the sync until one writes nothing, and returns its wait.
func (f *appFixture) settleAt(age time.Duration) time.Duration {
	f.t.Helper()
	f.time.SetTime(shopStart.Add(age))
	for range 20 {
		version := f.server.Get(shopApp).ResourceVersion
		wait, err := f.enforceDeadline(f.t.Context(), shopKey)
		require.NoError(f.t, err)
		if f.catchUp(); wait != atOnce && version == f.server.Get(shopApp).ResourceVersion {
			return wait
		}
	}
	require.FailNow(f.t, "the governor does not come to rest")
	return 0
}

// answer plays Argo CD, which ends a terminating sync.
func (f *appFixture) answer() {
	f.change(`{operation: null, status: {operationState: {phase: Failed, message: Operation terminated, finishedAt: "` + f.time.Now().Format(time.RFC3339) + `"}}}`)
}

func (f *appFixture) field(path string) string {
	return f.server.Get(shopApp).Document.Get(path).String()
}
func (f *appFixture) phase() string         { return f.field("status.operationState.phase") }
func (f *appFixture) record() argocd.Record { return f.apps.Get(shopKey).Operation.Record }

// events waits for a count of Events with a reason, and returns the last.
func (f *appFixture) events(reason string, count int) string {
	f.t.Helper()
	f.server.Await("the Events "+reason, func() bool { return len(f.server.Events(reason)) >= count })
	messages := f.server.Events(reason)
	require.Len(f.t, messages, count)
	return messages[count-1]
}

func TestTheLoopsActOnWatchEventsAlone(t *testing.T) {
	f := newAppFixture(t, "")
	f.server.Put(apiclient.Namespaces, `{metadata: {name: argocd, labels: {syncgov.io/deadlines: audit}}}`)
	f.server.Await("the label is known", func() bool { return f.policyOf(f.apps.Get(shopKey)).Mode == policy.Audit })
	f.time.Step(2 * time.Hour)
	f.start(f.deadlines.run)
	assert.Contains(t, f.events("SyncTimedOut", 1), "Would be terminated")
	assert.Equal(t, "Running", f.phase())

	f.server.Put(apiclient.Namespaces, `{metadata: {name: argocd}}`)
	f.server.Await("the sync is terminated", func() bool { return f.phase() == "Terminating" })
}

func TestHalfOfAChangeToANamespaceEndsNoSync(t *testing.T) {
	f := newAppFixture(t, "mode: audit")
	f.time.Step(2 * time.Hour)
	f.start(f.deadlines.run)
	assert.Contains(t, f.events("SyncTimedOut", 1), "Would be terminated")

	// One write adds both labels, and the watch on the second is behind.
	changedAt := time.Now()
	f.server.Put(apiclient.Namespaces, `{metadata: {name: argocd, labels: {syncgov.io/mode: enforce}}}`)
	time.Sleep(labelSkew / 5)
	f.server.Put(apiclient.Namespaces, `{metadata: {name: argocd, labels: {syncgov.io/mode: enforce, syncgov.io/deadlines: audit}}}`)
	f.server.Await("both labels are known", func() bool { return len(f.namespaces.Labels("argocd")) == 2 })
	if time.Since(changedAt) >= labelSkew {
		t.Skip("the machine is too busy to tell")
	}
	time.Sleep(labelSkew)
	assert.Equal(t, "Running", f.phase())
}

func TestAnnotationsThatAreOutdatedOrInvalid(t *testing.T) {
	f := newAppFixture(t, "sync: {defaults: {syncTimeout: 20m}}", `{metadata: {annotations: {syncgov.io/retryLimit: many,
  syncgov.io/syncTimeout: 1h, syncgov.io/injected: '{"syncTimeout":"1h"}'}}}`)
	wait, err := f.checkAnnotations(t.Context(), shopKey)
	require.NoError(t, err)
	assert.Equal(t, reinjectCheck, wait)
	assert.JSONEq(t, `{"syncgov.io/retryLimit":"many"}`, f.field("metadata.annotations"))
	assert.Contains(t, f.events("InvalidSetting", 1), "Until then, the default applies.")

	f.catchUp()
	wait, err = f.checkAnnotations(t.Context(), shopKey)
	require.NoError(t, err)
	assert.Zero(t, wait)
}

func TestThousandsOfUnknownKeysDoNotHoldUpTheWatch(t *testing.T) {
	f := newAppFixture(t, "")
	app := *f.apps.Get(shopKey)
	app.Subject.Annotations = nil
	for i := range 10000 {
		app.Subject.Annotations = append(app.Subject.Annotations, object.Pair{Key: policy.Prefix + strconv.Itoa(i)})
	}
	assert.Less(t, testing.AllocsPerRun(5, func() { f.enqueue(&app, 0) }), 10000.0)
	assert.Equal(t, 1, f.annotations.queue.Len())
}

func TestALoopOutlivesAnObjectThatPanics(t *testing.T) {
	passes := make(chan string, 16)
	panicked := false
	l := newLoop(logr.Discard(), "test", 1, func(_ context.Context, key types.NamespacedName) (time.Duration, error) {
		if key.Name == "bad" && !panicked {
			panicked = true
			panic("a malformed object")
		}
		passes <- key.Name
		return 0, nil
	})
	l.queue.Add(types.NamespacedName{Name: "bad"})
	l.queue.Add(types.NamespacedName{Name: "good"})
	go l.run(t.Context())
	assert.ElementsMatch(t, []string{"good", "bad"}, []string{<-passes, <-passes})
}
