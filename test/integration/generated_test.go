package integration

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/charts"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

func writeChart(c *cluster.Cluster, name, values string) (folder string) {
	folder = c.Unique("chart")
	for path, content := range charts.Files(name, values, 0) {
		c.WriteFile(folder+"/"+path, content)
	}
	return filepath.Dir(c.WriteFile(folder+"/.helmignore", ""))
}

// piped deploys by `syncgov helm template | kubectl apply`.
func piped(t *testing.T, c *cluster.Cluster, helm tools.Tool, chart string, applyFlags ...string) *charts.Release {
	deploy := func(values string) { c.Apply(c.Template(helm, writeChart(c, chart, values)), applyFlags...) }
	return &charts.Release{Cluster: c, T: t, Deploy: deploy, Heal: func() { deploy("") }}
}

func TestGeneratedValuesInAPipeline(t *testing.T) {
	c := ownCluster(t)
	release := c.Install(cluster.InstallOptions{Values: "replicaCount: 1\nwebhook: {failurePolicy: Fail}\nkeep: {failurePolicy: Fail, followSecrets: true}"})
	t.Run("cases", func(t *testing.T) {
		for _, test := range charts.Cases {
			t.Run(test.Name, func(t *testing.T) {
				t.Parallel()
				test.Check(piped(t, c.For(t).NewNamespace(), tools.Helm4, test.Chart))
			})
			if test.Chart == "checksum" {
				t.Run(test.Name+", by Helm 3 and server-side apply", func(t *testing.T) {
					t.Parallel()
					test.Check(piped(t, c.For(t).NewNamespace(), tools.Helm3, test.Chart, "--server-side"))
				})
			}
		}
	})
	t.Run("a copy of the CA in an APIService", func(t *testing.T) {
		charts.Certificate(piped(t, c.For(t).NewNamespace(), tools.Helm4, "certificate"), true)
	})
	t.Run("while syncgov is down", func(t *testing.T) {
		c := c.For(t)
		running, adopting := piped(t, c.NewNamespace(), tools.Helm4, "password"), piped(t, c.NewNamespace(), tools.Helm4, "password")
		running.Deploy("")
		adopting.Deploy("syncgovHelm: {enabled: false}")
		release.Pods[0].Kill()
		for _, r := range []*charts.Release{running, adopting} {
			password := r.Secret("db", "password")
			applied := r.TryKubectl(r.Template(tools.Helm4, writeChart(c, "password", "")), "apply", "--filename=-")
			assert.NotZero(t, applied.Code)
			assert.Equal(t, password, r.Secret("db", "password"))
		}
	})
}

// The checksum stays random so that this holds.
func TestPodsRollWithAPasswordThatSyncgovDoesNotKeep(t *testing.T) {
	r := piped(t, begin(t, "syncgov.io/mode=audit"), tools.Helm4, "checksum")
	r.Deploy("")
	password, template := r.Secret("db", "password"), r.Get(cluster.Deployments, "web").Get("spec.template").Raw
	r.Deploy("")
	assert.NotEqual(t, password, r.Secret("db", "password"))
	assert.NotEqual(t, template, r.Get(cluster.Deployments, "web").Get("spec.template").Raw)
}

func TestDeletingAMarkedSecretSaysWhatIsLeftToDo(t *testing.T) {
	r := piped(t, begin(t), tools.Helm4, "checksum")
	r.Deploy("")
	output := r.TryKubectl("", "delete", "secret", "db")
	require.Zero(t, output.Code)
	assert.Contains(t, output.Stderr, "Deployment/web")
	assert.Contains(t, r.AwaitEvent("db", "KeepYielded"), "syncgovHelm.rotate")
}
