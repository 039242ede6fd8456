package governor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
)

// hangAge is when the recorded sync, terminated after an hour, has had its grace.
const hangAge = 62 * time.Minute

func newHangingFixture(t *testing.T, changes ...string) *appFixture {
	f := newAppFixture(t, "sync: {restartHungController: true}", changes...)
	f.putController("0", 0)
	f.settleAt(time.Hour)
	f.settleAt(time.Hour + time.Minute)
	f.answerRefresh()
	return f
}

// answerRefresh plays one of Argo CD's status workers, which go on while another worker hangs.
func (f *appFixture) answerRefresh() {
	f.t.Helper()
	require.Equal(f.t, "normal", f.server.Get(shopApp).Annotations.Get("argocd.argoproj.io/refresh"))
	f.change(`{metadata: {annotations: {argocd.argoproj.io/refresh: null}}}`)
}

func (f *appFixture) putController(shard string, createdAtAge time.Duration) {
	f.server.Put(apiclient.Pods, `{metadata: {namespace: argocd, name: controller-`+shard+`, creationTimestamp: "`+shopStart.Add(createdAtAge).Format(time.RFC3339)+`",
  labels: {app.kubernetes.io/name: argocd-application-controller}}}`)
}

func (f *appFixture) evictions() int {
	return len(f.server.Calls(func(call apitest.Call) bool { return call.Subresource == "eviction" }))
}

func TestASyncThatStaysHungGetsAnotherRestartAfterTheCooldown(t *testing.T) {
	f := newHangingFixture(t)
	assert.Equal(t, 5*time.Second, f.settleAt(hangAge))
	assert.Contains(t, f.events("ControllerRestarted", 1), "Evicted Pod/controller-0")
	f.putController("0", hangAge+time.Second)

	assert.Equal(t, time.Minute, f.settleAt(hangAge+29*time.Minute))
	assert.Equal(t, 1, f.evictions())
	f.settleAt(hangAge + 30*time.Minute)
	assert.Equal(t, 2, f.evictions())
	f.events("ControllerRestarted", 2)
}

func TestNoRestartWhere(t *testing.T) {
	t.Run("the pod is not the only one", func(t *testing.T) {
		f := newHangingFixture(t)
		f.putController("1", 0)
		assert.Equal(t, 30*time.Minute, f.settleAt(hangAge))
		assert.Contains(t, f.events("RestartSkipped", 1), "2 pods in argocd match")
		assert.Zero(t, f.evictions())
	})
	t.Run("another Argo CD runs the sync", func(t *testing.T) {
		f := newHangingFixture(t, `{status: {controllerNamespace: other}}`)
		f.settleAt(hangAge)
		assert.Contains(t, f.events("RestartSkipped", 1), `it runs in "other"`)
		assert.Zero(t, f.evictions())
	})
	t.Run("someone has just restarted it", func(t *testing.T) {
		f := newHangingFixture(t)
		f.putController("0", hangAge-time.Second)
		f.settleAt(hangAge)
		assert.Equal(t, shopStart.Add(hangAge-time.Second), f.record().RestartedAt)
		assert.Zero(t, f.evictions())
	})
	t.Run("an earlier leader's cooldown runs", func(t *testing.T) {
		f := newHangingFixture(t)
		lease := f.restarter.lease()
		f.server.Put(apiclient.Leases, `{metadata: {namespace: `+lease.Namespace+`, name: `+lease.Name+`}, spec: {renewTime: "2026-12-25T08:01:19Z"}}`)
		assert.Equal(t, 20*time.Minute, f.settleAt(hangAge))
		assert.Contains(t, f.events("RestartSkipped", 1), "ends in 20m")
		assert.Zero(t, f.evictions())
	})
	t.Run("Argo CD answers no refresh either, as for a cluster that it skips", func(t *testing.T) {
		f := newAppFixture(t, "sync: {restartHungController: true}")
		f.putController("0", 0)
		for _, age := range []time.Duration{time.Hour, time.Hour + time.Minute, 5 * time.Hour} {
			f.settleAt(age)
		}
		assert.Contains(t, f.events("SyncWaiting", 1), "has no skip-reconcile annotation")
		f.answerRefresh()
		assert.Equal(t, 2*time.Minute, f.settleAt(5*time.Hour), "it gets its grace when it goes on")
		assert.Empty(t, f.server.Events("SyncHung"))
		assert.Zero(t, f.evictions())
	})
	t.Run("Argo CD was told to skip the Application", func(t *testing.T) {
		f := newHangingFixture(t)
		f.change(`{metadata: {annotations: {argocd.argoproj.io/skip-reconcile: "true"}}}`)
		f.settleAt(5 * time.Hour)
		f.change(`{metadata: {annotations: {argocd.argoproj.io/skip-reconcile: null}}}`)
		assert.Equal(t, 2*time.Minute, f.settleAt(5*time.Hour), "it gets its grace when it goes on")
		assert.False(t, f.record().Hung)
		assert.Zero(t, f.evictions())
	})
}

func TestARefusedEvictionIsTriedAgain(t *testing.T) {
	f := newHangingFixture(t)
	f.server.Fail(func(call apitest.Call) *apierrors.StatusError {
		if call.Subresource == "eviction" {
			return apierrors.NewTooManyRequests("the disruption budget forbids it", 0)
		}
		return nil
	})
	_, err := f.restarter.restart(t.Context(), f.apps.Get(shopKey))
	require.ErrorContains(t, err, "disruption budget")
	assert.Contains(t, f.events("RestartSkipped", 1), "will be tried again")

	f.server.Fail(nil)
	f.settleAt(hangAge)
	f.events("ControllerRestarted", 1)
}

func TestAControllerThatIsSilentForEveryClusterIsRestarted(t *testing.T) {
	for name, test := range map[string]struct {
		settings, destination string
		writes                bool
		evictions             int
	}{
		"frozen":                       {"", "name: eu", false, 1},
		"busy with the other cluster":  {"", "name: eu", true, 0},
		"with no other cluster":        {"", "name: in-cluster", false, 0},
		"set to reconcile on webhooks": {`timeout.reconciliation: "0"`, "name: eu", false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newAppFixture(t, "sync: {restartHungController: true}")
			f.putController("0", 0)
			f.server.Put(apiclient.ConfigMaps, `{metadata: {namespace: argocd, name: argocd-cm}, data: {`+test.settings+`}}`)
			reconcileAt := func(age time.Duration) {
				f.time.SetTime(shopStart.Add(age))
				f.server.Put(apiclient.Applications, `{metadata: {namespace: argocd, name: other}, spec: {destination: {`+test.destination+`}}}`)
				f.server.Await("the write is seen", func() bool { return f.pulse.at.Load().Equal(f.time.Now()) })
			}
			reconcileAt(time.Hour)
			for _, age := range []time.Duration{time.Hour, time.Hour + time.Minute, hangAge} {
				f.settleAt(age)
			}
			assert.False(t, f.record().Hung)
			if test.writes {
				reconcileAt(65 * time.Minute)
			}
			f.settleAt(70 * time.Minute)
			assert.Equal(t, test.evictions, f.evictions())
			assert.Equal(t, test.evictions > 0, f.record().Hung)
		})
	}
}

func TestAControllerWithOneClusterIsRestartedOnceItsPodIsUnready(t *testing.T) {
	f := newAppFixture(t, "sync: {restartHungController: true}")
	probed := func(ready string, age time.Duration) {
		f.server.Put(apiclient.Pods, `{metadata: {namespace: argocd, name: controller-0, creationTimestamp: "`+shopStart.Format(time.RFC3339)+`",
  labels: {app.kubernetes.io/name: argocd-application-controller}},
  status: {conditions: [{type: Ready, status: "`+ready+`", lastTransitionTime: "`+shopStart.Add(age).Format(time.RFC3339)+`"}]}}`)
	}
	probed("True", 0)
	for _, age := range []time.Duration{time.Hour, time.Hour + time.Minute, hangAge} {
		f.settleAt(age)
	}
	assert.Equal(t, 2*time.Minute, f.settleAt(80*time.Minute), "a ready controller may be skipping the cluster, and is looked at again")

	probed("False", 81*time.Minute)
	assert.Equal(t, time.Minute, f.settleAt(82*time.Minute))
	assert.False(t, f.record().Hung)
	assert.Zero(t, f.evictions())

	f.settleAt(83 * time.Minute)
	f.events("SyncHung", 1)
	assert.Equal(t, 1, f.evictions())
}
