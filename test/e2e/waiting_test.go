package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// outlasts gives a waiting sync a short limit. It must be reported, run on, and survive its release.
func (a *app) outlasts(wait string, release func()) {
	a.t.Helper()
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 15s}}}`)
	assert.Contains(a.t, a.AwaitEvent(a.name, "SyncWaiting"), wait)
	a.Throughout(calm, "it runs on", func() bool { return a.get().Get(manifests.Phase).Str == "Running" })
	release()
	a.awaitValue("last")
	assert.Empty(a.t, a.Events(a.name, "SyncTimedOut"))
	a.AwaitField(cluster.Applications, a.name, manifests.Annotation("syncgov.io/record"), "")
}

func TestASuspendedRolloutIsReportedNotTerminated(t *testing.T) {
	t.Parallel()
	a := startCanary(t, limits("1h"))
	a.outlasts("a person to resume", func() { a.destination.Patch(cluster.Rollouts, "web/status", `{status: {phase: Healthy}}`) })
}

// startCanary begins a sync that waits for a Rollout, and pauses it as the Rollouts controller would.
func startCanary(t *testing.T, annotations []string, beside ...string) *app {
	a := newApp(t, shared.argo)
	a.repository.Commit(append(beside, manifests.Workload{Kind: manifests.Rollout, Replicas: "1"}.String(), laterSettings("last"))...)
	directly(a, manifests.Application{Annotations: limits("1h")})
	a.awaitMessage("Running", "waiting for healthy state")
	a.destination.Patch(cluster.Rollouts, "web/status", `{status: {observedGeneration: "1", phase: Paused}}`)
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: `+cluster.Map(annotations...)+`}}`)
	return a
}

func TestARolloutIsJudgedByItselfNotByTheApplicationsHealth(t *testing.T) {
	t.Parallel()
	t.Run("paused while something else is Progressing", func(t *testing.T) {
		t.Parallel()
		a := startCanary(t, limits("2s"), slowJob)
		a.AwaitField(cluster.Applications, a.name, "status.health.status", "Progressing")
		assert.Contains(t, a.AwaitEvent(a.name, "SyncWaiting"), "a person to resume")
		a.Throughout(calm, "it runs on", func() bool { return a.get().Get(manifests.Phase).Str == "Running" })

		a.destination.Patch(cluster.Rollouts, "web/status", `{status: {phase: Progressing}}`)
		a.awaitMessage("Failed", "past its 2s limit")
	})
	t.Run("paused, and superseded by a fix", func(t *testing.T) {
		t.Parallel()
		a := startCanary(t, limits("1h", "supersedeAfter=1s"))
		a.AwaitField(cluster.Applications, a.name, "status.health.status", "Suspended")
		a.push(settings("2"))
		a.awaitValue("2")
		a.AwaitEvent(a.name, "SyncSuperseded")
	})
}

func TestAProtectedHookIsEndedByMaxSyncTimeoutAlone(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	a.repository.Commit(manifests.StuckHook, settings("1"))
	directly(a, manifests.Application{Annotations: limits("1h", "protectHooks=backup, db-*")})
	a.awaitStuck()
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s, syncgov.io/supersedeAfter: 1s}}}`)
	a.AwaitField(cluster.Applications, a.name, "status.sync.revision", a.push(settings("2")))
	assert.Contains(t, a.AwaitEvent(a.name, "SyncWaiting"), "the protected hook Job/db-migrate")
	a.Throughout(calm, "the hook runs on", func() bool {
		return a.get().Get(manifests.Phase).Str == "Running" && a.destination.Get(cluster.Jobs, "db-migrate").Exists()
	})

	a.Patch(cluster.Applications, a.name, `{metadata: {labels: {tier: capped}, annotations: {syncgov.io/supersedeAfter: null}}}`)
	assert.Contains(t, a.AwaitEvent(a.name, "SyncTimedOut"), "past its 3s limit")
}

func TestASkippedApplicationIsLeftAloneUntilArgoCDGoesOn(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	a.repository.Commit(manifests.StuckHook, settings("1"))
	directly(a, manifests.Application{})
	a.awaitStuck()
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {argocd.argoproj.io/skip-reconcile: "true", syncgov.io/syncTimeout: 1s}}}`)
	assert.Contains(t, a.AwaitEvent(a.name, "SyncWaiting"), "skip-reconcile")
	assert.Equal(t, "Running", a.get().Get(manifests.Phase).Str)
	a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {argocd.argoproj.io/skip-reconcile: null}}}`)
	a.awaitMessage("Failed", "past its 1s limit")
}

func TestAPruneConfirmationIsReportedNotTerminated(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	a.repository.Commit(settings("first"), manifests.ConfigMap("precious", "1", "argocd.argoproj.io/sync-options=Prune=confirm"))
	directly(a, manifests.Application{})
	a.awaitValue("first")
	a.push(settings("last"))
	a.awaitMessage("Running", "pruning confirmation")
	a.outlasts("a person to confirm pruning", func() {
		a.Patch(cluster.Applications, a.name, fmt.Sprintf(
			`{metadata: {annotations: {argocd.argoproj.io/deletion-approved: %q}}}`, time.Now().UTC().Format(time.RFC3339)))
	})
}

// stuckJob is in the first wave. The sync waits for it until the test completes it.
func stuckJob(name string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: ` + name + `},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: seed, image: "seed:1"}]}}}}`
}

var slowJob = stuckJob("seed")

// laterSettings is in the second wave.
func laterSettings(value string) string {
	return manifests.ConfigMap("settings", value, "argocd.argoproj.io/sync-wave=1")
}

const freeze = `{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*"], manualSync: true}`

// startInProject begins a sync that waits for slowJob, in a project whose windows the test sets.
func startInProject(t *testing.T, annotations []string) (a *app, setWindows func(string)) {
	a = newApp(t, shared.argo)
	setWindows = func(windows string) {
		a.Apply(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], syncWindows: [%s]}}`, a.name, windows))
	}
	setWindows("")
	a.repository.Commit(slowJob, laterSettings("last"))
	directly(a, manifests.Application{Project: a.name, Annotations: annotations})
	return a, setWindows
}

func TestASyncCaughtByAWindowIsReportedNotTerminated(t *testing.T) {
	t.Parallel()
	a, setWindows := startInProject(t, nil)
	a.awaitMessage("Running", "waiting for healthy state")
	refreshUntil := func(what string, holds func(message string) bool) {
		a.Await(what, func() bool {
			a.Refresh(a.name)
			return holds(a.get().Get(manifests.Message).Str)
		})
	}
	blocked := func(message string) bool { return strings.Contains(message, "blocked by sync window") }
	setWindows(freeze)
	refreshUntil("the window blocks it", blocked)
	a.outlasts("a sync window to open", func() {
		completeJob(a.destination, "seed")
		setWindows("")
		refreshUntil("it goes on", func(message string) bool { return !blocked(message) })
	})
}

func TestAClosedWindowHoldsARetryBack(t *testing.T) {
	t.Parallel()
	a, setWindows := startInProject(t, limits("8s", "onSyncTimeout=retry", "retryBackoff=5s"))
	a.awaitMessage("Failed", "waiting for Job/seed to be healthy. Terminated; retry 1 of 3")
	setWindows(freeze)
	completeJob(a.destination, "seed")

	assert.Contains(t, a.AwaitEvent(a.name, "SyncWaiting"), "is due for a retry, which waits for a sync window to open")
	a.Throughout(calm, "no operation is in a person's way", func() bool { return !a.get().Get("operation").Exists() })
	setWindows("")
	a.awaitValue("last")
	assert.Len(t, a.Events(a.name, "SyncRetried"), 1)
}
