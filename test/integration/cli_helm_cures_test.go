package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// doctorOn returns what one of doctor's checks finds in the handle's namespace, but for an all-clear.
func doctorOn(c *cluster.Cluster, check string) []gjson.Result {
	return gjson.Get(c.Syncgov("doctor", "-n", c.Namespace, "-o", "json").Stdout, `findings.#(check=="`+check+`")#|#(level!="ok")#`).Array()
}

// With no kubelet, the hook never ends.
const goodbyeHook = `
---
apiVersion: batch/v1
kind: Job
metadata: {name: goodbye, annotations: {helm.sh/hook: post-delete}}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: goodbye, image: busybox}]}
`

func TestBothCuresForAReleaseThatIsLeftUninstalling(t *testing.T) {
	t.Parallel()
	for name, helm := range helms {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			program, err := helm.Path(t.Context())
			require.NoError(t, err)
			chart, home := c.WriteChart(manifests.ConfigMap("settings", "1")+goodbyeHook), t.TempDir()
			killUninstall := func() gjson.Result {
				earlier := c.Get(cluster.Jobs, "goodbye").Get("metadata.uid").Str
				_, _, kill := c.Spawn("env", "HELM_CACHE_HOME="+home, "KUBECACHEDIR="+home, program, "uninstall", "web", "--namespace="+c.Namespace)
				c.Await("the hook runs", func() bool {
					uid := c.Get(cluster.Jobs, "goodbye").Get("metadata.uid").Str
					return uid != "" && uid != earlier
				})
				kill()
				require.Contains(t, c.TryHelm(helm, "upgrade", "--install", "web", chart).Stderr, "has no deployed releases")
				findings := doctorOn(c, "helm")
				require.Len(t, findings, 1)
				require.Contains(t, findings[0].Get("message").Str, "has been uninstalling for ")
				return findings[0]
			}
			deploysAgain := func() {
				c.Helm(helm, "upgrade", "--install", "web", chart)
				assert.True(t, c.Get(cluster.ConfigMaps, "settings").Exists())
			}
			deploysAgain()

			c.Helm(helm, strings.Fields(killUninstall().Get("fix").Str)[1:]...)
			assert.Empty(t, doctorOn(c, "helm"))
			deploysAgain()

			require.Contains(t, killUninstall().Get("message").Str, "syncgov unlock web -n "+c.Namespace)
			assert.Contains(t, c.Syncgov("unlock", "web", "-n", c.Namespace, "--yes").Stdout, "Revision 1 is now failed")
			deploysAgain()
			assert.Empty(t, doctorOn(c, "helm"))
		})
	}
}

func TestTheCureForALoopOfRollbacks(t *testing.T) {
	c := begin(t, "syncgov.io/storms=throttle")
	tool, chart := c.AsController("fleet"), c.WriteChart("apiVersion: v1\nkind: Service\nmetadata: {name: site}\nspec: {ports: {{ toJson .Values.ports }}}")
	deploy := func(ports string) {
		tool.Helm(tools.Helm3, "upgrade", "--install", "site", chart, "--set-json=ports="+ports)
	}
	// correctDrift acts as Fleet does, and says how many of its passes rolled back.
	correctDrift := func(passes int) (rollbacks int) {
		for range passes {
			release := gjson.Parse(tool.TryHelm(tools.Helm3, "status", "site", "--output=json").Stdout)
			if release.Get("config.ports.#").Int() != c.Get(cluster.Services, "site").Get("spec.ports.#").Int() {
				tool.Helm(tools.Helm3, "rollback", "site", release.Get("version").Raw)
				rollbacks++
			}
		}
		return rollbacks
	}
	const both = `[{"name":"web","port":80},{"name":"debug","port":81}]`
	deploy(`[{"name":"web","port":80}]`)
	c.Patch(cluster.Services, "site", `{"spec":{"ports":`+both+`}}`)
	require.Equal(t, 4, correctDrift(4))

	assert.Contains(t, c.AwaitEvent("sh.helm.release.v1.site", "HelmLoop"), "rolled back more than 3 times")
	findings := doctorOn(c, "helm")
	require.Len(t, findings, 1)
	assert.Regexp(t, "one rollback after another.* in /spec/ports of Service/site.$", findings[0].Get("message").Str)
	require.Contains(t, findings[0].Get("fix").Str, "Put the live value into the chart and upgrade")

	deploy(both)
	assert.Zero(t, correctDrift(1))
	assert.Empty(t, doctorOn(c, "helm"))
}
