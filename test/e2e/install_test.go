package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

func chartFiles(t *testing.T) map[string]string {
	files, chart := map[string]string{}, os.DirFS(cluster.Chart())
	require.NoError(t, fs.WalkDir(chart, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(chart, name)
		files[name] = string(content)
		return err
	}))
	return files
}

func TestDeployedByArgoCDTheChartStaysSynced(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	a, files := newApp(t, c.StartArgoCD(cluster.ArgoOptions{})), chartFiles(t)
	a.name = cluster.ReleaseName
	a.repository.CommitFiles(files)
	syncgov := c.Install(cluster.InstallOptions{Deploy: func(ports []string) {
		var parameters []string
		for _, pair := range append(ports, "certs.caLifetime=15s", "certs.leafLifetime=6s") {
			name, value, _ := strings.Cut(pair, "=")
			parameters = append(parameters, fmt.Sprintf("{name: %s, value: %q}", name, value))
		}
		source := strings.TrimSuffix(a.repository.Source(), "}") + ", helm: {parameters: [" + strings.Join(parameters, ", ") + "]}}"
		a.Create(cluster.Applications, manifests.Application{
			Name: a.name, Sources: []string{source}, Destination: cluster.ReleaseNamespace,
			SyncPolicy: manifests.SelfHeal + ", syncOptions: [CreateNamespace=true]",
		}.String())
		a.awaitSynced()
	}})

	syncs, statuses := a.countSyncs(), a.Record(cluster.Applications, a.name, manifests.SyncStatus)
	bundles := c.Record(cluster.MutatingWebhooks, "syncgov", "webhooks.0.clientConfig.caBundle")
	c.Await("the CA has rotated", func() bool { return len(bundles()) > 2 })
	a.repository.CommitFiles(files) // A new render.
	a.Refresh(a.name)
	a.awaitSynced()
	assert.Equal(t, []string{"Synced"}, statuses())
	assert.Equal(t, 1, syncs())
	syncgov.AwaitReachable()
}

func TestAChangedDefaultReachesAChildAndLeavesItsParentSynced(t *testing.T) {
	t.Parallel()
	const values = "replicaCount: 1\nwebhook: {shutdownDelay: 1s}\nleaderElection: {leaseDuration: 5s}\n"
	c := cluster.Start(t, cluster.Options{})
	argo := c.StartArgoCD(cluster.ArgoOptions{})
	syncgov, child := c.Install(cluster.InstallOptions{Values: values}), newApp(t, argo)
	child.repository.Commit(manifests.StuckHook, settings("1"))
	parentSettles := byParent(child, manifests.Application{})
	child.awaitStuck()

	syncgov.Upgrade(values + "sync: {defaults: {syncTimeout: 20}}")
	child.AwaitField(cluster.Applications, child.name, manifests.Annotation("syncgov.io/syncTimeout"), "20s")
	child.awaitMessage("Failed", "past its 20s limit")
	parentSettles()
}

func TestDoctorsAdviceEndsTheRelists(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	// Its default of 10 minutes is shortened, so that there is something to see.
	argo := c.StartArgoCD(cluster.ArgoOptions{Env: []string{"ARGOCD_CLUSTER_CACHE_WATCH_RESYNC_DURATION=3s"}})
	a := newApp(t, argo)
	a.repository.Commit(settings("1"))
	directly(a, manifests.Application{})
	lists := func() int {
		return len(c.Calls(cluster.ArgoControllerUser, func(call cluster.Call) bool {
			return call.Verb == "list" && call.Resource == "secrets" && call.Namespace == ""
		}))
	}
	c.Await("Argo CD has listed every Secret four times", func() bool { return lists() >= 4 })

	advice := regexp.MustCompile(`kubectl set env .* (\w+=\w+)`).FindStringSubmatch(c.Syncgov("doctor").Stdout)
	require.NotNil(t, advice)
	argo.StartController(cluster.ArgoOptions{Env: advice[1:]})
	a.push(settings("2"))
	a.awaitValue("2")
	after := lists()
	c.Throughout(15*time.Second, "it lists no more", func() bool { return lists() == after })

	a.destination.Delete(cluster.ConfigMaps, "settings")
	a.awaitValue("2") // Its watches still work.
}
