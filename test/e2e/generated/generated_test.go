// Package generated tests `syncgov helm` in the repo server of real Argo CD.
package generated

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/charts"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

var argo *cluster.ArgoCD

func TestMain(m *testing.M) {
	os.Exit(cluster.Main(func(t cluster.T) {
		values, err := os.ReadFile(filepath.Join(tools.Root(), "examples", "argocd-helm", "syncgov-values.yaml"))
		require.NoError(t, err)
		c := cluster.Start(t, cluster.Options{})
		c.Install(cluster.InstallOptions{Values: string(values) + "replicaCount: 1\nwebhook: {failurePolicy: Fail}"})
		argo = c.StartArgoCD(cluster.ArgoOptions{HelmWrapper: true})
		if m.Run() != 0 {
			t.FailNow()
		}
	}))
}

// app is an Application that syncs each commit.
type app struct {
	*charts.Release
	own        *cluster.Cluster
	name       string
	repository *cluster.Repository
	serial     int
	// files gives the content of the repository, and policy is the syncPolicy.
	files  func(values string, serial int) map[string]string
	policy string
	churns bool
}

func newApp(t *testing.T, chart string) *app {
	t.Parallel()
	own := argo.For(t)
	a := &app{own: own, name: own.Unique("app"), repository: own.NewRepository(), policy: "automated: {prune: true}"}
	a.files = func(values string, serial int) map[string]string { return charts.Files(chart, values, serial) }
	a.Release = &charts.Release{Cluster: own.NewNamespace(), T: t, Deploy: a.deploy, Heal: a.heal}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(own.Get(cluster.Applications, a.name).Get("status.{conditions,resources,operationState.message}").Raw)
		}
	})
	return a
}

func (a *app) deploy(values string) {
	a.T.Helper()
	a.serial++
	commit := a.repository.CommitFiles(a.files(values, a.serial))
	if a.serial == 1 {
		a.own.Create(cluster.Applications, manifests.Application{
			Name: a.name, Namespace: a.own.Namespace, Destination: a.Namespace, Sources: []string{a.repository.Source()}, SyncPolicy: a.policy,
		}.String())
	} else {
		a.own.Refresh(a.name)
	}
	a.own.AwaitField(cluster.Applications, a.name, "status.operationState.[syncResult.revision,phase]", fmt.Sprintf(`[%q,"Succeeded"]`, commit))
	require.Equal(a.T, strconv.Itoa(a.serial), a.Get(cluster.ConfigMaps, "serial").Get("data.value").Str)
	if !a.churns {
		a.awaitSynced("normal")
	}
}

// awaitSynced has Argo CD compare anew. After a hard refresh that is with a render that was never applied.
func (a *app) awaitSynced(refresh string) {
	a.T.Helper()
	a.own.Patch(cluster.Applications, a.name, "{metadata: {annotations: {argocd.argoproj.io/refresh: "+refresh+"}}}")
	a.own.Await("the Application is Synced", func() bool {
		state := a.own.Get(cluster.Applications, a.name)
		return !state.Get(manifests.Annotation("argocd.argoproj.io/refresh")).Exists() && !state.Get("operation").Exists() &&
			state.Get(manifests.SyncStatus).Str == "Synced"
	})
}

// heal lets self-heal run, which writes only what is out of sync.
func (a *app) heal() {
	a.own.Patch(cluster.Applications, a.name, "{spec: {syncPolicy: {automated: {selfHeal: true}}}}")
	a.AwaitField(cluster.Secrets, "db", "metadata.name", "db")
	a.Await("the pods roll", func() bool { return a.Get(cluster.Deployments, "web").Get("metadata.generation").Int() > 2 })
	a.awaitSynced("normal")
}

func TestEachKindOfChart(t *testing.T) {
	for _, test := range charts.Cases {
		t.Run(test.Name, func(t *testing.T) {
			a := newApp(t, test.Chart)
			a.churns = test.Churns
			if test.Check(a.Release); !test.Churns {
				a.awaitSynced("hard")
			}
		})
	}
}

func TestServerSideApply(t *testing.T) {
	for _, test := range charts.Cases[:2] {
		t.Run(test.Name, func(t *testing.T) {
			a := newApp(t, test.Chart)
			a.policy += ", syncOptions: [ServerSideApply=true]"
			test.Check(a.Release)
			a.awaitSynced("hard")
		})
	}
}

func TestAChartInAKustomization(t *testing.T) {
	test := charts.Cases[1]
	a := newApp(t, test.Chart)
	a.files = func(values string, serial int) map[string]string {
		files := map[string]string{"kustomization.yaml": "helmCharts: [{name: app, releaseName: app, valuesInline: {" + values + "}}]"}
		for path, content := range charts.Files(test.Chart, "", serial) {
			files["charts/app/"+path] = content
		}
		return files
	}
	test.Check(a.Release)
	a.awaitSynced("hard")
}

func TestAnOverlayOverwritesAGeneratedPassword(t *testing.T) {
	a := newApp(t, "password")
	a.files = func(patches string, serial int) map[string]string {
		files := map[string]string{
			"kustomization.yaml":      "{resources: [base], patches: [" + patches + "]}",
			"base/kustomization.yaml": "helmCharts: [{name: app, releaseName: app}]",
		}
		for path, content := range charts.Files("password", "", serial) {
			files["base/charts/app/"+path] = content
		}
		return files
	}
	a.deploy("")
	key := a.Secret("db", "0")
	a.deploy("{target: {kind: Secret, name: db}, patch: '- {op: replace, path: /data/password, value: Y2hvc2Vu}'}")
	assert.Equal(t, []string{"chosen", key}, []string{a.Secret("db", "password"), a.Secret("db", "0")})
	assert.Contains(t, a.AwaitEvent("db", "KeepYielded"), "Kustomize patch")
}

func TestAnApplicationRotatesAndOptsOutByItsParameters(t *testing.T) {
	a := newApp(t, "password")
	a.deploy("")
	set := func(name, value string) {
		before := a.Secret("db", "password")
		a.own.Patch(cluster.Applications, a.name, fmt.Sprintf("{spec: {source: {helm: {parameters: [{name: %s, value: %q}]}}}}", name, value))
		a.Await("the password changes", func() bool { return a.Secret("db", "password") != before })
		a.awaitSynced("normal")
	}
	set("syncgovHelm.rotate", "2")
	set("syncgovHelm.enabled", "false")
	assert.NotContains(t, a.Get(cluster.Secrets, "db").Get("metadata.annotations").Raw, "syncgov.io/keep")
}

func TestTheEntryInArgoCDServesAHandWrittenKeep(t *testing.T) {
	a := newApp(t, "")
	a.files = func(values string, serial int) map[string]string {
		return map[string]string{"all.yaml": manifests.ConfigMap("serial", strconv.Itoa(serial)) + "\n---\n" + manifests.ConfigMap("kept", values, "syncgov.io/keep=/data/value")}
	}
	a.deploy("first")
	a.deploy("second")
	assert.Equal(t, "first", a.Get(cluster.ConfigMaps, "kept").Get("data.value").Str)
}
