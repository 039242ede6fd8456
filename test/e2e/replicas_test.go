package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// pasteEntry finds a kind's argocd-cm entry in what syncgov printed, and adds it as it stands.
func pasteEntry(t *testing.T, printed, kind string) {
	entry := regexp.MustCompile(`resource\.customizations\.ignoreDifferences\.` + kind + `: ".*"`).FindString(printed)
	require.NotEmpty(t, entry, printed)
	shared.argo.For(t).Patch(cluster.ConfigMaps, "argocd-cm", "data:\n  "+entry)
}

// It changes argocd-cm, and so runs before the parallel tests.
func TestWithoutTheEntryTheCountHoldsAndOneEventGivesIt(t *testing.T) {
	a := newApp(t, shared.argo)
	a.repository.Commit(manifests.Workload{Kind: manifests.StatefulSet, Replicas: "2"}.String(), manifests.HPA(manifests.StatefulSet, 7))
	syncs := a.countSyncs()
	directly(a, manifests.Application{})
	a.destination.AwaitField(cluster.StatefulSets, "web", "spec.replicas", "7")
	counts := a.destination.Record(cluster.StatefulSets, "web", "spec.replicas")

	a.Await("Argo CD has self-healed twice", func() bool { return syncs() >= 3 })
	assert.Equal(t, "OutOfSync", a.get().Get(manifests.SyncStatus).Str)
	pasteEntry(t, a.AwaitEvent(a.name, "DiffNotIgnored"), "apps_StatefulSet")
	a.Refresh(a.name)
	a.awaitSynced()
	assert.Equal(t, []string{"7"}, counts())
}

func TestWithTheEntryAnAutoscaledApplicationStaysSynced(t *testing.T) {
	pasteEntry(t, shared.syncgov.Notes, "apps_Deployment")
	pasteEntry(t, shared.syncgov.Notes, "argoproj.io_Rollout")
	t.Parallel()
	for name, shape := range map[string]struct {
		create  creator
		kind    manifests.Kind
		options string
	}{
		"plain":                {directly, manifests.Deployment, "ServerSideApply=false"},
		"server-side apply":    {directly, manifests.Deployment, "ServerSideApply=true"},
		"a Rollout":            {directly, manifests.Rollout, "ServerSideApply=false"},
		"app-of-apps child":    {byParent, manifests.Deployment, "ServerSideApply=false"},
		"ApplicationSet child": {byApplicationSet, manifests.Deployment, "ServerSideApply=false"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, resource := newApp(t, shared.argo), shape.kind.Resource
			workload, hpa := manifests.Workload{Kind: shape.kind, Replicas: "2", Spec: "minReadySeconds: 5"}, manifests.HPA(shape.kind, 7)
			a.repository.Commit(workload.String(), hpa)
			ownerSettles := shape.create(a, manifests.Application{SyncPolicy: manifests.SelfHeal + ", syncOptions: [" + shape.options + "]"})
			a.destination.AwaitField(resource, "web", "spec.replicas", "7")
			counts := a.destination.Record(resource, "web", "spec.replicas")
			a.awaitSynced()
			syncs := a.countSyncs()

			workload.Image = "app:2"
			a.push(workload.String(), hpa)
			a.destination.AwaitField(resource, "web", manifests.Image, "app:2")
			a.awaitSynced()

			workload.Spec = "" // A commit that only removes a field.
			a.push(workload.String(), hpa)
			a.destination.AwaitField(resource, "web", "spec.minReadySeconds", "")
			a.awaitSynced()

			assert.Equal(t, []string{"7"}, counts())
			// Argo CD may self-heal once from a cache that has not seen its own apply yet.
			assert.LessOrEqual(t, syncs(), 1+2*2)
			assert.Empty(t, a.Events(a.name, "DiffNotIgnored"))
			ownerSettles()
		})
	}
}

func TestAHelm4ReleaseThatArgoCDTookOverEndsSynced(t *testing.T) {
	pasteEntry(t, shared.syncgov.Notes, "apps_Deployment")
	t.Parallel()
	a, workload := newApp(t, shared.argo), manifests.Workload{Replicas: "2"}.String()
	a.destination.Helm(tools.Helm4, "install", "web", a.WriteChart(workload+"---\n"+manifests.HPA(manifests.Deployment, 2)))
	a.repository.Commit(workload, manifests.HPA(manifests.Deployment, 7))
	directly(a, manifests.Application{})
	a.destination.AwaitField(cluster.Deployments, "web", "spec.replicas", "7")
	a.push(workload, manifests.HPA(manifests.Deployment, 8))
	a.destination.AwaitField(cluster.Deployments, "web", "spec.replicas", "8")
	a.awaitSynced()
}

func TestWhereTheHPAHasNeverScaledAnEventGivesAPointer(t *testing.T) {
	t.Parallel()
	a, hpa := newApp(t, shared.argo), manifests.HPA(manifests.Deployment, 2)
	a.repository.Commit(manifests.Workload{Replicas: "4"}.String(), hpa)
	directly(a, manifests.Application{})
	a.awaitSynced()
	a.push(manifests.Workload{Replicas: "3"}.String(), hpa)
	_, advice, _ := strings.Cut(a.AwaitEvent(a.name, "DiffNotIgnored"), "Add to the Application's spec: ")
	a.Patch(cluster.Applications, a.name, "spec: {"+advice+"}")
	a.awaitSynced()
	assert.EqualValues(t, 4, a.destination.Get(cluster.Deployments, "web").Get("spec.replicas").Int())
}

func TestOneCommitThatSwapsReplicasForAnHPACausesNoDip(t *testing.T) {
	t.Parallel()
	for _, option := range []string{"ServerSideApply=false", "ServerSideApply=true"} {
		t.Run(option, func(t *testing.T) {
			t.Parallel()
			a := newApp(t, shared.argo)
			a.repository.Commit(manifests.Workload{Replicas: "5"}.String())
			directly(a, manifests.Application{SyncPolicy: manifests.SelfHeal + ", syncOptions: [" + option + "]"})
			a.awaitSynced()
			counts := a.destination.Record(cluster.Deployments, "web", "spec.replicas")

			a.push(manifests.Workload{}.String(), manifests.HPA(manifests.Deployment, 2))
			a.destination.AwaitField(cluster.HPAs, "web", "metadata.name", "web")
			a.awaitSynced()
			assert.Equal(t, []string{"5"}, counts())
		})
	}
}

func TestTwoApplicationsThatFightAreBothNamed(t *testing.T) {
	t.Parallel()
	one, other := newApp(t, shared.argo), newApp(t, shared.argo)
	one.destination = one.NewNamespace("syncgov.io/storms=report")
	other.destination = one.destination
	for _, a := range []*app{one, other} {
		a.repository.Commit(settings(a.name))
		directly(a, manifests.Application{})
		a.awaitValue(a.name)
		t.Cleanup(func() { a.Delete(cluster.Applications, a.name) })
	}
	// Self-heal backs off, so commits keep them at it.
	one.Await("the fight is reported", func() bool {
		for _, a := range []*app{one, other} {
			commit := a.push(settings(a.name))
			a.Await("the commit is seen", func() bool {
				now := a.get()
				return now.Get("status.sync.revision").Str == commit && !now.Get("operation").Exists()
			})
		}
		return len(one.destination.Events("settings", "Fight")) > 0
	})
	message := one.destination.AwaitEvent("settings", "Fight")
	for _, part := range []string{"Application/" + one.name, "Application/" + other.name, "/data/value"} {
		assert.Contains(t, message, part)
	}
}
