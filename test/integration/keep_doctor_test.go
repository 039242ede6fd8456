package integration

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

func TestDoctorsCureForAHelmReleaseThatChurns(t *testing.T) {
	t.Parallel()
	// One repeat shows it. Where each upgrade changes a value too, it takes three.
	for name, sizes := range map[string][]string{"repeated": {"a", "a"}, "changed": {"a", "b", "b,tag=2", "c"}} {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			chart := c.WriteChart(manifests.PasswordChart)
			for _, size := range sizes {
				c.Helm(tools.Helm4, "upgrade", "--install", "db", chart, "--set=size="+size)
			}
			findings := doctorOn(c, "keep")
			require.Len(t, findings, 1)
			require.Contains(t, findings[0].Get("message").Str, "Helm release "+c.Namespace+"/db replaces /data/password of Secret/db.")

			c.Kubectl(strings.Fields(findings[0].Get("fix").Str)[1:]...)
			passwords := c.Record(cluster.Secrets, "db", "data.password")
			c.Helm(tools.Helm4, "upgrade", "db", chart, "--reuse-values")
			assert.Len(t, passwords(), 1)
			assert.Empty(t, doctorOn(c, "keep"))
		})
	}
}

// sharedPasswordChart has one password in two objects, and a checksum of it.
const sharedPasswordChart = `
{{- $password := randAlphaNum 24 }}
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: {{ quote $password }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: db}
data: {url: "postgres://app:{{ $password }}@db/{{ .Values.database }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {checksum/db: {{ sha256sum $password | quote }}}}
    spec:
      containers: [{name: web, image: "app:1", envFrom: [{secretRef: {name: db}}, {configMapRef: {name: db}}]}]
`

func TestTheManualsBackupAndRestore(t *testing.T) {
	c := begin(t)
	page, err := os.ReadFile(filepath.Join(tools.Root(), "docs", "keep.md"))
	require.NoError(t, err)
	kubectl, err := tools.Kubectl.Path(t.Context())
	require.NoError(t, err)
	chart, folder := c.WriteChart(sharedPasswordChart), t.TempDir()
	follow := func(verb string) {
		command := regexp.MustCompile(`(?m)^    kubectl ` + verb + `.*$`).FindString(string(page))
		require.NotEmpty(t, command, verb)
		output := c.Run("", "sh", "-c", fmt.Sprintf("cd %q && PATH=%q && %s", folder, filepath.Dir(kubectl), strings.ReplaceAll(command, "-n shop", "-n "+c.Namespace)))
		require.Zero(t, output.Code, output.String())
	}
	deploy := func(values string) { c.Apply(c.Template(tools.Helm4, "db", chart, "--set="+values)) }
	deploy("database=shop")
	password := c.Get(cluster.Secrets, "db").Get("data.password").Str
	follow("get secrets,configmaps")

	staysRestored := func(database, rotate string) {
		deploy("database=" + database + rotate)
		assert.Equal(t, password, c.Get(cluster.Secrets, "db").Get("data.password").Str)
		assert.Equal(t, "postgres://app:"+cluster.Decode(password)+"@db/"+database, c.Get(cluster.ConfigMaps, "db").Get("data.url").Str)
	}
	t.Log("Into a namespace that has nothing")
	backup, err := os.ReadFile(filepath.Join(folder, "kept.json"))
	require.NoError(t, err)
	lost := c.Namespace
	c = c.NewNamespace()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "kept.json"), bytes.ReplaceAll(backup, []byte(lost), []byte(c.Namespace)), 0o600))
	follow("create -f")
	staysRestored("moved", "")

	t.Log("Over the values that a deploy has generated since")
	deploy("database=shop,syncgovHelm.rotate=mistake")
	require.NotEqual(t, password, c.Get(cluster.Secrets, "db").Get("data.password").Str)
	follow("patch --local")
	follow("rollout restart")
	staysRestored("shop", ",syncgovHelm.rotate=mistake")
}
