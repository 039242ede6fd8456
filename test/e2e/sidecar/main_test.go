// Package sidecar tests the sidecar as the webhook injects it, under client-go, kubectl and real Argo CD.
package sidecar

import (
	"os"
	"testing"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

var shared *cluster.Release

// With failurePolicy Fail, a condition that errs cannot go unnoticed.
const sharedValues = `
replicaCount: 1
webhook: {failurePolicy: Fail}
proxy: {enabled: true, resources: {requests: {cpu: 0.02}}, imagePullSecrets: [{name: registry}]}
argocd: {boundCalls: true, relistInterval: off}
`

func TestMain(m *testing.M) {
	os.Exit(cluster.Main(func(t cluster.T) {
		shared = cluster.Start(t, cluster.Options{}).Install(cluster.InstallOptions{Values: sharedValues})
		if m.Run() != 0 {
			t.FailNow()
		}
	}))
}

// begin runs a test in parallel, in a namespace of its own that has the ServiceAccount of client.
func begin(t *testing.T, namespaceLabels ...string) *cluster.Cluster {
	t.Parallel()
	c := shared.For(t).NewNamespace(namespaceLabels...)
	c.AsController("controller")
	return c
}

// client is a pod that asks for the sidecar.
func client(annotations ...string) manifests.Client {
	return manifests.Client{Account: "controller", Labels: []string{manifests.ProxyLabel}, Annotations: annotations}
}
