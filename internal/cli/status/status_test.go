package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
)

var (
	noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	all  = Query{Target: apiclient.Applications.In("")}
)

func ago(d time.Duration) string { return noon.Add(-d).Format(time.RFC3339) }

func install(api *apitest.Server, values string) {
	api.Put(apiclient.ConfigMaps, fmt.Sprintf(`{metadata: {namespace: ops, name: syncgov,
  labels: {app.kubernetes.io/name: syncgov, app.kubernetes.io/component: config}}, data: {config.yaml: %q}}`,
		"{install: {namespace: ops, name: syncgov}, "+values+"}"))
	api.Put(apiclient.MutatingWebhooks, `{metadata: {name: syncgov, labels: {app.kubernetes.io/name: syncgov}}, webhooks: [{clientConfig: {service: {namespace: ops}}}]}`)
}

func lead(api *apitest.Server, holder string, renewed time.Duration) {
	api.Put(apiclient.Leases, fmt.Sprintf(`{metadata: {namespace: ops, name: syncgov},
  spec: {holderIdentity: %q, renewTime: %q, leaseDurationSeconds: 30}}`, holder, ago(renewed)))
}

func forbid(api *apitest.Server, resource apiclient.Resource) {
	api.Fail(func(call apitest.Call) *apierrors.StatusError {
		if call.Resource == resource {
			return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
		}
		return nil
	})
}

// running is a cluster with a leader, and a sync that has run for 10 minutes.
func running(t *testing.T) *apitest.Server {
	api := apitest.New(t)
	install(api, "")
	lead(api, "pod", time.Second)
	api.Put(apiclient.Applications, `{metadata: {namespace: argocd, name: resting}}`,
		`{metadata: {namespace: argocd, name: shop}, operation: {sync: {revision: abc}}, status: {operationState: {phase: Running, startedAt: "`+ago(10*time.Minute)+`"}}}`)
	return api
}

func read(t *testing.T, api *apitest.Server, query Query) (Report, error) {
	t.Helper()
	cluster, err := inventory.Open(t.Context(), api.Config, nil)
	require.NoError(t, err)
	return query.Read(t.Context(), cluster, noon)
}

func TestTheCountdownStopsWhenNothingIsEnforcing(t *testing.T) {
	for name, test := range map[string]struct {
		change    func(*apitest.Server)
		state     EnforcementState
		left      string
		attention bool
	}{
		"a leader":        {func(*apitest.Server) {}, Active, "50m", false},
		"an expired one":  {func(api *apitest.Server) { lead(api, "pod", time.Minute) }, Down, "not enforced", true},
		"one that left":   {func(api *apitest.Server) { lead(api, "", time.Second) }, NoLeader, "not enforced", true},
		"never a leader":  {func(api *apitest.Server) { api.Delete(apiclient.Leases.Named("ops", "syncgov")) }, NoLeader, "not enforced", true},
		"uninstalled":     {func(api *apitest.Server) { api.Delete(apiclient.ConfigMaps.Named("ops", "syncgov")) }, Absent, "not enforced", false},
		"mode off":        {func(api *apitest.Server) { install(api, "mode: 'off'") }, Disabled, "-", false},
		"no deadlines":    {func(api *apitest.Server) { install(api, "sync: {enabled: false}") }, Disabled, "-", false},
		"none, and down":  {func(api *apitest.Server) { install(api, "sync: {enabled: false}"); lead(api, "pod", time.Minute) }, Down, "-", true},
		"a hidden Lease":  {func(api *apitest.Server) { forbid(api, apiclient.Leases) }, Unknown, "50m", false},
		"a hidden config": {func(api *apitest.Server) { forbid(api, apiclient.ConfigMaps) }, Active, "50m", false},
	} {
		t.Run(name, func(t *testing.T) {
			api := running(t)
			test.change(api)
			report, err := read(t, api, all)
			require.NoError(t, err)
			assert.Equal(t, test.state, report.Enforcement.State)
			assert.Equal(t, test.attention, report.NeedsAttention())

			var table strings.Builder
			require.NoError(t, PrintTable(&table, report.Applications, noon))
			assert.Regexp(t, `shop +\w+ +running +abc +10m +`+test.left+` +0`, table.String())
			assert.NotContains(t, table.String(), "resting")
			text, err := json.Marshal(report)
			require.NoError(t, err)
			assert.Equal(t, test.left == "50m", strings.Contains(string(text), `"deadline"`))
			assert.Equal(t, test.left != "50m", strings.Contains(string(text), `"enforcing":false`))
		})
	}
}

func TestLoopsAndStuckDeletionsNeedAttention(t *testing.T) {
	api := running(t)
	api.Put(apiclient.Applications,
		`{metadata: {namespace: argocd, name: old, deletionTimestamp: "`+ago(3*time.Hour)+`", finalizers: ["example.com/\e[2Jbackup"]}}`,
		`{metadata: {namespace: argocd, name: loop}, spec: {syncPolicy: {automated: {selfHeal: true}}}, status: {sync: {status: OutOfSync},
  operationState: {phase: Succeeded, startedAt: "`+ago(time.Minute)+`", finishedAt: "`+ago(time.Minute)+`",
  operation: {sync: {revision: abc, autoHealAttemptsCount: 6, resources: [{kind: Deployment, name: web}]}}}}}`)
	for name, want := range map[string]string{
		"old":  `deletion-stuck +- +3h +- +0 +no finalizer is Argo CD's.*example.com/ \[2Jbackup\n`,
		"loop": `(?s)self-heal-loop +abc +60s +- +0 +6 self-heals in a row, applying Deployment/web again.*ignoreDifferences.*syncTimeout +1h`,
	} {
		report, err := read(t, api, Query{Target: apiclient.Applications.Named("", name), Idle: true})
		require.NoError(t, err)
		assert.True(t, report.NeedsAttention())
		var detail strings.Builder
		require.NoError(t, PrintDetail(&detail, &report.Applications[0], noon))
		assert.Regexp(t, want, detail.String())
	}
}

func TestWhatASyncIsDoing(t *testing.T) {
	for _, test := range []struct{ state, record, want string }{
		{"phase: Running", `"extraSeconds":1800`, `running .* 80m +0 +extended by 30m`},
		{"phase: Running, message: Sync operation blocked by sync window", `"attempt":1`, `waiting .* 1 +waits for a sync window`},
		{"phase: Terminating", `"attempt":0`, `terminating .* by a person`},
		{"phase: Terminating", `"hung":true`, `hung .* restart its application controller`},
		{"phase: Running", `"overwritten":true`, `hung .* back to Running`},
	} {
		api := running(t)
		api.Patch(apiclient.Applications.Named("argocd", "shop"), fmt.Sprintf(
			`{metadata: {annotations: {syncgov.io/record: '{"v":1,"startedAt":%q,%s}'}}, status: {operationState: {%s}}}`,
			ago(10*time.Minute), test.record, test.state))
		report, err := read(t, api, all)
		require.NoError(t, err)
		var table strings.Builder
		require.NoError(t, PrintTable(&table, report.Applications, noon))
		assert.Regexp(t, test.want, table.String())
	}
}

func TestANameMustFindOneApplication(t *testing.T) {
	api := running(t)
	api.Put(apiclient.Applications, `{metadata: {namespace: team, name: shop}}`)
	_, err := read(t, api, Query{Target: apiclient.Applications.Named("", "shop"), Idle: true})
	require.EqualError(t, err, `2 namespaces have an Application "shop"; write it as argocd/shop`)
	_, err = read(t, api, Query{Target: apiclient.Applications.Named("", "shoe"), Idle: true})
	require.EqualError(t, err, `no Application is named "shoe"`)
}

// screen is the output of a watch, which a test reads as it grows.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(strings.Fields(s.text.String()), " ")
}

// tickingClock stands still but for a test's own steps, and ticks each millisecond.
type tickingClock struct {
	clock.RealClock
	*clocktesting.FakePassiveClock
}

func (c tickingClock) Now() time.Time                  { return c.FakePassiveClock.Now() }
func (c tickingClock) Since(t time.Time) time.Duration { return c.FakePassiveClock.Since(t) }
func (c tickingClock) NewTicker(time.Duration) clock.Ticker {
	return c.RealClock.NewTicker(time.Millisecond)
}

func newWatch(t *testing.T, api *apitest.Server, to *screen) (*Watch, *clocktesting.FakePassiveClock) {
	now := clocktesting.NewFakePassiveClock(noon)
	return &Watch{
		Query: all,
		Clock: tickingClock{FakePassiveClock: now},
		Open:  func() (*inventory.Inventory, error) { return inventory.Open(t.Context(), api.Config, nil) },
		Show:  NewChangePrinter(to, now).Print,
	}, now
}

func TestWatchPrintsEachChange(t *testing.T) {
	api, out := running(t), new(screen)
	watch, now := newWatch(t, api, out)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- watch.Run(ctx) }()
	await := func(text string) {
		t.Helper()
		api.Await(text, func() bool { return strings.Contains(out.String(), text) })
	}
	await("DETAIL argocd shop enforce running abc 10m 50m")

	shop := apiclient.Applications.Named("argocd", "shop")
	api.Patch(shop, `{metadata: {annotations: {syncgov.io/syncTimeout: 30m}}}`)
	await("running abc 10m 20m")
	now.SetTime(noon.Add(time.Minute))
	await("running abc 11m not enforced 0 - Nothing is enforcing deadlines: syncgov is down")
	lead(api, "another", -time.Minute)
	await("running abc 11m 19m 0 - syncgov has a leader again.")

	install(api, "mode: audit")
	await("shop audit running")
	api.Put(apiclient.Namespaces, `{metadata: {name: argocd, labels: {syncgov.io/deadlines: "off"}}}`)
	await("shop off running")
	api.Patch(shop, `{operation: null, status: {operationState: {phase: Succeeded}}}`)
	await("shop off idle")
	stop()
	require.NoError(t, <-done)
	assert.Empty(t, api.Calls(apitest.Call.IsWrite))
}

func TestWatchSaysAtOnceWhatItMayNotSee(t *testing.T) {
	api := running(t)
	forbid(api, apiclient.Applications)
	watch, _ := newWatch(t, api, new(screen))
	assert.True(t, apierrors.IsForbidden(watch.Run(t.Context())))
}

func TestWithoutArgoCDItStillTellsOfSyncgov(t *testing.T) {
	api := apitest.New(t)
	install(api, "")
	lead(api, "pod", time.Minute)
	api.Fail(func(call apitest.Call) *apierrors.StatusError {
		if call.Resource == apiclient.Applications {
			return apierrors.NewNotFound(schema.GroupResource{}, "")
		}
		return nil
	})
	report, err := read(t, api, all)
	require.NoError(t, err)
	assert.Equal(t, Down, report.Enforcement.State)
	assert.True(t, report.NeedsAttention())
	assert.Contains(t, report.AllClear(), "their CRD is not installed")

	_, err = read(t, api, Query{Target: apiclient.Applications.Named("", "shop")})
	require.ErrorContains(t, err, "their CRD is not installed")

	out := new(screen)
	watch, _ := newWatch(t, api, out)
	go func() { _ = watch.Run(t.Context()) }()
	api.Await("a watch says so too", func() bool { return strings.Contains(out.String(), "syncgov is down") })
}
