package governor

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/kube/runnable"
)

var stuckApp = apiclient.Applications.Named("argocd", "shop")

type stuckFixture struct {
	*apitest.Server
	t        *testing.T
	clock    *clocktesting.FakePassiveClock
	governor *governor
}

func stuckStart(t *testing.T) *stuckFixture {
	f := &stuckFixture{Server: apitest.New(t), t: t, clock: clocktesting.NewFakePassiveClock(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))}
	f.Define(apiclient.Applications)
	f.Put(apiclient.Applications, `{metadata: {namespace: argocd, name: shop}, spec: {project: web, syncPolicy: {automated: {selfHeal: true}}}}`)
	cfg, err := config.Parse(nil)
	require.NoError(t, err)
	runtime := host.New(cfg, f.Client, logr.Discard(), f.clock)
	f.governor = newGovernor(runtime, f.Client)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- runnable.OnLeader(runtime.Run, f.governor.run).Start(ctx) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-done)
	})
	f.Await("the Application is known", f.governor.apps.HasSynced)
	return f
}

// change returns once the governor has taken the patch in, so that the clock may move on.
func (f *stuckFixture) change(patch string) {
	f.Patch(stuckApp, patch)
	// The informer handles one change after the other.
	f.Patch(stuckApp, fmt.Sprintf(`{metadata: {labels: {after: %q}}}`, f.Get(stuckApp).ResourceVersion))
	stored := f.Get(stuckApp)
	f.Await("the change is seen", func() bool { return f.governor.apps.Get(stored.Key()).ResourceVersion == stored.ResourceVersion })
}

func (f *stuckFixture) healAfter(pause time.Duration, count int) {
	f.clock.SetTime(f.clock.Now().Add(pause))
	f.change(fmt.Sprintf(`{status: {sync: {status: Synced}, operationState: {phase: Succeeded, startedAt: %[1]q, finishedAt: %[1]q,
  operation: {sync: {revision: abc, autoHealAttemptsCount: %d, resources: [{kind: Deployment, name: web}]}}}}}`, f.clock.Now().Format(time.RFC3339), count))
}

// states gives the label values of each series of syncgov_application_state.
func (f *stuckFixture) states() []string {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(&applicationCollector{sources: []*stuckReporter{f.governor.stuck}})
	return stuckStates(f.t, registry)
}

func stuckStates(t *testing.T, registry prometheus.Gatherer) (states []string) {
	families, err := registry.Gather()
	require.NoError(t, err)
	for _, family := range families {
		if family.GetName() != "syncgov_application_state" {
			continue
		}
		for _, series := range family.GetMetric() {
			var values []string
			for _, label := range series.GetLabel() {
				values = append(values, label.GetValue())
			}
			states = append(states, strings.Join(values, " "))
		}
	}
	return states
}

// wake is the timer's call, and returns when the next is due.
func (f *stuckFixture) wake() time.Duration {
	after, err := f.governor.stuck.check(f.t.Context(), f.Get(stuckApp).Key())
	require.NoError(f.t, err)
	return after
}

func (f *stuckFixture) assertOnlyEventsWereWritten() {
	assert.Empty(f.t, f.Calls(func(call apitest.Call) bool { return call.IsWrite() && call.Resource != apiclient.Events }))
}

func TestASelfHealLoopIsReportedOnceAndForgotten(t *testing.T) {
	f := stuckStart(t)
	for count := 1; count <= 8; count++ {
		f.healAfter(24*time.Hour, count)
		assert.Empty(t, f.states(), "daily drift")
	}
	for count := 9; count <= 14; count++ {
		f.healAfter(time.Second, count)
		f.wake()
	}
	assert.Equal(t, []string{"shop argocd web self-heal-loop"}, f.states())
	f.Await("the Event", func() bool { return len(f.Events("SelfHealLoop")) > 0 })
	require.Len(t, f.Events("SelfHealLoop"), 1)
	assert.Contains(t, f.Events("SelfHealLoop")[0], "abc 5 times in a row, applying Deployment/web again")

	f.clock.SetTime(f.clock.Now().Add(f.wake()))
	assert.Empty(t, f.states())
	assert.Zero(t, f.wake(), "no timer is left")
	f.governor.stuck.mu.Lock()
	defer f.governor.stuck.mu.Unlock()
	assert.Empty(t, f.governor.stuck.series)
	f.assertOnlyEventsWereWritten()
}

func TestAStuckDeletionIsReportedAtItsLimit(t *testing.T) {
	f := stuckStart(t)
	f.change(fmt.Sprintf(`{metadata: {deletionTimestamp: %q, finalizers: [example.com/backup]}}`, f.clock.Now().Format(time.RFC3339)))
	assert.Equal(t, time.Hour, f.wake())
	assert.Empty(t, f.states())

	f.clock.SetTime(f.clock.Now().Add(time.Hour))
	assert.Zero(t, f.wake())
	assert.Equal(t, []string{"shop argocd web deletion-stuck"}, f.states())
	f.Await("the Event", func() bool { return len(f.Events("DeletionStuck")) == 1 })

	f.change(`{metadata: {labels: {syncgov.io/deadlines: "off"}}}`)
	assert.Empty(t, f.states())
	f.assertOnlyEventsWereWritten()
}
