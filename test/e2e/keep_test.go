package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// It changes argocd-cm, and so runs before the parallel tests.
func TestKeptValuesEndSyncedWithEitherAdvice(t *testing.T) {
	t.Cleanup(func() {
		shared.argo.Patch(cluster.ConfigMaps, "argocd-cm", `{data: {resource.customizations.ignoreDifferences.all: null}}`)
	})
	a := newApp(t, shared.argo)
	chart := map[string]string{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/all.yaml": manifests.RandomChart}
	a.repository.CommitFiles(chart)
	directly(a, manifests.Application{})
	a.awaitSynced()
	secret := a.destination.Get(cluster.Secrets, "web").Get("data").Raw
	generations := a.destination.Record(cluster.Deployments, "web", "metadata.generation")

	a.repository.CommitFiles(chart) // Any commit renders new values.
	a.Refresh(a.name)
	a.Await("both objects have their advice", func() bool { return len(a.Events(a.name, "DiffNotIgnored")) == 2 })
	var rules []string
	for _, advice := range a.Events(a.name, "DiffNotIgnored") {
		assert.Contains(t, advice, "examples/argocd-helm/argocd-cm.yaml")
		rules = append(rules, regexp.MustCompile(`ignoreDifferences: \[(.*)\]$`).FindStringSubmatch(advice)[1])
	}
	findings := func() string { return a.Syncgov("doctor", "-n", a.destination.Namespace).Stdout }
	printed := findings()

	t.Log("The pointers, for a team that may not edit argocd-cm")
	a.Patch(cluster.Applications, a.name, "spec: {ignoreDifferences: ["+strings.Join(rules, ", ")+"]}")
	a.awaitSynced()

	t.Log("The entry that doctor prints")
	a.Patch(cluster.Applications, a.name, "spec: {ignoreDifferences: null}")
	a.AwaitField(cluster.Applications, a.name, manifests.SyncStatus, "OutOfSync")
	pasteEntry(t, printed, "all")
	a.Await("Argo CD has read it", func() bool {
		a.Refresh(a.name)
		return a.get().Get(manifests.SyncStatus).Str == "Synced"
	})
	a.awaitSynced()
	require.NotContains(t, findings(), "lacks the entry")
	assert.JSONEq(t, secret, a.destination.Get(cluster.Secrets, "web").Get("data").Raw)
	assert.Len(t, generations(), 1)
}
