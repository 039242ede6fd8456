package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

// fluxCondition takes Type=Status/Reason, and has been so for eight hours.
func fluxCondition(state, message string) string {
	part := strings.FieldsFunc(state, func(r rune) bool { return r == '=' || r == '/' })
	return fmt.Sprintf(`{type: %s, status: %q, reason: %s, message: %q, observedGeneration: 1, lastTransitionTime: %q}`,
		part[0], part[1], part[2], message, time.Now().Add(-8*time.Hour).UTC().Format(time.RFC3339))
}

// The test plays the controllers' part, on their real CRDs. test/e2e/peers has the controllers.
func TestTheCommandsReadFlux(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Bare: true}).In("default")
	assert.Zero(t, c.Syncgov("status").Code, "with neither Argo CD nor Flux")
	c.InstallCRDs(tools.HelmReleaseCRD, tools.KustomizationCRD)

	report := func(resource cluster.Resource, name string, conditions ...string) {
		c.Patch(resource, name+"/status", "{status: {observedGeneration: 1, conditions: ["+strings.Join(conditions, ",")+"]}}")
	}
	release := func(name, metadata string, conditions ...string) {
		c.Create(cluster.HelmReleases, fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, %s},
			spec: {interval: 1h, chartRef: {kind: HelmChart, name: a}}}`, name, metadata))
		report(cluster.HelmReleases, name, conditions...)
	}
	kustomization := func(name, spec string, conditions ...string) {
		c.Create(cluster.Kustomizations, fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s},
			spec: {interval: 10m, prune: true, sourceRef: {kind: GitRepository, name: a}, %s}}`, name, spec))
		report(cluster.Kustomizations, name, conditions...)
	}
	ready, waiting := fluxCondition("Ready=True/Succeeded", "done"), fluxCondition("Ready=False/DependencyNotReady", "a dependency is not ready")

	release("fine", `labels: {syncgov.io/mode: "off"}`, ready)
	calm := c.Syncgov("status")
	assert.Zero(t, calm.Code)
	assert.Contains(t, calm.Stderr, "Every HelmRelease and Kustomization of Flux is ready. There are 1.")
	assert.Regexp(t, "These sources were not looked at.*: default/HelmChart/a", calm.Stderr)
	c.InstallKustomizeController() // It is not started.
	c.PublishManifests("a", "")
	_, watched, stop := c.Spawn(cluster.Binary(t), "status", "--watch", "--kubeconfig="+c.Kubeconfig)
	defer stop()

	release("db", "labels: {team: data}", fluxCondition("Stalled=True/RetriesExceeded", "Failed to upgrade after 4 attempt(s)"))
	release("old", "finalizers: [finalizers.fluxcd.io]", fluxCondition("Ready=False/UninstallFailed", "a hook failed"))
	c.Delete(cluster.HelmReleases, "old")
	kustomization("infra", "timeout: 24h", fluxCondition("Ready=Unknown/Progressing", "Reconciliation in progress"), fluxCondition("Reconciling=True/Progressing", "Running health checks"))
	kustomization("apps", "dependsOn: [{name: infra}]", waiting)
	kustomization("web", "dependsOn: [{name: apps}]", waiting)
	c.Await("the watch shows the last of them", func() bool { return strings.Contains(watched(), "through default/apps") })

	status := c.Syncgov("status", "-o", "json")
	require.Equal(t, 1, status.Code, status.String())
	assert.JSONEq(t, `[["db","stalled"],["old","deletion-stuck"],["apps","blocked","infra"],["infra","stuck"],["web","blocked","infra"]]`,
		gjson.Get(status.Stdout, "flux.#.[name,state,root.name]").Raw)
	table := c.Syncgov("status").Stdout
	assert.Regexp(t, `HelmRelease/db +stalled +8h +Flux has given up. RetriesExceeded`, table)
	assert.Contains(t, table, "default/HelmRelease/db: Flux tries again when")
	assert.NotContains(t, table, "Start with", "a root that is listed has the advice")
	assert.NotContains(t, c.Syncgov("status", "-l", "team=data").Stdout, "infra")
	assert.Contains(t, c.Syncgov("status", "web").Stdout, "Start with default/Kustomization/infra")
	assert.Zero(t, c.Syncgov("status", "-n", "kube-public").Code)

	doctor := c.Syncgov("doctor")
	assert.Equal(t, 1, doctor.Code)
	assert.Equal(t, 5, strings.Count(doctor.Stdout, "warning  flux"), doctor.Stdout)
	assert.Contains(t, doctor.Stdout, "default/HelmRelease/fine: syncgov.io/mode: it has no effect on this HelmRelease")
	assert.NotContains(t, doctor.Stdout, "opted out")

	assert.Contains(t, c.Syncgov("explain", "ks/web").Stdout, "It has been blocked for 8h: waits, through default/apps, for default/Kustomization/infra, which is stuck.")
	explained := gjson.Parse(c.Syncgov("explain", "hr/fine", "-o", "json").Stdout)
	assert.JSONEq(t, `["enforce","ready",1]`, explained.Get("[mode,flux.state,problems.#]").Raw)

	t.Log("Flux calls these ready, though their source fetches nothing")
	kustomization("left", "", ready)
	kustomization("right", "", ready)
	report(cluster.GitRepositories, "a", fluxCondition("Ready=False/GitOperationFailed", "authentication required"))
	const starved = "gets nothing new from default/GitRepository/a, which is failing: GitOperationFailed: authentication required"
	c.Await("the watch follows sources", func() bool { return strings.Contains(watched(), starved) })
	assert.Equal(t, 1, c.Syncgov("status", "left").Code)
	assert.Equal(t, 1, strings.Count(c.Syncgov("status").Stdout, "Start with default/GitRepository/a"))
	assert.Contains(t, c.Syncgov("doctor").Stdout, "Kustomization/left: It has been blocked for 8h: "+starved)
	assert.Contains(t, c.Syncgov("explain", "ks/right").Stdout, starved)

	c.Kubectl("create", "role", "tenant", "--verb=get,list", "--resource=helmreleases")
	c.Kubectl("create", "rolebinding", "tenant", "--role=tenant", "--user=tenant")
	c.Await("a tenant sees their own, and is told what was left out", func() bool {
		seen := c.Syncgov("status", "-n", "default", "--as=tenant").String()
		return strings.Contains(seen, "HelmRelease/db") && strings.Contains(seen, "You may not list Flux's Kustomizations")
	})
}
