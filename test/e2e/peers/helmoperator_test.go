package peers

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// stormyChart has a random password, and sets 2 replicas beside an HPA that wants 7. With the value
// broken, an upgrade fails after it has changed the Secret.
func stormyChart(c *cluster.Cluster) string {
	const namespace = "namespace: {{ .Release.Namespace }}"
	return c.WriteChart(strings.Join([]string{
		strings.Replace(manifests.PasswordChart, "{name: db}", "{name: db, "+namespace+" }", 1),
		strings.Replace(manifests.Workload{Replicas: "2", Image: `app:{{ default 1 .Values.tag }}`}.String(), "name: web", "name: web\n  "+namespace, 1),
		strings.Replace(manifests.HPA(manifests.Deployment, 7), "{name: web}", "{name: web, "+namespace+" }", 1),
		"{{ if .Values.broken }}{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: missing}}{{ end }}",
	}, "\n---\n"))
}

// followReplicas gives the counts that the Deployment has from the moment that it exists.
func followReplicas(c *cluster.Cluster) (wasReset func() bool) {
	c.AwaitField(cluster.Deployments, "web", "metadata.name", "web")
	counts := c.Record(cluster.Deployments, "web", "spec.replicas")
	return func() bool {
		seen := counts()
		scaled := slices.Index(seen, "7")
		return scaled >= 0 && slices.Contains(seen[scaled:], "2")
	}
}

// awaitRevisions waits for each in turn, since a busy machine takes its time over every one.
func awaitRevisions(c *cluster.Cluster, last int) {
	for revision := 1; revision <= last; revision++ {
		c.Await(fmt.Sprint("db has reached revision ", revision), func() bool { return c.HelmRevision("db") >= revision })
	}
}

func TestTheHelmOperator(t *testing.T) {
	t.Parallel()
	stock := shared.For(t).NewNamespace("syncgov.io/mode=off")
	c := shared.For(t).NewNamespace("syncgov.io/storms=throttle")
	databases := c.StartHelmOperator("Database", stormyChart(c))
	const database = `{apiVersion: example.com/v1, kind: Database, metadata: {name: db}, spec: {tag: 1}}`
	awaitRefusal := func(part string) {
		c.Await("the operator is refused, as "+part, func() bool {
			return strings.Contains(c.Get(databases, "db").Get(`status.conditions.#(type=="ReleaseFailed").message`).Str, part)
		})
		c.AwaitCalm(calm, "the revision", func() string { return fmt.Sprint(c.HelmRevision("db")) })
	}

	stock.Create(databases, database)
	c.Create(databases, database)
	stockWasReset, wasReset := followReplicas(stock), followReplicas(c)

	t.Log("Without syncgov, it upgrades without end and resets the count")
	const looped = 5
	awaitRevisions(stock, looped)
	stock.Await("the count was reset", stockWasReset)
	stock.Delete(databases, "db")

	t.Log("With syncgov, it does neither")
	c.AwaitField(cluster.Deployments, "web", "spec.replicas", "7")
	awaitRefusal("most likely over a random value")
	assert.Less(t, c.HelmRevision("db"), looped)
	assert.False(t, wasReset())

	t.Log("An upgrade that fails and is rolled back is slowed, and its fix passes")
	c.Patch(databases, "db", `{spec: {tag: 2, broken: true}}`)
	awaitRevisions(c, c.HelmRevision("db")+6)
	awaitRefusal("upgraded and rolled back 3 times")
	c.Await("the last rollback went through", func() bool {
		return c.Get(cluster.Secrets, fmt.Sprint("sh.helm.release.v1.db.v", c.HelmRevision("db"))).Get("metadata.labels.status").Str == "deployed"
	})
	c.Patch(databases, "db", `{spec: {tag: 3, broken: false}}`)
	c.AwaitField(cluster.Deployments, "web", manifests.Image, "app:3")
	assert.False(t, wasReset())
}

// steadyChart sets 2 replicas beside an HPA that wants 7, and renders the same each time.
func steadyChart(c *cluster.Cluster) string {
	const namespace = "namespace: {{ .Release.Namespace }}"
	return c.WriteChart(strings.Replace(manifests.Workload{Replicas: "2"}.String(), "name: web", "name: web\n  "+namespace, 1) + "\n---\n" +
		strings.Replace(manifests.HPA(manifests.Deployment, 7), "{name: web}", "{name: web, "+namespace+" }", 1))
}

func TestTheRecordOfADeferredCountDoesNotKeepTheHelmOperatorAwake(t *testing.T) {
	t.Parallel()
	c := shared.For(t).NewNamespace()
	c.Create(c.StartHelmOperator("Site", steadyChart(c)), `{apiVersion: example.com/v1, kind: Site, metadata: {name: site}, spec: {}}`)
	wasReset := followReplicas(c)
	c.AwaitField(cluster.Deployments, "web", manifests.Annotation("syncgov.io/deferred")+"|@fromstr|live", "7")
	c.AwaitCalm(calm, "the Deployment", func() string { return c.Version(cluster.Deployments, "web") })

	assert.LessOrEqual(t, c.Get(cluster.Deployments, "web").Get("metadata.generation").Int(), int64(3), "created, scaled, recorded")
	assert.Equal(t, 1, c.HelmRevision("site"))
	assert.False(t, wasReset())
	assert.Empty(t, c.Events("web", "Fight"))
}
