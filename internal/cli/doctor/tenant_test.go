package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
)

func TestATenantsScalerStaysOutOfTheEntryForEveryone(t *testing.T) {
	for name, metadata := range map[string]string{
		"named":          `annotations: {argocd.argoproj.io/tracking-id: "a/b:", syncgov.io/scaledBy: argocd-controller}`,
		"through /scale": `annotations: {argocd.argoproj.io/tracking-id: "argocd_:"}, ` + managedFields(scaledBy("argocd-controller")),
	} {
		c := withArgoCD(running(t, ""), "", "")
		c.Put(apiclient.Deployments, "{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 3}, metadata: {name: api, namespace: a-tenant, "+metadata+"}}")
		c.Put(apiclient.HPAs, "{kind: HorizontalPodAutoscaler, metadata: {name: api, namespace: a-tenant}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}}}")
		findings := found(t, c, ArgoCD)
		assert.Contains(t, findings, deploymentEntry+`: "managedFieldsManagers: [kube-controller-manager]"`, name)
		assert.Regexp(t, `a-tenant/Deployment/api: .*Add to the Application's spec: .*name: "api", jsonPointers: \["/spec/replicas"\]`, findings, name)
		assert.NotContains(t, findings, "argocd-controller", name)
	}
}

func TestSettingsOutsideArgoCDsNamespaceNeedABindingToBeBelieved(t *testing.T) {
	c := withArgoCD(running(t, ""), "", "")
	c.Delete(apiclient.ConfigMaps.Named("argocd", "argocd-cm"))
	settings := func(namespace, manager string) {
		c.Put(apiclient.ConfigMaps, "{kind: ConfigMap, metadata: {name: argocd-cm, namespace: "+namespace+"}, data: {"+deploymentEntry+`: "managedFieldsManagers: [`+manager+`]"}}`)
	}
	settings("a-tenant", "argocd-controller")
	settings("z-tenant", "argocd-controller")
	guessed := found(t, c, ArgoCD)
	assert.Contains(t, guessed, "only if that is your Argo CD")
	assert.NotRegexp(t, "argocd-controller|warning", guessed)

	settings("gitops", "ours")
	c.Put(apiclient.ClusterRoleBindings, "{metadata: {name: argo}, subjects: [{kind: ServiceAccount, namespace: gitops, name: argocd-application-controller}]}")
	believed := found(t, c, ArgoCD)
	assert.Contains(t, believed, "[ours, kube-controller-manager]")
	assert.NotContains(t, believed, "tenant")
}

func TestAKindWithoutAScaleIsNeverAdvisedForTheChart(t *testing.T) {
	c := running(t, "")
	c.Put(apiclient.Secrets, "{kind: Secret, metadata: {name: web, namespace: shop}}")
	c.PutHPA("v1", "Secret", "")
	assert.Regexp(t, "^ok", found(t, c, Replicas))
}
