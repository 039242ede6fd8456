package cluster

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/tools"
)

// Kustomizations are Flux's.
const Kustomizations Resource = "/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations"

// GitRepositories have no controller here.
const GitRepositories Resource = "/apis/" + fluxSources + "/v1/gitrepositories"

// InstallKustomizeController defines the kinds of Flux's real kustomize-controller, and returns what
// starts it. PublishManifests stands in for the source-controller.
func (c *Cluster) InstallKustomizeController() (start func()) {
	c.t.Helper()
	c.InstallCRDs(tools.KustomizationCRD)
	for kind, plural := range map[string]string{"GitRepository": "gitrepositories", "OCIRepository": "ocirepositories", "Bucket": "buckets", "ExternalArtifact": "externalartifacts"} {
		c.defineSchemaless(fluxSources, kind, plural)
	}
	return func() {
		c.start("kustomize-controller", c.tool(tools.KustomizeController), []string{"KUBECONFIG=" + c.AsController("kustomize-controller").Kubeconfig},
			"--metrics-addr=0", "--health-addr=0", "--requeue-dependency=1s", "--concurrent=8")
	}
}

// PublishManifests serves a commit of one file on loopback, and makes a GitRepository that points at it.
func (c *Cluster) PublishManifests(name, manifests string) {
	c.t.Helper()
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	require.NoError(c.t, errors.Join(files.AddFS(fstest.MapFS{"all.yaml": {Data: []byte(manifests), Mode: 0o600}}), files.Close(), compressed.Close()))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive.Bytes()) }))
	c.t.Cleanup(server.Close)

	c.Create(GitRepositories, fmt.Sprintf(`{apiVersion: %s/v1, kind: GitRepository, metadata: {name: %s}, spec: {interval: 1h}}`, fluxSources, name))
	c.Patch(GitRepositories, name+"/status", fmt.Sprintf(
		`{status: {observedGeneration: 1, artifact: {url: "%s/a.tgz", path: a.tgz, revision: "main@sha1:9964e4e", digest: "sha256:%x", lastUpdateTime: %q}, conditions: [%s]}}`,
		server.URL, sha256.Sum256(archive.Bytes()), time.Now().UTC().Format(time.RFC3339), SourceReady))
}
