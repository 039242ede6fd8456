package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
)

func TestStatusOfAnInstallWithoutALeader(t *testing.T) {
	api := apitest.New(t)
	api.Put(apiclient.ConfigMaps, `{metadata: {namespace: ops, name: syncgov,
  labels: {app.kubernetes.io/name: syncgov, app.kubernetes.io/component: config}}, data: {config.yaml: "{}"}}`)
	api.Put(apiclient.MutatingWebhooks, `{metadata: {name: syncgov, labels: {app.kubernetes.io/name: syncgov}}, webhooks: [{clientConfig: {service: {namespace: ops}}}]}`)
	api.Put(apiclient.Applications, `{metadata: {namespace: argocd, name: shop}}`)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		`{"current-context": "c", "clusters": [{"name": "c", "cluster": {"server": %q}}], "contexts": [{"name": "c", "context": {"cluster": "c"}}]}`,
		api.Config.Host), 0o600))
	status := func(wantCode int, args ...string) string {
		t.Helper()
		var out strings.Builder
		root := newRoot()
		root.SetOut(&out)
		root.SetErr(&out)
		root.SetArgs(append([]string{"status", "--kubeconfig=" + kubeconfig}, args...))
		assert.Equal(t, wantCode, execute(root), out.String())
		return out.String()
	}

	for _, args := range [][]string{nil, {"--all"}, {" argocd/shop "}} {
		assert.Contains(t, status(exitFindings, args...), "Nothing is enforcing deadlines: syncgov has no leader.")
	}
	assert.JSONEq(t, `[[], false, "no-leader"]`, gjson.Get(status(exitFindings, "-o", "json"), "[applications,enforcement.enforcing,enforcement.state]").Raw)
	assert.Contains(t, status(exitError, "argocd/"), "name is empty")
	assert.Contains(t, status(exitError, "shoe", "--watch"), `no Application is named "shoe"`)
}
