package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// awaitStatus waits until `syncgov status` gives a state with some words, and returns its entry.
func (a *app) awaitStatus(state, words string) (status gjson.Result) {
	a.t.Helper()
	defer func() {
		if a.t.Failed() {
			a.t.Log(status.Raw)
		}
	}()
	var version string
	a.Await("status has "+state+" with "+words, func() bool {
		if latest := a.Version(cluster.Applications, a.name); latest != version || state == "blocked" { // Only that one comes with time.
			version, status = latest, gjson.Get(a.Syncgov("status", a.name, "-o", "json").Stdout, "applications.0")
		}
		return status.Get("state").Str == state && strings.Contains(status.Get("detail").Str, words)
	})
	return status
}

// needsPerson checks that status, explain and doctor all say so, and returns the cure.
func (a *app) needsPerson(state, words string) string {
	a.t.Helper()
	fix := a.awaitStatus(state, words).Get("fix").Str
	assert.Equal(a.t, 1, a.Syncgov("status", a.name).Code)
	assert.Contains(a.t, a.Syncgov("explain", "application/"+a.name).Stdout, words)
	assert.Regexp(a.t, `warning +syncs +argocd/Application/`+a.name+`: .*`+words, a.Syncgov("doctor", "-n", a.Namespace).Stdout)
	return fix
}

// follow runs the kubectl commands that a cure ends with.
func (a *app) follow(fix string) {
	a.t.Helper()
	commands := strings.Split(fix, "kubectl ")[1:]
	assert.NotEmpty(a.t, commands, fix)
	for _, command := range commands {
		a.Kubectl(strings.Fields(strings.TrimSuffix(command, " && "))...)
	}
}

func (a *app) awaitSeries(syncgov *cluster.Release, state string, want float64) {
	a.t.Helper()
	a.Await("the series of "+state, func() bool {
		return syncgov.Metric("syncgov_application_state", "name="+a.name, "state="+state) == want
	})
}

func TestAnEndedSyncNeedsAPersonUntilALaterOneSucceeds(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	a.repository.Commit(settings("first"), manifests.ConfigMap("old", "1", "argocd.argoproj.io/sync-wave=2"))
	directly(a, manifests.Application{SyncPolicy: "automated: {prune: true}"})
	a.awaitValue("first")
	a.push(slowJob, laterSettings("last")) // It is ended before the wave that prunes.
	a.Await("it waits for the Job", func() bool {
		a.Refresh(a.name) // Until its next pass, Argo CD 3.2 names the later waves instead.
		return strings.Contains(a.get().Get(manifests.Message).Str, "healthy state of batch/Job/seed")
	})
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`)
	fix := a.needsPerson("ended", "waiting for Job/seed")
	a.awaitSeries(shared.syncgov, "ended", 1)

	completeJob(a.destination, "seed")
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1h}}}`)
	a.followArgoCD(fix, "sync")
	a.awaitValue("last")
	a.awaitStatus("idle", "")
	a.awaitSeries(shared.syncgov, "ended", 0)
	assert.False(t, a.destination.Get(cluster.ConfigMaps, "old").Exists())
}

func TestAnApplicationThatDoesNotMoveIsCuredAsAdvised(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	a.repository.Commit(settings("1") + "more: [")
	directly(a, manifests.Application{SyncPolicy: "automated: {}, retry: {limit: 1, backoff: {duration: 1s}}"})
	a.needsPerson("stalled", "cannot compare it with Git: Failed to load target state")

	a.push(manifests.ConfigMap("Not_A_Name", "1"))
	assert.Contains(t, a.needsPerson("failed", "Not_A_Name"), "Push a fix")
	a.awaitSeries(shared.syncgov, "failed", 1)
	a.push(settings("1"), manifests.ConfigMap("old", "1"))
	a.awaitValue("1")
	a.awaitSeries(shared.syncgov, "failed", 0)

	a.destination.Patch(cluster.ConfigMaps, "settings", `{data: {value: edited}}`)
	assert.Contains(t, a.awaitStatus("stalled", "ConfigMap/settings differs from Git").Get("fix").Str, "automated.selfHeal to true")
	a.Patch(cluster.Applications, a.name, `{spec: {syncPolicy: {automated: {selfHeal: true}}}}`)
	a.Refresh(a.name) // Or it takes effect at the next reconcile, minutes later.
	a.awaitValue("1")

	a.push(settings("1"))
	assert.Contains(t, a.awaitStatus("stalled", "ConfigMap/old left Git").Get("fix").Str, "automated.prune to true")
	a.Patch(cluster.Applications, a.name, `{spec: {syncPolicy: {automated: {prune: true}}}}`)
	a.Refresh(a.name)
	a.awaitStatus("idle", "")

	a.push()
	a.followArgoCD(a.awaitStatus("stalled", "wipe out all resources").Get("fix").Str, "sync")
	a.awaitStatus("idle", "")
}

func TestAWaitOfThreeLimitsNeedsAPerson(t *testing.T) {
	t.Parallel()
	const brief = `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`
	t.Run("a protected hook", func(t *testing.T) {
		t.Parallel()
		a := newApp(t, shared.argo)
		a.repository.Commit(manifests.StuckHook, settings("1"))
		directly(a, manifests.Application{Annotations: limits("1h", "protectHooks=db-*")})
		a.awaitStuck()
		a.Patch(cluster.Applications, a.name, brief)
		fix := a.needsPerson("blocked", "the protected hook Job/db-migrate")
		assert.Regexp(t, "hook Job/db-migrate +it has no pod", a.Syncgov("status", a.name).Stdout)
		a.awaitSeries(shared.syncgov, "blocked", 1)
		a.followArgoCD(fix, "terminate-op")
		a.awaitStatus("failed", "Operation terminated")
	})
	t.Run("a paused canary", func(t *testing.T) {
		t.Parallel()
		a := startCanary(t, limits("1s"))
		a.awaitStatus("blocked", "a person to resume Rollout/web")
		a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1h}}}`)
		a.destination.Patch(cluster.Rollouts, "web/status", `{status: {phase: Healthy}}`)
		a.awaitStatus("idle", "")
	})
	t.Run("an invalid window, behind which the worker still answers", func(t *testing.T) {
		t.Parallel()
		a, setWindows := startInProject(t, nil)
		a.awaitMessage("Running", "waiting for healthy state")
		setWindows(`{kind: deny, schedule: nightly, duration: 1h, applications: ["*"]}`)
		a.Await("the window blocks it", func() bool {
			a.Refresh(a.name)
			return strings.Contains(a.get().Get(manifests.Message).Str, "invalid sync windows")
		})
		a.Patch(cluster.Applications, a.name, brief)
		assert.Contains(t, a.awaitStatus("blocked", "a sync window to open").Get("fix").Str, "spec.syncWindows of AppProject/"+a.name)
		a.Await("Argo CD has answered the question", func() bool {
			now := a.get()
			return strings.Contains(now.Get(manifests.Annotation("syncgov.io/record")).Str, "askedAt") &&
				strings.Contains(now.Get(manifests.Message).Str, "invalid sync windows")
		})
		a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1h}}}`)
		completeJob(a.destination, "seed")
		setWindows("")
		a.awaitValue("last")
	})
}

func TestAScaledObjectThatOnlySaysPausedWaitsForNobody(t *testing.T) {
	t.Parallel()
	const scaledObjects = "/apis/keda.sh/v1alpha1/scaledobjects"
	a := newApp(t, shared.argo)
	a.InstallCRDs(tools.KEDACRDs)
	a.repository.Commit(manifests.ScaledObject("autoscaling.keda.sh/paused=true"), laterSettings("last"))
	directly(a, manifests.Application{})
	a.awaitMessage("Running", "waiting for healthy state")
	a.destination.Patch(scaledObjects, "web/status", `{status: {conditions: [{type: Ready, status: "True"}, {type: Paused, status: "True"}]}}`)
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 5s}}}`)
	assert.Contains(t, a.AwaitEvent(a.name, "SyncWaiting"), "a person to resume ScaledObject/web")

	a.destination.Patch(scaledObjects, "web", `{metadata: {annotations: null}}`)
	a.awaitMessage("Failed", "past its 5s limit, waiting for ScaledObject/web")
}
