package e2e

import (
	"fmt"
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

func TestAClosedSyncWindowHoldsARetryBackAndIsReported(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	project := func(windows string) {
		a.Apply(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], syncWindows: [%s]}}`, a.name, windows))
	}
	project("")
	// The first try is stuck on a Job that the test completes before the retry.
	job := `{apiVersion: batch/v1, kind: Job, metadata: {name: seed},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: seed, image: "seed:1"}]}}}}`
	a.repository.Commit(job, manifests.ConfigMap("settings", "last", "argocd.argoproj.io/sync-wave=1"))
	directly(a, manifests.Application{Project: a.name, Annotations: limits("8s", "onSyncTimeout=retry", "retryBackoff=5s")})
	a.awaitMessage("Failed", "waiting for Job/seed to be healthy. Terminated; retry 1 of 3")
	project(`{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*"], manualSync: true}`)
	completeJob(a.destination, "seed")

	assert.Contains(t, a.AwaitEvent(a.name, "SyncWaiting"), "a sync window to open")
	a.Throughout(calm, "nothing is deployed", func() bool { return !a.destination.Get(cluster.ConfigMaps, "settings").Exists() })
	project("")
	a.Await("the retry goes on", func() bool {
		a.Refresh(a.name)
		return a.destination.Get(cluster.ConfigMaps, "settings").Exists()
	})
	a.awaitValue("last")
	assert.Len(t, a.Events(a.name, "SyncTimedOut"), 1)
}
