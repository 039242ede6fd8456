package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

var managed = []string{manifests.FluxLabel}

// deployTool writes a manifest, and returns what it printed.
type deployTool func(c *cluster.Cluster, manifest string) string

func clientSideApply(c *cluster.Cluster, manifest string) string { return c.Apply(manifest) }

func forcedApply(c *cluster.Cluster, manifest string) string {
	c.Apply(manifest, append(asFlux, "--dry-run=server")...)
	return c.Apply(manifest, asFlux...)
}

func replace(c *cluster.Cluster, manifest string) string {
	if replaced := c.TryKubectl(manifest, "replace", "--filename=-"); replaced.Code == 0 {
		return replaced.String()
	}
	return c.TryKubectl(manifest, "create", "--filename=-").String()
}

// autoscale has the real HPA controller lift the workload to 7.
func autoscale(c *cluster.Cluster, kind manifests.Kind) {
	c.Apply(manifests.HPA(kind, 7))
	c.AwaitField(kind.Resource, "web", "spec.replicas", "7")
}

// owners lists who has spec.replicas in managedFields.
func owners(c *cluster.Cluster, resource cluster.Resource) string {
	return c.Get(resource, "web").Get("metadata.managedFields.#(fieldsV1.f:spec.f:replicas)#.manager").Raw
}

// awaitOwner waits until syncgov's answer to a dry run names an autoscaler, or names none.
// It asks for fewer replicas, since an HPA has no metrics here, and so more would pass.
func awaitOwner(c *cluster.Cluster, owner string) {
	c.Await("syncgov takes the owner to be "+owner, func() bool {
		said := c.TryKubectl("", "patch", "deployment", "web", "--dry-run=server", "--patch", `{"spec":{"replicas":1}}`).Stderr
		return strings.Contains(said, owner) && (owner != "" || said == "")
	})
}

func TestNoToolMakesAnAutoscaledWorkloadDip(t *testing.T) {
	t.Parallel()
	for _, kind := range []manifests.Kind{manifests.Deployment, manifests.StatefulSet, manifests.Rollout} {
		for name, deploy := range map[string]deployTool{"apply": clientSideApply, "forced apply": forcedApply, "replace": replace} {
			t.Run(kind.Name+"/"+name, func(t *testing.T) {
				c := begin(t)
				workload := manifests.Workload{Kind: kind, Replicas: "2", Labels: managed}
				deploy(c, workload.String())
				autoscale(c, kind)
				counts := c.Record(kind.Resource, "web", "spec.replicas")
				deploy(c, workload.String())
				before := c.Get(kind.Resource, "web")

				said := deploy(c, workload.String())
				assert.Contains(t, said, "spec.replicas stays 7, not 2: HorizontalPodAutoscaler/web owns it. Use kubectl scale to override.")
				assert.JSONEq(t, before.Raw, c.Get(kind.Resource, "web").Raw, "the same manifest stores nothing")

				workload.Image = "app:2"
				deploy(c, workload.String())
				changed := c.Get(kind.Resource, "web")
				assert.Equal(t, "app:2", changed.Get(manifests.Image).Str)
				assert.JSONEq(t, `["kube-controller-manager"]`, owners(c, kind.Resource))
				deploy(c, workload.String())
				assert.JSONEq(t, changed.Raw, c.Get(kind.Resource, "web").Raw)

				workload.Replicas = ""
				deploy(c, workload.String())
				assert.Equal(t, []string{"7"}, counts())
				assert.NotEmpty(t, c.Events("web", "ReplicasKept"))
			})
		}
	}
}

func TestOneCommitThatSwapsReplicasForAnHPA(t *testing.T) {
	t.Parallel()
	for name, deploy := range map[string]deployTool{"apply": clientSideApply, "forced apply": forcedApply} {
		workload, hpa := manifests.Workload{Labels: managed}.String(), manifests.HPA(manifests.Deployment, 2)
		for order, commit := range map[string]string{"HPA last": workload + "---\n" + hpa, "HPA first": hpa + "---\n" + workload} {
			t.Run(name+"/"+order, func(t *testing.T) {
				c := begin(t)
				deploy(c, manifests.Workload{Replicas: "5", Labels: managed}.String())
				counts := c.Record(cluster.Deployments, "web", "spec.replicas")
				deploy(c, commit)
				assert.NotContains(t, deploy(c, commit), "Warning", "the field is gone for good")
				assert.Equal(t, []string{"5"}, counts())
			})
		}
	}
}

// countAfterWrite is the count that a write would leave.
func countAfterWrite(c *cluster.Cluster, wanted int) int {
	return int(c.Patch(cluster.Deployments, "web?dryRun=All", fmt.Sprintf(`{spec: {replicas: %d}}`, wanted)).Get("spec.replicas").Int())
}

func TestAnOutageIsNeverPinned(t *testing.T) {
	t.Parallel()
	hpa, keda := manifests.HPA(manifests.Deployment, 1), manifests.ScaledObject()
	paused, atZero := manifests.ScaledObject("autoscaling.keda.sh/paused=true"), manifests.ScaledObject("autoscaling.keda.sh/paused-replicas=0")
	for name, test := range map[string]struct {
		scaler, then       string
		live, wanted, want int
	}{
		"0 passes under an HPA":              {hpa, hpa, 3, 0, 0},
		"0 is refused under KEDA":            {keda, keda, 3, 0, 3},
		"0 passes under paused KEDA":         {keda, paused, 3, 0, 0},
		"an HPA's workload may leave 0":      {hpa, hpa, 0, 2, 2},
		"an HPA without metrics allows more": {hpa, hpa, 2, 8, 8},
		"KEDA's workload stays at 0":         {keda, keda, 0, 2, 0},
		"paused KEDA's workload may leave 0": {keda, paused, 0, 2, 2},
		"paused-replicas asks for 0":         {keda, atZero, 0, 2, 0},
		"KEDA keeps any other count as well": {keda, keda, 3, 2, 3},
	} {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			c.Apply(manifests.Workload{Replicas: "9", Labels: managed}.String() + "---\n" + test.scaler)
			awaitOwner(c, "/web owns it")
			c.Apply(test.then)
			c.Kubectl("scale", "deployment/web", fmt.Sprint("--replicas=", test.live))
			require.EqualValues(t, test.live, c.Get(cluster.Deployments, "web").Get("spec.replicas").Int(), "/scale is untouched")
			c.Await("syncgov knows what the autoscaler says", func() bool { return countAfterWrite(c, test.wanted) == test.want })

			c.Apply(manifests.Workload{Replicas: fmt.Sprint(test.wanted), Labels: managed}.String())
			assert.EqualValues(t, test.want, c.Get(cluster.Deployments, "web").Get("spec.replicas").Int())
		})
	}
}

func TestWhichWorkloadsAreManaged(t *testing.T) {
	c := begin(t)
	c.Apply(manifests.Workload{Replicas: "2"}.String())
	autoscale(c, manifests.Deployment)
	for marks, want := range map[string]int{
		`{labels: {app: web}}`:                                              2,
		`{labels: {app.kubernetes.io/managed-by: Helm}}`:                    7,
		`{labels: {app.kubernetes.io/instance: web}}`:                       7,
		`{labels: {argocd.argoproj.io/instance: web}}`:                      7,
		`{labels: {helm.toolkit.fluxcd.io/name: web}}`:                      7,
		`{labels: {kustomize.toolkit.fluxcd.io/name: web}}`:                 7,
		`{labels: {syncgov.io/mode: enforce}}`:                              7,
		`{labels: {syncgov.io/replicas: enforce}}`:                          7,
		`{labels: {syncgov.io/mode: audit}}`:                                2,
		`{labels: {syncgov.io/mode: "off", app.kubernetes.io/instance: a}}`: 2,
		`{annotations: {argocd.argoproj.io/tracking-id: web}}`:              7,
		`{annotations: {meta.helm.sh/release-name: web}}`:                   7,
	} {
		answer := c.Patch(cluster.Deployments, "web?dryRun=All", `{metadata: `+marks+`, spec: {replicas: 2}}`)
		assert.EqualValues(t, want, answer.Get("spec.replicas").Int(), marks)
	}
	c.Throughout(calm, "dry runs leave no Event", func() bool { return len(c.Events("web", "ReplicasKept")) == 0 })
}

func TestAnAutoscalerOfAnotherKindOwnsNothing(t *testing.T) {
	c := begin(t)
	c.Apply(manifests.HPA(manifests.StatefulSet, 1) + "---\n" + manifests.Workload{Replicas: "5", Labels: managed}.String())
	awaitWatches(t)
	assert.NotContains(t, c.Apply(manifests.Workload{Replicas: "2", Labels: managed}.String()), "Warning")
	assert.EqualValues(t, 2, c.Get(cluster.Deployments, "web").Get("spec.replicas").Int())
}

func TestDeletingTheAutoscalerHandsTheFieldOver(t *testing.T) {
	c := begin(t)
	workload := manifests.Workload{Replicas: "2", Labels: managed}.String()
	c.Apply(workload)
	autoscale(c, manifests.Deployment)
	c.Delete(cluster.HPAs, "web")
	awaitOwner(c, "")
	c.Apply(workload)
	assert.EqualValues(t, 2, c.Get(cluster.Deployments, "web").Get("spec.replicas").Int())
}

func TestANewApplierStillGetsItsFields(t *testing.T) {
	c := begin(t)
	workload := manifests.Workload{Replicas: "2", Labels: managed, Spec: "minReadySeconds: 5"}
	c.Create(cluster.Deployments, workload.String())
	autoscale(c, manifests.Deployment)
	forcedApply(c, workload.String())
	assert.JSONEq(t, `["kube-controller-manager"]`, owners(c, cluster.Deployments))
	assert.True(t, c.Get(cluster.Deployments, "web").Get(`metadata.managedFields.#(manager=="kustomize-controller").fieldsV1.f:spec.f:minReadySeconds`).Exists())
}

func TestAnHPAMayNameItsKindInLowerCase(t *testing.T) {
	c := begin(t)
	workload, kind := manifests.Workload{Replicas: "2", Labels: managed}.String(), manifests.Deployment
	kind.Name = "deployment"
	c.Apply(workload)
	autoscale(c, kind)
	assert.Contains(t, c.Apply(workload), "stays 7")
}

func TestAReplaceStoresNothingThoughItDropsTheRevision(t *testing.T) {
	c := begin(t)
	workload := manifests.Workload{Replicas: "2", Labels: managed}.String()
	replace(c, workload)
	autoscale(c, manifests.Deployment)
	replace(c, workload)
	before := c.Patch(cluster.Deployments, "web/status?fieldManager=kube-controller-manager", `{metadata: {annotations: {deployment.kubernetes.io/revision: "1"}}}`)
	require.Equal(t, "1", before.Get(manifests.Annotation("deployment.kubernetes.io/revision")).Str)
	assert.Contains(t, replace(c, workload), "stays 7")
	assert.JSONEq(t, before.Raw, c.Get(cluster.Deployments, "web").Raw)
}

// scaleAsKEDA plays the operator, which takes a workload to 0 and back through /scale.
func scaleAsKEDA(c *cluster.Cluster, kind manifests.Kind, count int) {
	c.Patch(kind.Resource, "web/scale?fieldManager=keda", fmt.Sprintf(`{spec: {replicas: %d}}`, count))
}

func TestNoToolWakesOrShrinksWhatKEDAScaled(t *testing.T) {
	t.Parallel()
	byHelm := func(helm tools.Tool) deployTool {
		return func(c *cluster.Cluster, manifest string) string {
			return c.Helm(helm, "upgrade", "--install", "web", c.WriteChart(manifest))
		}
	}
	for name, test := range map[string]struct {
		deploy deployTool
		kind   manifests.Kind
	}{
		"apply":        {clientSideApply, manifests.Rollout},
		"replace":      {replace, manifests.Deployment},
		"forced apply": {forcedApply, manifests.StatefulSet},
		"Helm 3":       {byHelm(tools.Helm3), manifests.Deployment},
		"Helm 4":       {byHelm(tools.Helm4), manifests.Deployment},
	} {
		t.Run(name, func(t *testing.T) {
			c, kind := begin(t), test.kind
			workload := manifests.Workload{Kind: kind, Replicas: "2", Labels: managed}
			test.deploy(c, workload.String())
			c.Apply(strings.Replace(manifests.ScaledObject(), "scaleTargetRef: {", fmt.Sprintf("scaleTargetRef: {apiVersion: %s, kind: %s, ", kind.APIVersion, kind.Name), 1))
			c.Await("syncgov knows of the ScaledObject", func() bool {
				return c.Patch(kind.Resource, "web?dryRun=All", `{spec: {replicas: 19}}`).Get("spec.replicas").Int() == 2
			})
			counts := c.Record(kind.Resource, "web", "spec.replicas")

			for _, count := range []int{7, 0} {
				scaleAsKEDA(c, kind, count)
				workload.Image = fmt.Sprint("app:at-", count)
				test.deploy(c, workload.String())
				assert.Equal(t, workload.Image, c.Get(kind.Resource, "web").Get(manifests.Image).Str)
			}
			assert.Equal(t, []string{"2", "7", "0"}, counts())
		})
	}
}
