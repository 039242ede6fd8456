package main

import (
	"fmt"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// leaveRunning installs syncgov, and never returns.
func leaveRunning(t cluster.T, c *cluster.Cluster, onNode bool) {
	about, try := "There are no nodes, so pods never start, but HPAs work.", "bin/syncgov doctor"
	if onNode {
		about, try = installOnNode(t, c)
	} else {
		c.Install(cluster.InstallOptions{})
	}
	kubectl, _ := tools.Kubectl.Path(t.Context()) // The cluster has used both already.
	helm, _ := tools.Helm4.Path(t.Context())
	fmt.Printf(`
syncgov is installed. %s In another terminal:

  export KUBECONFIG=%s
  export PATH="%s:%s:$PATH"
  %s

Ctrl-C ends the cluster and deletes it.
`, about, c.Kubeconfig, filepath.Dir(kubectl), filepath.Dir(helm), try)
	select {}
}

// installOnNode also deploys a chart with an HPA, and checks that an upgrade keeps its count.
func installOnNode(t cluster.T, c *cluster.Cluster) (about, try string) {
	fmt.Println("Building syncgov's image, and installing it.")
	c.LoadSyncgov()
	c.InstallPods("")
	chart := c.WriteChart(manifests.AutoscaledChart)
	c.Helm(tools.Helm4, "install", "web", chart, "--set=tag=1")
	c.AwaitField(cluster.Deployments, "web", "status.readyReplicas", "3")
	require.Contains(t, c.Helm(tools.Helm4, "upgrade", "web", chart, "--set=tag=2"), "stays 3")

	about = "It runs as pods on a real node, and has just kept the 3 pods of an HPA\n" +
		"against a helm upgrade that asked for 1. The node pulls nothing, and has the images app:1 and app:2."
	return about, fmt.Sprintf("kubectl get pods -A\n  helm upgrade web %s --set tag=1\n  bin/syncgov explain deployment/web\n"+
		"  %s < ARCHIVE   # loads an image", chart, c.ImportCommand())
}
