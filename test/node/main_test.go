// Package node tests syncgov's own image and chart as real pods, under a real kubelet.
package node

import (
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
)

// shared is the admin's handle in syncgov's namespace, for every test that leaves the install alone.
// It is nil where the machine cannot run a node.
var shared *cluster.Cluster

const sharedValues = `
replicaCount: 1
proxy: {enabled: true}
`

var unavailable = sync.OnceValue(cluster.NodeUnavailable)

func TestMain(m *testing.M) {
	os.Exit(cluster.Main(func(t cluster.T) {
		if os.Getenv("SYNCGOV_REQUIRE_NODE") != "" {
			require.NoError(t, unavailable())
		}
		if unavailable() == nil {
			c := cluster.StartNode(t)
			c.LoadSyncgov()
			shared = c.InstallPods(sharedValues)
			defer expectSoundPods(t, shared)
		}
		if m.Run() != 0 {
			t.FailNow()
		}
	}))
}

// expectSoundPods fails if one of syncgov's pods has crashed, or has lacked a right.
func expectSoundPods(t cluster.T, syncgov *cluster.Cluster) {
	cluster.ExpectSoundLog(t, syncgov.Kubectl("logs", "--selector=app.kubernetes.io/name=syncgov", "--tail=-1", "--ignore-errors"))
	require.Empty(t, syncgov.Get(cluster.Pods, "").Get("items.#(status.containerStatuses.0.restartCount>0)#").Array())
}

func needNode(t *testing.T) {
	if err := unavailable(); err != nil {
		t.Skip(err)
	}
	t.Parallel()
}

// begin runs a test in parallel, in a namespace of its own on the shared node.
func begin(t *testing.T) *cluster.Cluster {
	needNode(t)
	c := shared.For(t).NewNamespace()
	c.AwaitField("/api/v1/serviceaccounts", "default", "metadata.name", "default")
	return c
}

// ownNode runs a test in parallel on a cluster of its own, which has syncgov's image but no install.
func ownNode(t *testing.T) *cluster.Cluster {
	needNode(t)
	c := cluster.StartNode(t)
	c.LoadSyncgov()
	return c
}
