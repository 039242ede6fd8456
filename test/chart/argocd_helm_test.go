package chart

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

func TestBothWaysToInstallTheHelmWrapperAgree(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "syncgov"), os.DirFS(examples(t, "argocd-helm")[0])))
	for name, content := range map[string]string{
		"kustomization.yaml": "{resources: [argocd.yaml], components: [syncgov]}",
		"argocd.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server}, spec: {template: {spec: {containers: [{name: argocd-repo-server}]}}}}`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	kubectl, err := tools.Kubectl.Path(t.Context())
	require.NoError(t, err)
	out := t.TempDir()
	output, err := exec.CommandContext(t.Context(), kubectl, "kustomize", dir, "--output", out).CombinedOutput()
	require.NoError(t, err, string(output))

	read := func(path, field string) string { return gjson.Get(cluster.ToJSON(readFile(t, path)), field).Raw }
	values := examples(t, "argocd-helm/argocd-values.yaml")[0]
	assert.JSONEq(t, read(values, "configs.cm"), read(filepath.Join(out, "v1_configmap_argocd-cm.yaml"), "data"))
	assert.JSONEq(t, read(values, "repoServer"), read(filepath.Join(out, "apps_v1_deployment_argocd-repo-server.yaml"),
		`spec.template.spec.{initContainers,volumes,"env":containers.0.env,"volumeMounts":containers.0.volumeMounts}`))
}
