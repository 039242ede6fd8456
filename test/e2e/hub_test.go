package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

func TestAHubWhoseClusterStopsAnswering(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	argo, front := c.StartArgoCD(cluster.ArgoOptions{}), c.NewProxy()
	syncgov := c.Install(cluster.InstallOptions{Values: "{replicaCount: 1, sync: {terminationGrace: 10s}}"})
	config := fmt.Sprintf(`{"bearerToken": %q, "tlsClientConfig": {"caData": %q}}`, c.Token(), base64.StdEncoding.EncodeToString([]byte(c.CA())))
	argo.Create(cluster.Secrets, fmt.Sprintf(`{metadata: {name: cluster-eu, labels: {argocd.argoproj.io/secret-type: cluster}},
  stringData: {name: eu, server: %q, config: %q}}`, front.URL(), config))
	marker := "hub-" + time.Now().Format("150405.000000")
	t.Cleanup(func() {
		for _, file := range append(leftInSharedMemory(marker), leftInSharedMemory(front.URL())...) {
			_ = os.Remove(file) // Argo CD still runs, and may have been quicker.
		}
	})
	deploy := func(destination string, documents ...string) *app {
		a := newApp(t, argo)
		a.repository.Commit(documents...)
		a.Create(cluster.Applications, strings.Replace(a.manifest(manifests.Application{}), `server: "https://kubernetes.default.svc"`, destination, 1))
		return a
	}
	const brief = `{metadata: {annotations: {syncgov.io/syncTimeout: 1s}}}`

	t.Log("Two syncs hang, and then a window closes for good")
	front.Withhold(func(r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/configmaps") && !r.URL.Query().Has("dryRun")
	})
	hung := []*app{deploy("name: eu", settings(marker)), deploy(fmt.Sprintf("server: %q", front.URL()), settings(marker))}
	c.Await("both applies hang", func() bool { return front.Holding.Load() == 2 })
	front.Withhold(func(*http.Request) bool { return true })
	if tools.ArgoCDVersion() != "3.2" { // That one would wait for the window after its restart too.
		argo.Patch("/apis/argoproj.io/v1alpha1/appprojects", "default", `{spec: {syncWindows: [`+freeze+`]}}`)
	}
	for _, a := range hung {
		a.Patch(cluster.Applications, a.name, brief)
	}
	assert.Contains(t, hung[0].AwaitEvent(hung[0].name, "SyncHung"), "stuck in a call to eu. Check first that this cluster answers")
	assert.Contains(t, hung[1].AwaitEvent(hung[1].name, "SyncHung"), front.URL())
	fixes := []string{hung[0].awaitStatus("hung", "").Get("fix").Str, hung[1].awaitStatus("hung", "").Get("fix").Str}

	const shared = "2 hung syncs share the destination eu, so look there first"
	assert.Regexp(t, "(?s)DESTINATION.*"+shared, c.Syncgov("status", "--destination", "eu", "--project", "default").Stdout)
	assert.Equal(t, "eu", gjson.Get(c.Syncgov("status", hung[0].name, "-o", "json").Stdout, "applications.0.destination").Str)
	assert.Zero(t, c.Syncgov("status", "--destination", "in-cluster").Code)
	assert.Regexp(t, "(?s)"+shared+".*This is a hub", c.Syncgov("doctor").Stdout)

	t.Log("The cluster answers again, and the advice ends them")
	front.Withhold(nil)
	argo.StartController(cluster.ArgoOptions{})
	for i, a := range hung {
		a.follow(fixes[i])
		a.awaitMessage("Failed", "past its 1s limit")
	}
	if tools.ArgoCDVersion() == "3.2" {
		return // It knows no skip-reconcile on a cluster.
	}

	t.Log("A cluster that Argo CD is told to skip is no hang")
	argo.Patch("/apis/argoproj.io/v1alpha1/appprojects", "default", `{spec: {syncWindows: null}}`)
	skipped := deploy("name: eu", manifests.StuckHook, settings("1"))
	skipped.awaitStuck()
	argo.Kubectl("annotate", "secret", "cluster-eu", "argocd.argoproj.io/skip-reconcile=true")
	argo.StartController(cluster.ArgoOptions{}) // The old one would go on with a sync that it had begun.
	skipped.Patch(cluster.Applications, skipped.name, brief)
	assert.Contains(t, skipped.AwaitEvent(skipped.name, "SyncWaiting"), "skip-reconcile")
	skipped.awaitSeries(syncgov, "blocked", 1)
	fix := skipped.awaitStatus("blocked", "told to skip the cluster eu, by Secret/cluster-eu").Get("fix").Str
	assert.Empty(t, skipped.Events(skipped.name, "SyncHung"))
	skipped.follow(fix)
	skipped.awaitMessage("Failed", "past its 1s limit")
}
