package override

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/deadline"
	"github.com/syncgov/syncgov/test/recorded"
)

var (
	shop = apiclient.Applications.Named("argocd", "shop")
	// start is that of the recorded sync.
	start = time.Date(2026, 12, 25, 7, 9, 19, 0, time.UTC)
)

const (
	capped = "sync: {rules: [{match: {names: [shop]}, maxSyncTimeout: 2h}]}"
	fails  = "sync: {defaults: {onSyncTimeout: fail}}"
	held   = `{operation: null, status: {reconciledAt: null, sync: {revision: fix}, operationState: {phase: Failed, operation: {info: [{name: syncgov.io/record,
  value: '{"v":1,"startedAt":"2026-12-25T07:09:19Z","cause":"deadline","summary":"It ran long.","then":"fail","closed":true}'}]}}}}`
)

func given(t *testing.T, values string, age time.Duration, changes ...string) (*apitest.Server, Command) {
	server := apitest.New(t)
	server.Put(apiclient.ConfigMaps, `{"metadata":{"namespace":"syncgov-system","name":"syncgov",
"labels":{"app.kubernetes.io/name":"syncgov","app.kubernetes.io/component":"config"}},"data":{"config.yaml":`+rawjson.Quote(values)+`}}`)
	server.Put(apiclient.Applications, recorded.Changed(t, recorded.StuckApplication, changes...))
	cluster, err := inventory.Open(t.Context(), server.Config, nil)
	require.NoError(t, err)
	return server, Command{Cluster: cluster, Clock: clocktesting.NewFakePassiveClock(start.Add(age)), App: types.NamespacedName{Name: "shop"}}
}

func (c Command) stored(server *apitest.Server) *inventory.Application {
	return c.Cluster.Application(new(server.Get(shop)))
}

func TestExtend(t *testing.T) {
	for name, test := range map[string]struct {
		values    string
		age, want time.Duration
		more      []time.Duration
		says      string
	}{
		"adds to the limit":           {age: time.Minute, more: []time.Duration{30 * time.Minute}, want: 90 * time.Minute, says: "its limit is now 1h30m, which ends at 2026-12-25T08:39:19Z."},
		"adds up":                     {age: time.Minute, more: []time.Duration{time.Hour, time.Hour}, want: 3 * time.Hour, says: "now 3h"},
		"counts from now if overdue":  {age: 5 * time.Hour, more: []time.Duration{time.Hour}, want: 6 * time.Hour, says: "now 6h"},
		"stays within maxSyncTimeout": {values: capped, more: []time.Duration{5 * time.Hour}, want: 2 * time.Hour, says: "less than you asked for"},
	} {
		t.Run(name, func(t *testing.T) {
			server, c := given(t, test.values, test.age)
			var said string
			for _, more := range test.more {
				var err error
				said, err = c.Extend(t.Context(), more)
				require.NoError(t, err)
			}
			assert.Contains(t, said, test.says)
			assert.NotEmpty(t, server.Events("SyncExtended"))

			server.Patch(shop, `{metadata: {annotations: null}}`) // As an ApplicationSet does while the webhook is down.
			app := c.stored(server)
			due, _ := deadline.Due(app.App, &app.Policy)
			assert.Equal(t, start.Add(test.want), due)

			server.Patch(shop, `{status: {operationState: {startedAt: "2026-12-26T00:00:00Z"}}}`)
			assert.Zero(t, c.stored(server).Operation.Record.Extension(), "a later sync has none")
		})
	}
}

func TestNothingToExtend(t *testing.T) {
	for want, test := range map[string]struct{ values, change string }{
		"no sync is running":             {"", held},
		"its sync is queued":             {"", `{status: {operationState: null}}`},
		"already being terminated":       {"", `{status: {operationState: {phase: Terminating}}}`},
		"its sync has no limit":          {"sync: {defaults: {syncTimeout: unlimited}}", `{}`},
		"are in mode audit (label":       {"", `{metadata: {labels: {syncgov.io/mode: audit}}}`},
		"already has the maxSyncTimeout": {capped, `{metadata: {annotations: {syncgov.io/syncTimeout: 9h}}}`},
		"no Application shop in any":     {"", `{metadata: {name: other}}`},
	} {
		server, c := given(t, test.values, 0, test.change)
		_, err := c.Extend(t.Context(), time.Hour)
		require.ErrorContains(t, err, want)
		assert.Empty(t, server.Calls(func(call apitest.Call) bool { return call.Verb == "patch" }), want)
	}
}

func TestALostRaceIsTriedAgainOnTheSameSyncOnly(t *testing.T) {
	for meanwhile, succeeds := range map[string]bool{
		`{status: {health: {status: Degraded}}}`:                          true,
		`{status: {operationState: {startedAt: "2026-12-25T07:20:00Z"}}}`: false,
	} {
		server, c := given(t, "", 0)
		server.Fail(func(call apitest.Call) *apierrors.StatusError {
			if call.Verb == "patch" {
				server.Fail(nil)
				server.Patch(shop, meanwhile)
			}
			return nil
		})
		_, err := c.Extend(t.Context(), time.Hour)
		assert.Equal(t, succeeds, err == nil, "%s: %v", meanwhile, err)
		assert.Equal(t, succeeds, c.stored(server).Operation.Record.Extension() == time.Hour, meanwhile)
	}
}

func TestRelease(t *testing.T) {
	server, c := given(t, fails, 2*time.Hour, held)
	said, err := c.Release(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "The hold was released by an unknown user; the newer fix comes next.", said)
	assert.Equal(t, []string{said}, server.Events("HoldReleased"))
	app := c.stored(server)
	assert.Equal(t, deadline.Ended, deadline.StateOf(app.App, &app.Policy))
	assert.Equal(t, "It ran long. Terminated; the newer fix comes next. Argo CD said: waiting for completion of hook batch/Job/db-migrate", app.Operation.Message)
	assert.True(t, server.Get(shop).Annotations.Has("argocd.argoproj.io/refresh"))

	_, err = c.Release(t.Context())
	require.EqualError(t, err, "there is nothing to release in Application argocd/shop: it is not held; its state is ended")
}

func TestRightsOnTheApplicationAreEnough(t *testing.T) {
	server, c := given(t, fails, 2*time.Hour, held)
	server.Fail(func(call apitest.Call) *apierrors.StatusError {
		if call.Resource == apiclient.Applications && call.Verb != "list" {
			return nil
		}
		return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no rights"))
	})
	var err error
	c.Cluster, err = inventory.Open(t.Context(), server.Config, nil)
	require.NoError(t, err)
	_, err = c.Release(t.Context())
	require.NoError(t, err)
	assert.NotZero(t, c.stored(server).Operation.Record.HoldLiftedAt)
}

func TestANameInSeveralNamespacesIsRefused(t *testing.T) {
	server, c := given(t, "", 0)
	server.Put(apiclient.Applications, `{metadata: {namespace: team, name: shop}}`)
	_, err := c.Extend(t.Context(), time.Hour)
	require.EqualError(t, err, "2 namespaces have an Application shop; write argocd/shop or team/shop")

	c.App.Namespace = "nowhere"
	_, err = c.Extend(t.Context(), time.Hour)
	require.EqualError(t, err, "there is no Application nowhere/shop")
}

func TestArguments(t *testing.T) {
	for _, text := range []string{"argocd/shop", " Shop\r\n"} {
		key, err := ParseName(text, "argocd")
		require.NoError(t, err)
		assert.Equal(t, "argocd/shop", key.String())
	}
	for _, text := range []string{"", "argocd/", "argocd/a/b", "other/shop", "\x1b[2J"} {
		_, err := ParseName(text, "argocd")
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "\x1b")
	}
	for text, want := range map[string]string{"ten": "is not a duration", "0": "is zero", "5ms": "shorter than a second", "unlimited": "is not a duration"} {
		_, err := ParseExtension(text)
		require.ErrorContains(t, err, want)
	}
}
