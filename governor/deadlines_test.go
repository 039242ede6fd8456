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

const (
	retryValues = "sync: {defaults: {onSyncTimeout: retry}}"
	// awaitsCanary has the sync wait for a Rollout, behind the health of something else.
	awaitsCanary = `{status: {health: {status: Progressing}, operationState: {message: waiting for healthy state of argoproj.io/Rollout/web, syncResult: {resources: null}}}}`
	pausedCanary = `{kind: Rollout, metadata: {namespace: shop, name: web}, status: {phase: Paused}}`
)

func TestATimeoutIsFollowedByItsRetry(t *testing.T) {
	f := newAppFixture(t, retryValues)
	assert.Equal(t, time.Minute, f.settleAt(59*time.Minute))
	assert.Empty(t, f.server.Calls(func(call apitest.Call) bool { return call.Verb != "list" && call.Verb != "watch" }))

	assert.Equal(t, time.Minute, f.settleAt(time.Hour), "half the grace, when a refresh is due")
	assert.Equal(t, "Terminating", f.phase())
	f.answer()
	assert.InDelta(t, 31.5, f.settleAt(time.Hour).Seconds(), 1.5)
	assert.Equal(t, f.events("SyncTimedOut", 1), f.field("status.operationState.message"))

	f.settleAt(time.Hour + time.Minute)
	assert.Contains(t, f.events("SyncRetried", 1), "Sync of 9677b6c starts again: retry 1 of 3")
	assert.Equal(t, "9677b6cc1eb91e3eb9ff681afe34c340732304f4", f.field("operation.sync.revision"))
}

func TestRecordsOfTheFirstReleaseGoOnMidSync(t *testing.T) {
	stored := func(record string) string { return `{metadata: {annotations: {syncgov.io/record: '` + record + `'}}}` }

	t.Run("released from a pause", func(t *testing.T) {
		f := newAppFixture(t, "", stored(`{"v":1,"startedAt":"2026-12-25T07:09:19Z","attempt":1,"releasedAt":"2026-12-25T09:09:19Z"}`))
		assert.Equal(t, 30*time.Minute, f.settleAt(150*time.Minute))
	})
	t.Run("hung, and restarted", func(t *testing.T) {
		f := newAppFixture(t, "sync: {restartHungController: true, defaults: {onSyncTimeout: retry}}", `{status: {operationState: {phase: Terminating}}}`,
			stored(`{"v":1,"startedAt":"2026-12-25T07:09:19Z","attempt":2,"terminatedAt":"2026-12-25T08:09:19.5Z","cause":"deadline",`+
				`"summary":"Sync of 9677b6c ran 1h, past its 1h limit.","then":"retry","hung":true,"restartedAt":"2026-12-25T08:12:19Z","nudges":3}`))
		assert.Equal(t, 10*time.Second, f.settleAt(63*time.Minute+30*time.Second), "the fourth nudge is next")
		f.answer()
		f.settleAt(64 * time.Minute)
		assert.Contains(t, f.field("status.operationState.message"), "Sync of 9677b6c ran 1h, past its 1h limit. Terminated; retry 3 of 3 in 2m")
	})
}

func TestTheAwaitedWorkloadIsRead(t *testing.T) {
	t.Run("and spares a paused canary", func(t *testing.T) {
		f := newAppFixture(t, "", awaitsCanary)
		f.server.Put(apiclient.Rollouts, pausedCanary)
		assert.Equal(t, 30*time.Second, f.settleAt(2*time.Hour))
		assert.Contains(t, f.events("SyncWaiting", 1), "a person to resume")

		f.server.Patch(apiclient.Rollouts.Named("shop", "web"), `{status: {phase: Progressing}}`)
		f.settleAt(3 * time.Hour)
		assert.Equal(t, "Running", f.phase())
		f.settleAt(4 * time.Hour)
		assert.Equal(t, "Terminating", f.phase())
	})
	t.Run("and a failed read ends nothing", func(t *testing.T) {
		f := newAppFixture(t, "", awaitsCanary)
		f.server.Fail(func(call apitest.Call) *apierrors.StatusError {
			if call.Verb == "get" {
				return apierrors.NewServiceUnavailable("busy")
			}
			return nil
		})
		f.time.Step(2 * time.Hour)
		_, err := f.enforceDeadline(t.Context(), shopKey)
		require.ErrorContains(t, err, "reading rollouts.argoproj.io shop/web")
		assert.Equal(t, "Running", f.phase())
	})
	t.Run("but not its namesake for another cluster", func(t *testing.T) {
		f := newAppFixture(t, "", awaitsCanary, `{spec: {destination: {server: "https://prod.example"}}}`)
		f.server.Put(apiclient.Rollouts, pausedCanary)
		f.settleAt(time.Hour)
		assert.Equal(t, "Terminating", f.phase())
	})
}

func TestAGlobalProjectsWindowHoldsARetryBack(t *testing.T) {
	f := newAppFixture(t, retryValues)
	f.server.Put(apiclient.ConfigMaps, `{metadata: {namespace: argocd, name: argocd-cm}, data: {globalProjects: "[{projectName: freeze}]"}}`)
	f.server.Put(apiclient.AppProjects,
		`{metadata: {namespace: argocd, name: default}, spec: {syncWindows: [{kind: deny, schedule: CRON_TZ=Europe/Berlin, duration: 1h, applications: ["*"]}]}}`,
		`{metadata: {namespace: argocd, name: freeze}, spec: {syncWindows: [{kind: deny, schedule: "0 8 * * *", duration: 1h, applications: ["*"]}]}}`)
	f.settleAt(time.Hour)
	f.answer()
	assert.Equal(t, 30*time.Second, f.settleAt(70*time.Minute))
	assert.Empty(t, f.field("operation"))
	f.settleAt(2 * time.Hour)
	assert.NotEmpty(t, f.field("operation"))
}

func TestAHubThatOverwritesEverythingIsNotFought(t *testing.T) {
	f := newAppFixture(t, "sync: {restartHungController: true}")
	for range 10 {
		f.settleAt(time.Hour)
		f.change(`{metadata: {annotations: null}, status: {operationState: {phase: Running, operation: {info: null}}}}`)
	}
	assert.Contains(t, f.events("SyncHung", 1), "set its phase back to Running")
	assert.Len(t, f.server.Calls(func(call apitest.Call) bool { return call.Verb == "patch" }), 5)
}

func TestAFixThatArgoCDPassedOverIsOfferedAgain(t *testing.T) {
	f := newAppFixture(t, "", `{metadata: {annotations: {argocd.argoproj.io/manifest-generate-paths: .}}, status: {reconciledAt: null, sync: {revision: fix}}}`)
	f.settleAt(time.Hour)
	f.answer()
	f.settleAt(time.Hour)
	assert.Equal(t, f.field("status.operationState.syncResult.revision"), f.field("status.sync.revision"))
	assert.Equal(t, "normal", f.server.Get(shopApp).Annotations.Get("argocd.argoproj.io/refresh"))
}

func TestTheGovernorTellsOfAnExtension(t *testing.T) {
	f := newAppFixture(t, "", `{metadata: {annotations: {syncgov.io/record:
  '{"v":1,"startedAt":"2026-12-25T07:09:19Z","extraSeconds":1800,"extendedAt":"2026-12-25T08:00:00Z","by":"alice"}'}}}`)
	assert.Equal(t, 30*time.Minute, f.settleAt(time.Hour))
	assert.Equal(t, "Sync of 9677b6c was extended by alice; its limit is now 1h30m, which ends at 2026-12-25T08:39:19Z.", f.events("SyncExtended", 1))
}
