package doctor

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/cli/clitest"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
)

func TestAHubIsToldWhatItsClustersNeed(t *testing.T) {
	c := withArgoCD(running(t, ""), "", "")
	assert.NotContains(t, found(t, c, ArgoCD), "hub")
	c.PutApplication("a", "", "spec: {destination: {name: eu}}")
	c.PutApplication("b", "", "spec: {destination: {name: eu}}")
	assert.Regexp(t, "info : This is a hub, which deploys to eu\\. .*Replicas, keep and storms .* need syncgov in each workload cluster", found(t, c, ArgoCD))
}

func TestAWorkloadClusterPrintsWhatItsHubNeeds(t *testing.T) {
	const entry = deploymentEntry + `: "managedFieldsManagers: [kube-controller-manager]"`
	c := withArgoCD(running(t, ""), "", "")
	c.Delete(apiclient.ConfigMaps.Named("argocd", "argocd-cm"))
	assert.Contains(t, found(t, c, ArgoCD), "On the hub: Add to the data of argocd-cm: "+entry)
	assert.Contains(t, found(t, running(t, ""), ArgoCD), entry, "before any workload has come")
}

func TestSyncsAreOKOnlyWhereTheyWereLookedAt(t *testing.T) {
	c := running(t, "")
	assert.Regexp(t, "^info : There is no Argo CD Application", found(t, c, Syncs))
	c.PutApplication("out", `labels: {syncgov.io/mode: "off"}`, clitest.Syncing(9*time.Hour))
	assert.Regexp(t, "^info : .*This leaves out 1 Application", found(t, c, Syncs))
	c.PutApplication("shop", "", "")
	assert.Regexp(t, "^ok : .* of 1 Application, .* This leaves out", found(t, c, Syncs))
	c.PutApplication("shop", "annotations: {syncgov.io/protectHooks: db-*}", clitest.Syncing(3*time.Hour))
	assert.Regexp(t, "^warning argocd/Application/shop: It is blocked: .*the protected hook Job/db-migrate", found(t, c, Syncs))
}

func TestAnApplicationWhereArgoCDDoesNotLookSteersNoAdvice(t *testing.T) {
	c := withArgoCD(running(t, ""), "args: [--sync-timeout=7200]", "")
	c.Put(apiclient.Applications, `{kind: Application, metadata: {name: x, namespace: shop, annotations: {syncgov.io/syncTimeout: unlimited}},
  spec: {destination: {name: eu}}, status: {operationState: {phase: Failed, message: "write /dev/shm/1: no space left on device"}}}`)
	const advice = "not the repo server|ends every sync|is a hub"
	assert.NotRegexp(t, advice, found(t, c, Syncs)+found(t, c, ArgoCD))
	c.Put(apiclient.AppProjects, `{metadata: {name: default, namespace: argocd}, spec: {sourceNamespaces: [shop]}}`)
	assert.Len(t, regexp.MustCompile(advice).FindAllString(found(t, c, ArgoCD), -1), 2)
	assert.Contains(t, found(t, c, Syncs), "not the repo server")
}
