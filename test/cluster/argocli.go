package cluster

import (
	"net"

	"github.com/syncgov/syncgov/test/tools"
)

// StartServer starts Argo CD's API server on loopback, with no login. Only CLI needs it.
func (a *ArgoCD) StartServer() {
	a.server = a.freeAddress()
	host, port, _ := net.SplitHostPort(a.server)
	a.component("server", []string{"KUBECONFIG=" + a.AsController("argocd-server").Kubeconfig},
		"--address="+host, "--port="+port, "--metrics-port="+a.freePort(), "--insecure", "--disable-auth",
		"--repo-server="+a.repoServer, "--redis="+a.redis, "--application-namespaces=*")
}

// CLI runs the real argocd command, which must succeed, for the test of the given handle.
func (a *ArgoCD) CLI(c *Cluster, args ...string) string {
	c.t.Helper()
	c.Await("Argo CD's API server answers", func() bool { return a.runCLI(c, "proj", "list").Code == 0 })
	return c.must(a.runCLI(c, args...)).Stdout
}

func (a *ArgoCD) runCLI(c *Cluster, args ...string) Output {
	return c.Run("", "env", append([]string{"HOME=" + a.home, "ARGOCD_CONFIG_DIR=" + a.home, c.tool(tools.ArgoCD()), "--server=" + a.server, "--plaintext"}, args...)...)
}
