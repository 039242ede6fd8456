package cluster

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/test/tools"
)

// LoadProgram builds a main package of this module as an image, puts that on the node, and returns
// its name. The program is at /NAME, after the package, and runs as 65532.
func (c *Cluster) LoadProgram(main string) string {
	c.t.Helper()
	return c.load(tools.Root(), main, "test.invalid/"+path.Base(main)+":1")
}

// LoadSyncgov puts syncgov's image on the node, under the chart's default name.
func (c *Cluster) LoadSyncgov() {
	c.t.Helper()
	c.load(tools.Root(), "./cmd/syncgov", config.DefaultImage)
}

// LoadRelease puts a released syncgov on the node, under the default name with the commit for a tag.
func (c *Cluster) LoadRelease(release tools.Release) {
	c.t.Helper()
	source, err := release.Source(c.t.Context())
	require.NoError(c.t, err)
	repository, _, _ := strings.Cut(config.DefaultImage, ":")
	c.load(source, "./cmd/syncgov", repository+":"+string(release))
}

// load does what `make image-archive` and `ctr images import` do.
func (c *Cluster) load(module, main, name string) string {
	c.t.Helper()
	archive := filepath.Join(c.node.dir, c.Unique("image")+".tar")
	c.must(c.Run("", "go", "run", "-C", filepath.Join(tools.Root(), "hack", "image"), ".", "-module="+module, "-main="+main, "-archive="+archive, name))
	require.NoError(c.t, os.Chown(archive, firstNodeID, firstNodeID))
	c.ctr("images", "import", archive)
	require.NoError(c.t, os.Remove(archive))
	return name
}

// ImportCommand is the shell command with which a person loads an image archive from the standard input.
func (c *Cluster) ImportCommand() string {
	return "nsenter " + strings.Join(c.node.enter("/opt/node/usr/bin/ctr", "--namespace=k8s.io", "images", "import", "-"), " ")
}

// InstallPods is Install on a node: helm install, or upgrade, with pods that the kubelet runs from a
// loaded image. It returns the admin's handle in syncgov's namespace once the webhook answers.
func (c *Cluster) InstallPods(values string) *Cluster {
	c.t.Helper()
	c.HelmPods(Chart(), "--values="+c.WriteFile(c.Unique("values")+".yaml", values))
	return c.In(ReleaseNamespace)
}

// HelmPods is InstallPods for any chart and flags. It returns what Helm printed.
func (c *Cluster) HelmPods(chart string, flags ...string) string {
	c.t.Helper()
	r := &Release{Cluster: c.In(ReleaseNamespace)}
	notes := r.Helm(tools.Helm4, slices.Concat([]string{"upgrade", "--install", "--create-namespace", ReleaseName, chart}, flags)...)
	r.AwaitRollout(ReleaseName)
	r.AwaitReachable()
	return notes
}

// AwaitRollout waits until all of a Deployment's pods are new and ready, and the old ones are stopping.
func (c *Cluster) AwaitRollout(name string) {
	c.t.Helper()
	if output := c.TryKubectl("", "rollout", "status", "deployment/"+name, "--timeout="+patience.String()); output.Code != 0 {
		require.FailNow(c.t, output.String(), c.Kubectl("describe", "pods"))
	}
}
