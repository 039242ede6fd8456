// Package e2e tests syncgov against real Argo CD.
package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// calm is how long nothing must happen for things to count as settled. Argo CD's first self-heal
// comes after 2 s.
const calm = 4 * time.Second

// shared serves every test that leaves Argo CD's and syncgov's processes alone.
var shared struct {
	argo    *cluster.ArgoCD
	syncgov *cluster.Release
}

// With failurePolicy Fail, a call that fails or a condition that errs cannot go unnoticed.
const sharedValues = `
replicaCount: 1
webhook: {failurePolicy: Fail}
sync:
  rules:
    - match: {selector: {matchLabels: {tier: capped}}}
      maxSyncTimeout: 3s
    - match: {selector: {matchLabels: {tier: brief}}}
      syncTimeout: 4s
`

func TestMain(m *testing.M) {
	os.Exit(cluster.Main(func(t cluster.T) {
		c := cluster.Start(t, cluster.Options{})
		shared.syncgov = c.Install(cluster.InstallOptions{Values: sharedValues}) // Before Argo CD's CRDs exist.
		c.InstallCRDs(tools.RolloutCRDs)
		shared.argo = c.StartArgoCD(cluster.ArgoOptions{})
		shared.argo.StartApplicationSets()
		shared.argo.StartServer()
		if m.Run() != 0 {
			t.FailNow()
		}
	}))
}

// app is an Application with a repository and a destination of its own.
type app struct {
	// Cluster is in the Application's namespace.
	*cluster.Cluster
	t           *testing.T
	argo        *cluster.ArgoCD
	name        string
	repository  *cluster.Repository
	destination *cluster.Cluster
}

func newApp(t *testing.T, argo *cluster.ArgoCD) *app {
	c := argo.For(t)
	return &app{Cluster: c, t: t, argo: argo, name: c.Unique("app"), repository: c.NewRepository(), destination: c.NewNamespace()}
}

// manifest completes an Application with the app's name, source and destination.
func (a *app) manifest(spec manifests.Application) string {
	spec.Name, spec.Namespace, spec.Destination = a.name, a.Namespace, a.destination.Namespace
	spec.Sources = append([]string{a.repository.Source()}, spec.Sources...)
	return spec.String()
}

// creator brings an Application about, and returns a check of whatever owns it.
type creator func(*app, manifests.Application) (ownerSettles func())

func directly(a *app, spec manifests.Application) func() {
	a.Create(cluster.Applications, a.manifest(spec))
	return func() {}
}

func byParent(a *app, spec manifests.Application) func() {
	parent := newApp(a.t, a.argo)
	parent.repository.Commit(a.manifest(spec))
	directly(parent, manifests.Application{})
	parent.awaitSynced()
	syncs := parent.countSyncs()
	return func() {
		parent.Refresh(parent.name)
		parent.awaitSynced()
		require.Equal(a.t, 1, syncs(), "the parent saw no drift")
	}
}

func byApplicationSet(a *app, spec manifests.Application) func() {
	return generate(a, spec, "{}", 0)
}

// byRollingSync has the ApplicationSet controller start the syncs, in place of the child's auto-sync.
// After a timeout, it may ask for one on each pass.
func byRollingSync(a *app, spec manifests.Application) func() {
	spec.Labels = append(spec.Labels, "step=first")
	return generate(a, spec, "{type: RollingSync, rollingSync: {steps: [{matchExpressions: [{key: step, operator: In, values: [first]}]}]}}", 1)
}

func generate(a *app, spec manifests.Application, strategy string, writesPerPass int) func() {
	template := gjson.Get(cluster.ToJSON(a.manifest(spec)), "{metadata,spec}").Raw
	a.Apply(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: %s},
  spec: {generators: [{list: {elements: [{only: one}]}}], strategy: %s, template: %s}}`, a.name, strategy, template))
	a.AwaitField(cluster.Applications, a.name, "metadata.name", a.name)
	return func() {
		writes := func() int { return a.applicationWrites(cluster.ApplicationSetUser) }
		before := writes()
		// Another pass finds nothing of ours to take off.
		a.Kubectl("annotate", "applicationset", a.name, "argocd.argoproj.io/application-set-refresh=true")
		a.AwaitCalm(calm, "the ApplicationSet's writes", func() string { return fmt.Sprint(writes()) })
		require.NotContains(a.t, a.get().Get("metadata.annotations").Raw, "syncgov.io/record")
		require.NotContains(a.t, a.get().Get("metadata.annotations").Raw, "syncgov.io/injected")
		require.LessOrEqual(a.t, writes(), before+writesPerPass)
	}
}

func (a *app) applicationWrites(user string) int {
	return len(a.Calls(user, func(call cluster.Call) bool {
		return call.IsWrite() && call.Resource == "applications" && call.Name == a.name
	}))
}

func (a *app) get() gjson.Result { return a.Get(cluster.Applications, a.name) }

// push commits, and tells Argo CD.
func (a *app) push(documents ...string) string {
	commit := a.repository.Commit(documents...)
	a.Refresh(a.name)
	return commit
}

func (a *app) awaitMessage(phase, part string) string {
	a.t.Helper()
	var state gjson.Result
	defer func() {
		if a.t.Failed() {
			a.t.Logf("%s: %s", a.name, a.get().Get("{metadata.annotations,operation,status}").Raw)
		}
	}()
	a.Await(fmt.Sprintf("%s is %s with %q", a.name, phase, part), func() bool {
		state = a.get().Get("status.operationState")
		return state.Get("phase").Str == phase && strings.Contains(state.Get("message").Str, part)
	})
	return state.Get("message").Str
}

func (a *app) awaitStuck() { a.awaitMessage("Running", "waiting for completion of hook") }

func (a *app) awaitValue(want string) {
	a.t.Helper()
	a.destination.AwaitField(cluster.ConfigMaps, "settings", "data.value", want)
	a.AwaitField(cluster.Applications, a.name, manifests.Phase, "Succeeded")
}

// awaitSynced also waits for the operations to stop.
func (a *app) awaitSynced() {
	a.t.Helper()
	a.AwaitField(cluster.Applications, a.name, manifests.SyncStatus, "Synced")
	a.AwaitCalm(calm, "the last operation", func() string { return a.get().Get("[operation," + manifests.StartedAt + "]").Raw })
	require.Equal(a.t, "Synced", a.get().Get(manifests.SyncStatus).Str)
}

// countSyncs counts the operations that have started, from the present one on.
func (a *app) countSyncs() func() int {
	var starts sync.Map
	see := func(object gjson.Result) {
		if startedAt := object.Get(manifests.StartedAt).Str; startedAt != "" {
			starts.Store(startedAt, true)
		}
	}
	a.Watch(cluster.Applications, "fieldSelector=metadata.name%3D"+a.name, see)
	see(a.get())
	return func() (count int) {
		see(a.get())
		for range starts.Range {
			count++
		}
		return count
	}
}

// syncAsPerson queues an operation as Argo CD's API server does.
func (a *app) syncAsPerson(revision string) {
	a.Patch(cluster.Applications, a.name, fmt.Sprintf(
		`{operation: {initiatedBy: {username: admin}, sync: {revision: %q, prune: true}}, status: {operationState: null}}`, revision))
}

func settings(value string) string { return manifests.ConfigMap("settings", value) }

// completeJob plays the Job controller.
func completeJob(c *cluster.Cluster, name string) {
	conditions := `{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}`
	if tools.KubernetesVersion() == "1.30" { // It refuses the first condition, and later versions demand it.
		conditions = `{type: Complete, status: "True"}`
	}
	c.Patch(cluster.Jobs, name+"/status", fmt.Sprintf(`{status: {startTime: %[1]q, completionTime: %[1]q, succeeded: 1, conditions: [%s]}}`,
		time.Now().UTC().Format(time.RFC3339), conditions))
}
