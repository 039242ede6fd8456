package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// followArgoCD runs the argocd commands that a cure has for the given verbs, as they are printed.
func (a *app) followArgoCD(fix string, verbs ...string) {
	a.t.Helper()
	for _, verb := range verbs {
		command := regexp.MustCompile(`argocd (app ` + verb + ` [\w/-]+( --[\w-]+)*)`).FindStringSubmatch(fix)
		require.NotNil(a.t, command, "no %s in: %s", verb, fix)
		a.argo.CLI(a.Cluster, strings.Fields(command[1])...)
	}
}

func TestConfirmingAsAdvisedEndsAPruneAndADeletion(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	limit := func(value string) {
		a.Patch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/syncTimeout: `+value+`}}}`)
	}
	precious := manifests.ConfigMap("precious", "1", "argocd.argoproj.io/sync-options=Delete=confirm")
	a.repository.Commit(settings("first"), precious, manifests.ConfigMap("old", "1", "argocd.argoproj.io/sync-options=Prune=confirm"))
	directly(a, manifests.Application{})
	a.awaitValue("first")
	a.push(settings("last"), precious)
	a.awaitMessage("Running", "pruning confirmation")
	limit("1s")
	fix := a.awaitStatus("blocked", "a person to confirm pruning").Get("fix").Str
	limit("1h")
	a.followArgoCD(fix, "confirm-deletion")
	a.awaitValue("last")
	assert.False(t, a.destination.Get(cluster.ConfigMaps, "old").Exists())
	a.awaitSynced() // A confirmation from the same second would count for the deletion too.

	a.Patch(cluster.Applications, a.name, `{metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}}`)
	a.Delete(cluster.Applications, a.name)
	limit("1s")
	a.AwaitEvent(a.name, "DeletionStuck")
	a.followArgoCD(a.awaitStatus("deletion-stuck", "confirm the deletion of ConfigMap/precious").Get("fix").Str, "confirm-deletion")
	a.AwaitField(cluster.Applications, a.name, "metadata.name", "")
	assert.False(t, a.destination.Get(cluster.ConfigMaps, "precious").Exists())
}

func TestRedeployingAsAdvisedRenewsAKeptCertificate(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	a.repository.CommitFiles(map[string]string{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/all.yaml": manifests.KeptCertificateChart})
	directly(a, manifests.Application{SyncPolicy: "automated: {}"})
	a.AwaitField(cluster.Applications, a.name, manifests.Phase, "Succeeded")
	life := pkitest.Days{From: -300, To: 65}
	old := pkitest.CA(t, "ca", life).Issue(t, life, "web")
	a.destination.Patch(cluster.Secrets, "web", manifests.Aged(old.Cert, old.Key))
	cure := func() string {
		return gjson.Get(a.Syncgov("doctor", "-n", a.destination.Namespace, "-o", "json").Stdout, `findings.#(message%"*kept certificate in*").fix`).Str
	}
	a.followArgoCD(cure(), "get", "sync")
	assert.Empty(t, cure())
}

// loopOverAJob returns the Job, and the cure that status gives.
func (o onCall) loopOverAJob(a *app) (job, fix string) {
	a.destination.Watch(cluster.Jobs, "", func(job gjson.Result) { // As the TTL controller would, at its quickest.
		if job.Get("spec.ttlSecondsAfterFinished").Exists() {
			_, _ = a.destination.Do("DELETE", a.destination.Path(cluster.Jobs, "seed")+"?propagationPolicy=Background", "", "") // It may be gone.
		}
	})
	job = strings.Replace(slowJob, "spec: {", "spec: {ttlSecondsAfterFinished: 0, ", 1)
	a.repository.Commit(job)
	directly(a, manifests.Application{})
	assert.Contains(a.t, a.AwaitEvent(a.name, "SelfHealLoop"), "creating Job/seed again, which is deleted each time")
	return job, o.awaitState(a, "self-heal-loop").Get("fix").Str
}

func (o onCall) jobWithATTL(t *testing.T) {
	a := newApp(t, o.argo)
	_, fix := o.loopOverAJob(a)
	assert.Contains(t, fix, "Remove the Job's ttlSecondsAfterFinished")
	a.push(slowJob)
	a.awaitSynced()
	o.awaitState(a, "idle")
}

func (o onCall) jobMadeAHook(t *testing.T) {
	a := newApp(t, o.argo)
	job, fix := o.loopOverAJob(a)
	annotation := regexp.MustCompile(`make it a hook with the annotation (\S+: \w+)`).FindStringSubmatch(fix)
	require.NotNil(t, annotation, fix)
	a.push(strings.Replace(job, "name: seed}", "name: seed, annotations: {"+annotation[1]+"}}", 1), settings("1"))
	a.awaitStuck()
	completeJob(a.destination, "seed") // Argo CD's finalizer has kept it.
	a.awaitValue("1")
	a.awaitSynced()
	o.awaitState(a, "idle")
	assert.False(t, a.destination.Get(cluster.Jobs, "seed").Exists())
}
