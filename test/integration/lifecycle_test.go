package integration

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/version"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

const quickRoll = "replicaCount: 1\nleaderElection: {leaseDuration: 5s}\nwebhook: {shutdownDelay: 1s}\n"

func TestFromInstallToUninstall(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	packages := t.TempDir()
	c.Helm(tools.Helm3, "package", cluster.Chart(), "--destination="+packages)
	syncgov := c.Install(cluster.InstallOptions{Values: quickRoll, Chart: filepath.Join(packages, "syncgov-"+version.Number+".tgz")})

	t.Log("The pod meets the restricted Pod Security Standard")
	restricted := c.NewNamespace("pod-security.kubernetes.io/enforce=restricted")
	restricted.Kubectl("create", "serviceaccount", "syncgov")
	restricted.Create(cluster.Pods, `{"metadata":{"name":"syncgov"},"spec":`+syncgov.Get(cluster.Deployments, "syncgov").Get("spec.template.spec").Raw+`}`)

	t.Log("With no CRD at all, replicas are kept")
	workload := manifests.Workload{Replicas: "2", Labels: managed}
	forcedApply(c, workload.String())
	autoscale(c, manifests.Deployment)
	workload.Image = "app:2"
	assert.Contains(t, forcedApply(c, workload.String()), "stays 7")

	t.Log("CRDs are picked up when they arrive, and again after they have gone")
	c.InstallCRDs(tools.ApplicationCRD(), tools.KEDACRDs)
	governs(c)
	c.Apply(manifests.ScaledObject())
	awaitOwner(c, "ScaledObject/web")
	c.Kubectl("delete", "crd", "scaledobjects.keda.sh", "applications.argoproj.io")
	awaitOwner(c, "HorizontalPodAutoscaler/web")
	c.InstallCRDs(tools.ApplicationCRD())
	governs(c)

	t.Log("Uninstall leaves nothing that affects a write")
	syncgov.Uninstall()
	assert.Empty(t, c.Kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles,clusterrolebindings",
		"--selector=app.kubernetes.io/name=syncgov", "--output=name"))
	counts := c.Record(cluster.Deployments, "web", "spec.replicas")
	workload.Replicas = ""
	forcedApply(c, workload.String())
	assert.Equal(t, []string{"7"}, counts(), "the autoscaler still owns the field, as on a cluster that never had syncgov")
}

func TestAChangedDefaultReachesInjectedValuesOnly(t *testing.T) {
	c := ownCluster(t)
	c.Create(cluster.Applications, manifests.Application{Name: "older-than-the-install"}.String())
	syncgov := c.Install(cluster.InstallOptions{Values: quickRoll})
	ownHour := []string{"syncgov.io/syncTimeout=1h"}
	c.Create(cluster.Applications, manifests.Application{Name: "own", Annotations: ownHour}.String())
	for name, deploy := range map[string]deployTool{"pinned-by-apply": clientSideApply, "pinned-by-flux": forcedApply} {
		deploy(c, manifests.Application{Name: name}.String())
		deploy(c, manifests.Application{Name: name, Annotations: ownHour}.String())
	}
	c.Apply(manifests.Application{Name: "injected"}.String(), "--server-side")
	for name := range strings.FieldsSeq(c.Kubectl("get", "applications", "--output=jsonpath={.items[*].metadata.name}")) {
		c.Patch(cluster.Applications, name, manifests.Syncing(time.Now().Add(-30*time.Minute)))
	}

	syncgov.Upgrade(quickRoll + "sync: {defaults: {syncTimeout: 600}}")
	c.AwaitField(cluster.Applications, "older-than-the-install", manifests.Phase, "Terminating")
	c.AwaitField(cluster.Applications, "injected", manifests.Phase, "Terminating")
	c.AwaitField(cluster.Applications, "injected", manifests.Annotation("syncgov.io/syncTimeout"), "10m")
	for _, name := range []string{"own", "pinned-by-apply", "pinned-by-flux"} {
		assert.Equal(t, "Running", phase(c, name), name)
		assert.Equal(t, "1h", annotation(c, name, "syncTimeout"), name)
	}
	c.Apply(manifests.Application{Name: "injected", Annotations: ownHour}.String(), "--server-side") // No conflict with syncgov.
}

func TestTheChartServesEachHalfAlone(t *testing.T) {
	c := ownCluster(t)
	workload := manifests.Workload{Replicas: "2", Labels: append([]string{"team=a"}, managed...)}.String()
	c.Apply(workload)
	autoscale(c, manifests.Deployment)
	entries := func() string { return c.Get(cluster.MutatingWebhooks, "syncgov").Get("webhooks.#.name").Raw }
	mayList := func(resource string) bool {
		return c.TryKubectl("", "auth", "can-i", "list", resource, "--as="+cluster.SyncgovUser).Code == 0
	}

	syncgov := c.Install(cluster.InstallOptions{Values: quickRoll + "replicas: {enabled: false}"})
	governs(c)
	awaitOwner(c, "")
	assert.NotContains(t, entries(), "helm-scale")
	assert.False(t, mayList("horizontalpodautoscalers"))
	syncgov.Uninstall()

	syncgov = c.Install(cluster.InstallOptions{Values: quickRoll + "sync: {enabled: false}\nreplicas: {helmScaleHook: false}\nselector: {matchLabels: {team: a}}"})
	assert.Contains(t, c.Apply(workload), "stays 7")
	assert.NotContains(t, c.TryKubectl("", "patch", "deployment", "web", "--dry-run=server",
		`--patch={"metadata":{"labels":{"team":"b"}},"spec":{"replicas":2}}`).Stderr, "stays")
	assert.NotContains(t, entries(), "helm-scale")
	assert.NotContains(t, entries(), "applications")
	assert.False(t, mayList("applications"))

	syncgov.Upgrade(quickRoll + "mode: off")
	awaitOwner(c, "")
}

func TestABadConfigurationStopsItAtOnce(t *testing.T) {
	c := begin(t)
	file := c.WriteFile("bad.yaml", "mode: sometimes\nsync: {defaults: {syncTimeout: ten}, gracePeriod: 1m}\napi: {qps: 0}\n")
	output := c.Syncgov("run", "--config="+file, "--bind-address=127.0.0.1")
	require.Equal(t, 2, output.Code)
	for _, field := range []string{"mode:", "sync.defaults.syncTimeout:", "sync.gracePeriod:", "api.qps:"} {
		assert.Contains(t, output.Stderr, "\n"+field)
	}
}

func TestAnInstalledBinaryKnowsItsVersion(t *testing.T) {
	c, bin := begin(t), t.TempDir()
	install := c.Run("", "env", "GOBIN="+bin, "CGO_ENABLED=0", "go", "-C", tools.Root(), "install", "-trimpath", "./cmd/syncgov")
	require.Zero(t, install.Code, install.String())
	assert.Contains(t, c.Run("", "env", "--chdir="+bin, "./syncgov", "version").Stdout, "syncgov v"+version.Number)
}
