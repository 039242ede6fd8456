package chart

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/version"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

func TestWhichImageRunsAndWhetherItIsPulled(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	source := cluster.Chart()
	released := copyChart(t, "Chart.yaml", readFile(t, source, "Chart.yaml")+"  syncgov.io/image: example.com:5000/syncgov@"+digest+"\n")
	for _, each := range []struct{ chart, values, image, pullPolicy string }{
		{source, "", config.DefaultImage, "Never"},
		{source, "image: {tag: dev, pullPolicy: Always}", "ghcr.io/syncgov/syncgov:dev", "Never"},
		{source, "image: {repository: example.com/ours}", "example.com/ours:" + version.Number, "IfNotPresent"},
		{source, "image: {repository: example.com/ours, pullPolicy: Always, digest: '" + digest + "'}", "example.com/ours@" + digest, "Always"},
		{released, "", "example.com:5000/syncgov@" + digest, "IfNotPresent"},
		{released, "image: {tag: dev}", "example.com:5000/syncgov:dev", "IfNotPresent"},
		{released, "image: {repository: example.com/ours}", "example.com/ours:" + version.Number, "IfNotPresent"},
	} {
		rendered, err := tryRenderChart(t, tools.Helm4, each.chart, each.values)
		require.NoError(t, err, rendered)
		objects, want := objectsIn(rendered), []string{each.image, each.pullPolicy}
		container := objects["Deployment/syncgov"].Get("spec.template.spec.containers.0")
		assert.Equal(t, want, []string{container.Get("image").Str, container.Get("imagePullPolicy").Str}, each.values)
		settings, err := config.Parse([]byte(objects["ConfigMap/syncgov"].Get(`data.config\.yaml`).Str))
		require.NoError(t, err)
		sidecar := settings.Proxy.Image
		assert.Equal(t, want, []string{sidecar.Name, string(sidecar.PullPolicy)}, each.values)
	}
}
