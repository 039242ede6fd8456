package integration

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// It has a cluster of its own, since it runs doctor on all of it.
func TestOneTeamCannotSteerAnother(t *testing.T) {
	admin := ownCluster(t)
	admin.Install(cluster.InstallOptions{Values: "{replicaCount: 1, webhook: {failurePolicy: Fail}}"})
	admin.Create(cluster.Namespaces, `{metadata: {name: argocd}}`)
	argo := admin.In("argocd")

	const scaleAsHPA = "web/scale?fieldManager=kube-controller-manager"
	// deploy has a tenant pose as Argo CD, and get its count kept.
	deploy := func(tenant *cluster.Cluster, app string, annotations ...string) {
		annotations = append(annotations, fmt.Sprintf("argocd.argoproj.io/tracking-id=%s:apps/Deployment:%s/web", app, tenant.Namespace))
		apply := func() {
			_, err := tenant.Do(http.MethodPatch, tenant.Path(cluster.Deployments, "web")+"?force=true&fieldManager=argocd-controller",
				"application/apply-patch+yaml", manifests.Workload{Replicas: "2", Annotations: annotations}.String())
			require.NoError(t, err)
		}
		apply()
		tenant.Create(cluster.HPAs, manifests.HPA(manifests.Deployment, 1))
		tenant.Patch(cluster.Deployments, scaleAsHPA, `{spec: {replicas: 7}}`)
		tenant.Await("syncgov knows the HPA", func() bool {
			return tenant.Patch(cluster.Deployments, "web?dryRun=All", `{spec: {replicas: 1}}`).Get("spec.replicas").Int() == 7
		})
		apply()
	}
	// removeHPA comes after a surge, so that the count is handed back, and the Application refreshed.
	removeHPA := func(tenant *cluster.Cluster) {
		tenant.Patch(cluster.Deployments, scaleAsHPA, `{spec: {replicas: 9}}`)
		tenant.Delete(cluster.HPAs, "web")
		tenant.Await("the count is handed back", func() bool { return owners(tenant, cluster.Deployments) == "[]" })
	}
	application := func(name, namespace string) string {
		argo.Create(cluster.Applications, manifests.Application{Name: name, Destination: namespace}.String())
		argo.Patch(cluster.Applications, name, `{status: {resources: [{group: apps, kind: Deployment, name: web, namespace: `+namespace+`}]}}`)
		return argo.Version(cluster.Applications, name)
	}
	lists := func() []cluster.Call {
		return admin.Calls(cluster.SyncgovUser, func(call cluster.Call) bool {
			return call.Resource == "applications" && call.Verb == "list" && call.Namespace != ""
		})
	}

	untouched := application("bank", "bank")
	for _, claimed := range []string{"argocd_", "bank"} {
		tenant := admin.NewTenant()
		deploy(tenant, claimed)
		removeHPA(tenant)
	}
	honest := admin.NewTenant()
	application("shop", honest.Namespace)
	deploy(honest, "shop")
	argo.AwaitEvent("shop", "DiffNotIgnored")
	removeHPA(honest)
	argo.AwaitField(cluster.Applications, "shop", manifests.Annotation("argocd.argoproj.io/refresh"), "normal")
	assert.Equal(t, untouched, argo.Version(cluster.Applications, "bank"), "another team's Application was refreshed")
	assert.Empty(t, argo.Events("bank", "DiffNotIgnored"))
	assert.Empty(t, lists(), "a tracking-id without a name lists the Applications")

	const obeyed = "\x1b[2J\u009b\u202e"
	tenant := admin.NewTenant()
	_, err := tenant.TryGet(cluster.MutatingWebhooks, cluster.ReleaseName)
	require.ErrorContains(t, err, "forbidden")
	deploy(honest, "shop")
	deploy(tenant, "a/b", "syncgov.io/scaledBy=argocd-controller", "meta.helm.sh/release-name=a,b", "meta.helm.sh/release-namespace=a/b")
	for name, file := range map[string]string{"a": "mode: sometimes", "syncgov": `mode: "off"`} {
		tenant.Create(cluster.ConfigMaps, fmt.Sprintf(`{metadata: {name: %s, labels: {app.kubernetes.io/name: syncgov, app.kubernetes.io/component: config}}, data: {config.yaml: %q}}`, name, file))
	}
	tenant.Create(cluster.ConfigMaps, `{metadata: {name: argocd-cm}, data: {resource.customizations.ignoreDifferences.apps_Deployment: "managedFieldsManagers: [argocd-controller]"}}`)
	tenant.Create(cluster.Jobs, manifests.StuckHook)
	tenant.Create(cluster.HPAs, `{metadata: {name: job}, spec: {scaleTargetRef: {apiVersion: batch/v1, kind: Job, name: db-migrate}, maxReplicas: 2}}`)
	tenant.Create(cluster.Events, fmt.Sprintf(`{metadata: {name: forged}, involvedObject: {kind: Deployment, name: web, namespace: %s}, reason: ReplicasKept, message: %q}`, tenant.Namespace, "forged"+obeyed))

	run := func(args ...string) string {
		output := admin.Syncgov(args...)
		require.LessOrEqual(t, output.Code, 1, output.String())
		assert.NotRegexp(t, "[\x1b\u009b\u202e]", output.String())
		return output.Stdout
	}
	assert.Equal(t, "active", gjson.Get(run("status", "-o", "json"), "enforcement.state").Str)
	for _, format := range []string{"table", "json"} {
		assert.Regexp(t, `(?s)enforce.*forged`, run("explain", "deployment/web", "-n", tenant.Namespace, "-o", format))
	}
	advice := gjson.Get(run("doctor", "-o", "json"), "findings.#.fix").Raw
	assert.Contains(t, advice, "managedFieldsManagers: [kube-controller-manager]")
	assert.NotRegexp(t, "argocd-controller|resource: jobs", advice)
}
