// Package integration tests the real binary, installed by the real chart, on a real API server.
// Where an Application needs Argo CD, the test plays its part.
package integration

import (
	"os"
	"testing"
	"time"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// calm is how long nothing must happen for things to count as settled.
const calm = 2 * time.Second

// shared serves every test that leaves the install alone.
var shared *cluster.Release

// With failurePolicy Fail, a call that fails or a condition that errs cannot go unnoticed.
const sharedValues = `
replicaCount: 1
webhook: {failurePolicy: Fail}
log: {level: debug}
storms: {window: 20s}
keep: {kinds: [{apiGroup: "", resource: services}]}
sync:
  rules:
    - match: {projects: [production]}
      syncTimeout: 20m
      onSyncTimeout: fail
      maxSyncTimeout: 2h
`

func TestMain(m *testing.M) {
	os.Exit(cluster.Main(func(t cluster.T) {
		c := cluster.Start(t, cluster.Options{})
		c.InstallCRDs(tools.ApplicationCRD(), tools.RolloutCRDs, tools.KEDACRDs)
		shared = c.Install(cluster.InstallOptions{Values: sharedValues})
		if m.Run() != 0 {
			t.FailNow()
		}
	}))
}

// begin runs a test in parallel, in a namespace of its own on the shared cluster.
func begin(t *testing.T, namespaceLabels ...string) *cluster.Cluster {
	t.Parallel()
	c := shared.For(t).NewNamespace(namespaceLabels...)
	if len(namespaceLabels) > 0 {
		awaitWatches(t)
	}
	return c
}

// awaitWatches gives the API server and syncgov their moment to learn of a label or an autoscaler,
// by waiting until a later change has come all the way round.
func awaitWatches(t *testing.T) {
	c := shared.For(t).NewNamespace("syncgov.io/mode=audit")
	c.Await("syncgov knows of a new namespace", func() bool {
		_, err := c.Do("POST", c.Path(cluster.ConfigMaps, "")+"?dryRun=All", "application/json",
			cluster.ToJSON(manifests.ConfigMap("probe", "", "syncgov.io/keep=bad")))
		return err == nil
	})
}

// ownCluster runs a test in parallel on a cluster of its own, with the Application CRD.
func ownCluster(t *testing.T) *cluster.Cluster {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	c.InstallCRDs(tools.ApplicationCRD())
	return c
}

// startSync creates an Application whose sync began some time ago.
func startSync(c *cluster.Cluster, app manifests.Application, age time.Duration) {
	c.Create(cluster.Applications, app.String())
	c.Patch(cluster.Applications, app.Name, manifests.Syncing(time.Now().Add(-age)))
}

func phase(c *cluster.Cluster, app string) string {
	return c.Get(cluster.Applications, app).Get(manifests.Phase).Str
}

func annotation(c *cluster.Cluster, app, name string) string {
	return c.Get(cluster.Applications, app).Get(manifests.Annotation("syncgov.io/" + name)).Str
}
