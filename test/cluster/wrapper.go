package cluster

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/tools"
)

// WrapHelm installs `syncgov helm` in the repo server as examples/argocd-helm does, or takes it out.
// Argo CD caches renders, so it shows with the next commit or a hard refresh.
//
// Installing also lets Kustomize render charts. kubectl has it built in, in a version that needs Helm 3.
func (a *ArgoCD) WrapHelm(on bool) {
	a.t.Helper()
	if !on {
		require.NoError(a.t, os.Remove(filepath.Join(a.home, "helm")))
		return
	}
	a.must(a.Syncgov("helm-install", a.home))
	a.Kubectl("patch", "configmap", "argocd-cm", "--type=merge", "--patch-file="+filepath.Join(tools.Root(), "examples", "argocd-helm", "argocd-cm.yaml"))

	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = version ] && exec echo v5.7.1\nshift\nPATH=%q:%q:$PATH exec %q kustomize \"$@\"\n",
		a.home, filepath.Dir(a.tool(tools.Helm3)), a.tool(tools.Kubectl))
	require.NoError(a.t, os.WriteFile(filepath.Join(a.home, "kustomize"), []byte(script), 0o700)) //nolint:gosec // It must be executable.
	a.Patch(ConfigMaps, "argocd-cm", `{data: {kustomize.buildOptions: --enable-helm}}`)
}

// TryTemplate runs `syncgov helm template` on a version of Helm, for the handle's namespace.
func (c *Cluster) TryTemplate(helm tools.Tool, args ...string) Output {
	c.t.Helper()
	path := "PATH=" + filepath.Dir(c.tool(helm))
	return c.Run("", "env", append([]string{path, Binary(c.t), "helm", "template", "--namespace=" + c.Namespace}, args...)...)
}

// Template is TryTemplate for what must succeed. It returns the manifests.
func (c *Cluster) Template(helm tools.Tool, args ...string) string {
	c.t.Helper()
	return c.must(c.TryTemplate(helm, args...)).Stdout
}
