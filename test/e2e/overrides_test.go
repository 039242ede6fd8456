package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// syncgov runs a command that must succeed.
func (a *app) syncgov(args ...string) string {
	a.t.Helper()
	output := a.Syncgov(args...)
	require.Zero(a.t, output.Code, output.String())
	return output.Stdout
}

func TestExtendHoldsUnderEachOwner(t *testing.T) {
	t.Parallel()
	for name, create := range map[string]creator{"app-of-apps": byParent, "ApplicationSet": byApplicationSet} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newApp(t, shared.argo)
			a.repository.Commit(slowJob, laterSettings("1"))
			ownerSettles := create(a, manifests.Application{})
			a.awaitMessage("Running", "waiting for healthy state")
			assert.Contains(t, a.syncgov("extend", a.name, "30m"), "its limit is now 1h30m")
			assert.Regexp(t, `was extended by \S+;`, a.AwaitEvent(a.name, "SyncExtended"))

			// Only the extension stands between the sync and this limit. The owner writes the Application meanwhile.
			if name == "ApplicationSet" {
				create(a, manifests.Application{Annotations: limits("1s")})
			} else {
				a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`)
				ownerSettles()
			}
			a.AwaitField(cluster.Applications, a.name, manifests.Annotation("syncgov.io/syncTimeout"), "1s")
			a.Throughout(calm, "it runs on", func() bool { return a.get().Get(manifests.Phase).Str == "Running" })
			completeJob(a.destination, "seed")
			a.awaitValue("1")
			a.AwaitField(cluster.Applications, a.name, manifests.Annotation("syncgov.io/record"), "")

			a.awaitSynced() // Argo CD may heal once more, by a comparison from before the sync ended.
			assert.Contains(t, a.Syncgov("extend", a.name, "30m").Stderr, "no sync is running")
			a.push(stuckJob("next"), laterSettings("2"))
			a.awaitMessage("Failed", "past its 1s limit")
		})
	}
}

func TestReleaseLetsAutoSyncGoOnUnderEachOwner(t *testing.T) {
	t.Parallel()
	for name, create := range map[string]creator{"app-of-apps": byParent, "ApplicationSet": byApplicationSet, "RollingSync": byRollingSync} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newApp(t, shared.argo)
			a.repository.Commit(manifests.StuckHook, settings("1"))
			// With these paths, Argo CD looks at a commit once, and the hold has refused that sync.
			create(a, manifests.Application{Annotations: append(limits("5s", "onSyncTimeout=fail"), ownPaths)})
			a.awaitMessage("Failed", "automated syncs are held")
			fix := a.push(settings("2"))
			a.AwaitEvent(a.name, "SyncHeld")
			a.AwaitField(cluster.Applications, a.name, "status.sync.revision", fix)

			a.syncgov("release", a.Namespace+"/"+a.name)
			a.destination.AwaitField(cluster.ConfigMaps, "settings", "data.value", "2")
			assert.Regexp(t, `^The hold was released by \S+; the newer `+fix[:7], a.AwaitEvent(a.name, "HoldReleased"))
			assert.Contains(t, a.Syncgov("release", a.name).Stderr, "there is nothing to release")
		})
	}
}
