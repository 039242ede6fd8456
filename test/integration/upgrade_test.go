package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

func TestAnUpgradeFromEachRelease(t *testing.T) {
	c := ownCluster(t)
	const own = "--set=sync.defaults.syncTimeout=7m"
	for _, release := range tools.Releases {
		old, err := release.Chart(t.Context())
		require.NoError(t, err)
		for oldValues, limit := range map[string]string{"--reuse-values": "7m", "--reset-then-reuse-values": "7m", "--reset-values": "1h"} {
			t.Run(string(release)+oldValues, func(t *testing.T) {
				var want string
				syncgov := c.For(t).Install(cluster.InstallOptions{NoPods: true, Deploy: func(ports []string) {
					admin, set := c.For(t).In(cluster.ReleaseNamespace), "--set="+strings.Join(ports, ",")
					admin.Helm(tools.Helm4, "install", cluster.ReleaseName, old, "--create-namespace", set, own)
					admin.Helm(tools.Helm4, "upgrade", cluster.ReleaseName, cluster.Chart(), oldValues, set)
					want = admin.Helm(tools.Helm4, "template", cluster.ReleaseName, cluster.Chart(), set, "--set=sync.defaults.syncTimeout="+limit)
				}})
				defer syncgov.Uninstall()
				assert.Equal(t, strings.Fields(want), strings.Fields(syncgov.Helm(tools.Helm4, "get", "manifest", cluster.ReleaseName)), "as a new install")
				syncgov.StartPods(1)
				syncgov.AwaitReachable()
			})
		}
	}
}
