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

// outlasts checks that a sync is reported and still running past its limit, and then survives its release.
func (a *app) outlasts(wait string, release func()) {
	a.t.Helper()
	assert.Contains(a.t, a.AwaitEvent(a.name, "SyncWaiting"), wait)
	a.Throughout(calm, "it runs on", func() bool { return a.get().Get(manifests.Phase).Str == "Running" })
	release()
	a.awaitValue("last")
	assert.Empty(a.t, a.Events(a.name, "SyncTimedOut"))
	a.AwaitField(cluster.Applications, a.name, manifests.Annotation("syncgov.io/record"), "")
}

func TestASuspendedRolloutIsReportedNotTerminated(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	rollout := manifests.Workload{Kind: manifests.Rollout, Replicas: "1"}
	a.repository.Commit(rollout.String(), manifests.ConfigMap("settings", "last", "argocd.argoproj.io/sync-wave=1"))
	directly(a, manifests.Application{Annotations: limits("10s")})

	// The test plays the Rollouts controller.
	a.destination.AwaitField(cluster.Rollouts, "web", "metadata.name", "web")
	a.destination.Patch(cluster.Rollouts, "web/status", `{status: {observedGeneration: "1", phase: Paused}}`)
	a.outlasts("a person to resume", func() { a.destination.Patch(cluster.Rollouts, "web/status", `{status: {phase: Healthy}}`) })
}

func TestAPruneConfirmationIsReportedNotTerminated(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	a.repository.Commit(settings("first"), manifests.ConfigMap("precious", "1", "argocd.argoproj.io/sync-options=Prune=confirm"))
	directly(a, manifests.Application{Annotations: limits("10s")})
	a.awaitValue("first")
	a.push(settings("last"))
	a.outlasts("a person to confirm pruning", func() {
		a.Patch(cluster.Applications, a.name, fmt.Sprintf(
			`{metadata: {annotations: {argocd.argoproj.io/deletion-approved: %q}}}`, time.Now().UTC().Format(time.RFC3339)))
	})
}

// slowJob is in the first wave. The sync waits for it until the test completes it.
const slowJob = `{apiVersion: batch/v1, kind: Job, metadata: {name: seed},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: seed, image: "seed:1"}]}}}}`

const freeze = `{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*"], manualSync: true}`

// startInProject begins a sync that waits for slowJob, in a project whose windows the test sets.
func startInProject(t *testing.T, annotations []string) (a *app, setWindows func(string)) {
	a = newApp(t, shared.argo)
	setWindows = func(windows string) {
		a.Apply(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], syncWindows: [%s]}}`, a.name, windows))
	}
	setWindows("")
	a.repository.Commit(slowJob, manifests.ConfigMap("settings", "last", "argocd.argoproj.io/sync-wave=1"))
	directly(a, manifests.Application{Project: a.name, Annotations: annotations})
	return a, setWindows
}

func TestASyncCaughtByAWindowIsReportedNotTerminated(t *testing.T) {
	t.Parallel()
	a, setWindows := startInProject(t, limits("15s"))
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
