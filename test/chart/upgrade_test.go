package chart

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

func valuesOf(t *testing.T, release tools.Release) string {
	chart, err := release.Chart(t.Context())
	require.NoError(t, err)
	return readFile(t, chart, "values.yaml")
}

// added is the members of a mapping that an older one lacks, at any depth.
func added(now, then gjson.Result) map[string]any {
	members, old := map[string]any{}, then.Map()
	for key, value := range now.Map() {
		if !old[key].Exists() {
			members[key] = value.Value()
		} else if inner := added(value, old[key]); len(inner) > 0 {
			members[key] = inner
		}
	}
	return members
}

func TestValuesAddedSinceTheFirstRelease(t *testing.T) {
	now, then := cluster.ToJSON(readFile(t, cluster.Chart(), "values.yaml")), cluster.ToJSON(valuesOf(t, tools.Releases[0]))
	values, err := yaml.Marshal(added(gjson.Parse(now), gjson.Parse(then)))
	require.NoError(t, err)
	want := "# The values that the first release lacks, for templates/zz-added-values.yaml. `make generate` writes this file.\n" + string(values)
	file := filepath.Join(cluster.Chart(), "files", "added-values.yaml")
	if *update {
		require.NoError(t, os.WriteFile(file, []byte(want), 0o600))
	}
	assert.Equal(t, want, readFile(t, file), "run make generate")
}

// copyChart returns a copy of the chart in which one file is replaced.
func copyChart(t *testing.T, file, content string) string {
	dir := filepath.Join(t.TempDir(), "syncgov")
	require.NoError(t, os.CopyFS(dir, os.DirFS(cluster.Chart())))
	require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600))
	return dir
}

func TestAnOlderReleasesValuesRenderAsTheNewOnesDo(t *testing.T) {
	for _, release := range tools.Releases {
		reused := copyChart(t, "values.yaml", valuesOf(t, release)) // Which is what --reuse-values does.
		for _, helm := range []tools.Tool{tools.Helm3, tools.Helm4} {
			for _, values := range []string{
				"", everything, "certs: {mode: cert-manager}", "{proxy: {enabled: true}, argocd: {boundCalls: true}}",
				"{serviceAccount: {create: false}, podSecurityContext: {runAsUser: 1000}, securityContext: {readOnlyRootFilesystem: false}}",
			} {
				want, err := tryRender(t, helm, values)
				require.NoError(t, err, want)
				got, _ := tryRenderChart(t, helm, reused, values)
				assert.Equal(t, want, got, "%s with %s", release, values)
			}
		}
	}
}

func TestNullStillRemovesASecurityField(t *testing.T) {
	pod := render(t, "{podSecurityContext: {seccompProfile: null}, securityContext: null}")["Deployment/syncgov"].Get("spec.template.spec")
	assert.JSONEq(t, `[{"runAsNonRoot":true},{}]`, pod.Get("[securityContext,containers.0.securityContext]").Raw)
}
