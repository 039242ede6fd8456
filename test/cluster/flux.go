package cluster

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/tools"
)

// HelmReleases are Flux's.
const HelmReleases Resource = "/apis/helm.toolkit.fluxcd.io/v2/helmreleases"

const (
	fluxSources          = "source.toolkit.fluxcd.io"
	helmCharts  Resource = "/apis/" + fluxSources + "/v1/helmcharts"
)

// SourceReady is the condition of a source that has fetched.
const SourceReady = `{type: Ready, status: "True", reason: Succeeded, message: stored, lastTransitionTime: "2026-01-01T00:00:00Z"}`

// StartHelmController runs Flux's real helm-controller, in every namespace. PublishChart stands in
// for the source-controller.
func (c *Cluster) StartHelmController() {
	c.t.Helper()
	c.InstallCRDs(tools.HelmReleaseCRD)
	for kind, plural := range map[string]string{"HelmChart": "helmcharts", "OCIRepository": "ocirepositories", "ExternalArtifact": "externalartifacts"} {
		c.defineSchemaless(fluxSources, kind, plural)
	}
	c.start("helm-controller", c.tool(tools.HelmController), []string{"KUBECONFIG=" + c.AsController("helm-controller").Kubeconfig},
		"--metrics-addr=0", "--health-addr=0")
}

// PublishChart serves a chart's archive on loopback, and makes a HelmChart that points at it.
func (c *Cluster) PublishChart(name, chart string) {
	c.t.Helper()
	dir := filepath.Join(c.dir, c.Unique("archive"))
	c.Helm(tools.Helm4, "package", chart, "--destination="+dir)
	files, err := filepath.Glob(filepath.Join(dir, "*.tgz"))
	require.NoError(c.t, err)
	require.Len(c.t, files, 1)
	archive, err := os.ReadFile(files[0])
	require.NoError(c.t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }))
	c.t.Cleanup(server.Close)

	c.Create(helmCharts, fmt.Sprintf(`{apiVersion: %s/v1, kind: HelmChart, metadata: {name: %s}, spec: {interval: 1h}}`, fluxSources, name))
	c.Patch(helmCharts, name+"/status", fmt.Sprintf(
		`{status: {observedGeneration: 1, artifact: {url: "%s/chart.tgz", path: chart.tgz, revision: 1.0.0, digest: "sha256:%x", lastUpdateTime: %q}, conditions: [%s]}}`,
		server.URL, sha256.Sum256(archive), time.Now().UTC().Format(time.RFC3339), SourceReady))
}
