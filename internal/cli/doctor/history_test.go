package doctor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/cli/clitest"
)

func history(lengths ...time.Duration) string {
	entries := []string{"{revision: old, deployedAt: " + clitest.Ago(0) + "}"} // From before Argo CD recorded the start.
	for i, took := range lengths {
		entries = append(entries, fmt.Sprintf("{revision: %s, deployStartedAt: %s, deployedAt: %s}", strings.Repeat(string(rune('a'+i)), 40), clitest.Ago(took), clitest.Ago(0)))
	}
	return "status: {history: [" + strings.Join(entries, ", ") + "]}"
}

func TestPastSyncsAreHeldAgainstTheLimit(t *testing.T) {
	c := clitest.New(t)
	c.PutApplication("shop", "", history(time.Minute, 12*time.Minute, 10*time.Minute, 25*time.Minute))
	c.PutApplication("db", "annotations: {syncgov.io/syncTimeout: 1h}", history(20*time.Minute))
	c.PutApplication("out", `labels: {syncgov.io/mode: "off"}`, history(9*time.Hour))

	const lengths = "Half took at most 12m, 95% at most 25m, and the longest 25m (argocd/shop)."
	assert.Equal(t, "ok : Of 5 past syncs that succeeded, the limits would have ended 0. "+lengths, found(t, c, History))
	planned := found(t, c, History, "mode: audit", "sync: {defaults: {syncTimeout: 10m}}")
	assert.Contains(t, planned, "info argocd/Application/shop: Its limit of 10m, from the chart value sync.defaults, would have ended 2 of its 4 past syncs: "+
		"ddddddd on 2026-03-01 took 25m, bbbbbbb on 2026-03-01 took 12m.\ninfo : Of 5 past syncs that succeeded, the limits would have ended 2. "+lengths)
}

func TestSyncsThatNeedAPerson(t *testing.T) {
	c := clitest.New(t)
	c.PutApplication("stuck", "", clitest.Syncing(3*time.Hour))
	c.PutApplication("young", "annotations: {syncgov.io/retryLimit: many}", clitest.Syncing(time.Minute))
	c.PutApplication("out", `labels: {syncgov.io/mode: "off"}`, clitest.Syncing(3*time.Hour))
	c.PutApplication("deleting", "deletionTimestamp: "+clitest.Ago(2*time.Hour)+", finalizers: [resources-finalizer.argocd.argoproj.io]", "")
	c.PutApplication("looping", "", `spec: {syncPolicy: {automated: {selfHeal: true}}}, status: {sync: {status: OutOfSync, revision: abc}, operationState: {phase: Succeeded,
		startedAt: `+clitest.Ago(2*time.Second)+`, finishedAt: `+clitest.Ago(time.Second)+`, syncResult: {revision: abc, resources: [{kind: ConfigMap, name: settings, namespace: shop}]},
		operation: {initiatedBy: {automated: true}, sync: {revision: abc, autoHealAttemptsCount: 9, resources: [{kind: ConfigMap, name: settings}]}}}}`)

	assert.Regexp(t, `^warning argocd/Application/deleting: It is stuck deleting: .*resources-finalizer.argocd.argoproj.io.*
warning argocd/Application/looping: It is in a self-heal loop: .*ConfigMap/settings.*
warning argocd/Application/stuck: Sync of 9964e4e ran 3h.*syncTimeout=unlimited
warning argocd/Application/young: syncgov.io/retryLimit: "many".*$`, found(t, c, Syncs))
}

func TestAFullSharedMemoryIsTheControllers(t *testing.T) {
	const full = "write /dev/shm/862955259: no space left on device"
	for state, want := range map[string]bool{
		`phase: Failed, message: "one or more objects failed to apply, reason: Failed to write manifest: ` + full + `"`: true,
		`phase: Failed, message: failed, syncResult: {resources: [{message: "` + full + `"}]}`:                          true,
		`phase: Error, message: "ComparisonError: Failed to load target state: ` + full + `"`:                           false,
		`phase: Error, message: "write /tmp/chart.tgz: no space left on device"`:                                        false,
		`phase: Succeeded, syncResult: {resources: [{message: "` + full + `"}]}`:                                        false,
	} {
		c := clitest.New(t)
		c.PutApplication("shop", "", "status: {operationState: {"+state+"}}")
		if findings := found(t, c, Syncs); want {
			assert.Regexp(t, "^warning argocd/StatefulSet/argocd-application-controller: .*not the repo server's.*argocd/Application/shop.*medium: Memory.*argocd.boundCalls.*rollout restart", findings)
		} else {
			assert.NotContains(t, findings, "application-controller", state)
		}
	}
}
