package cluster

import (
	"embed"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/tools"
)

// The node's network, which is closed. Pods get theirs in node/pods.conflist.
const (
	// NodeName is that of the one node.
	NodeName = "node"

	nodeIP            = "198.18.0.1"
	nodeServices      = "198.18.1.0/24"
	kubernetesService = "198.18.1.1"
)

// The node's users are a range that has no rights on the machine. Pods run as 65532.
const (
	firstNodeID = 1 << 20
	nodeIDs     = 70_000
)

//go:embed node
var nodeFiles embed.FS

// node is a machine within the machine, with a real containerd, kubelet and kube-proxy.
type node struct {
	// dir has its programs and settings. It is /opt/node inside.
	dir  string
	env  []string
	init *process
}

// StartNode is Start with one real node. NodeUnavailable says whether this machine can run one.
//
// etcd and the API server join the node's network, so that they reach Services and pods, and a
// loopback port leads there. All else stays outside. There is no DNS, and no image can be pulled.
func StartNode(t T) *Cluster {
	t.Helper()
	c := newCluster(t)
	c.bootNode()
	c.startAPIServer(c.startEtcd(), Options{})
	c.startControllerManager("*", "--root-ca-file="+filepath.Join(c.dir, "server.crt"), "--node-monitor-grace-period=1h")
	c.start("kube-scheduler", c.tool(tools.Scheduler()), nil, "--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false")

	idle := c.LoadProgram("./test/cluster/idle")
	c.ctr("images", "tag", idle, "docker.io/library/app:1", "docker.io/library/app:2", "docker.io/library/migrate:1")
	c.joinNode()
	t.Cleanup(c.explainFailure)
	return c
}

// explainFailure shows the last warnings, and the end of the logs of syncgov's pods.
func (c *Cluster) explainFailure() {
	if !c.t.Failed() {
		return
	}
	events, _ := c.Do(http.MethodGet, string(Events)+"?fieldSelector=type%3DWarning", "", "")
	warnings := events.Get("items.#.[involvedObject.name,reason,message]").Array()
	for _, warning := range warnings[max(0, len(warnings)-20):] {
		c.t.Logf("warning: %s", warning.Raw)
	}
	syncgov := c.In(ReleaseNamespace)
	pods, _ := syncgov.TryGet(Pods, "")
	for _, name := range pods.Get("items.#.metadata.name").Array() {
		log, _ := syncgov.TryGet(Pods, name.Str+"/log?tailLines=20")
		c.t.Logf("the end of the log of %s:\n%s", name.Str, log.Raw)
	}
}

func (c *Cluster) bootNode() {
	packages, err := tools.NodePackages.Root(c.t.Context())
	require.NoError(c.t, err)
	settings, err := fs.Sub(nodeFiles, "node")
	require.NoError(c.t, err)
	n := &node{dir: tempDir(c.t)} // The node's users cannot read the tools' cache.
	require.NoError(c.t, os.CopyFS(n.dir, settings))
	c.must(c.Run("", "cp", "--archive", packages+"/.", c.tool(tools.Kubelet()), c.tool(tools.KubeProxy()), n.dir))
	c.must(c.Run("", "chmod", "--recursive", "go+rX", n.dir))

	libraries, _ := filepath.Glob(n.dir + "/lib/*-linux-gnu")
	more, _ := filepath.Glob(n.dir + "/usr/lib/*-linux-gnu")
	n.env = []string{
		strings.ReplaceAll("PATH=@:@/usr/bin:@/usr/sbin:@/bin:/usr/sbin:/usr/bin:/sbin:/bin", "@", n.dir),
		"LD_LIBRARY_PATH=" + strings.Join(append(libraries, more...), ":"), "HOME=/run", "TMPDIR=/run", "XDG_RUNTIME_DIR=",
	}
	n.init = c.startWith(nodeAttributes(), "containerd", "/bin/sh", n.env, filepath.Join(n.dir, "init.sh"), n.dir, nodeIP)
	c.node = n
	c.Await("containerd runs", func() bool {
		n.init.mustRun(c.t)
		return strings.Contains(n.init.output(), "containerd successfully booted")
	})
}

func (c *Cluster) joinNode() {
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(c.url, "https://"))
	credentials, err := os.ReadFile(c.kubeconfigOf("https://"+net.JoinHostPort(nodeIP, port), "ca.crt", fmt.Sprintf("{token: %q}", c.token)))
	require.NoError(c.t, err)
	kubeconfig := "--kubeconfig=" + c.node.give(c.t, "kubeconfig", credentials)
	c.node.give(c.t, "ca.crt", c.ca)

	kubelet := c.start("kubelet", "nsenter", c.node.env, c.node.enter("kubelet", kubeconfig, "--config=/opt/node/kubelet.yaml", "--node-ip="+nodeIP)...)
	c.start("kube-proxy", "nsenter", c.node.env, c.node.enter("kube-proxy", kubeconfig, "--proxy-mode=nftables", "--oom-score-adj=0",
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0")...)
	c.Await("the node takes pods", func() bool {
		kubelet.mustRun(c.t)
		found, _ := c.In("").TryGet("/api/v1/nodes", NodeName)
		return found.Get(`status.conditions.#(type=="Ready").status`).Str == "True" && !found.Get("spec.taints").Exists()
	})
}

// give writes a file that only the node's root can read, and returns its path.
func (n *node) give(t T, name string, content []byte) string {
	path := filepath.Join(n.dir, name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	require.NoError(t, os.Chown(path, firstNodeID, firstNodeID))
	return path
}

func (n *node) pid() string { return strconv.Itoa(n.init.cmd.Process.Pid) }

// enter gives nsenter's arguments for a command on the node.
func (n *node) enter(command ...string) []string {
	return append([]string{"--target=" + n.pid(), "--user", "--net", "--mount", "--pid", "--uts", "--ipc"}, command...)
}

// OnNode runs a command on the node, as its root. It has ctr, ip and nft.
func (c *Cluster) OnNode(command ...string) Output {
	c.t.Helper()
	return c.Run("", "env", slices.Concat(c.node.env, []string{"nsenter"}, c.node.enter(command...))...)
}

func (c *Cluster) ctr(args ...string) {
	c.t.Helper()
	c.must(c.OnNode(append([]string{"ctr", "--namespace=k8s.io"}, args...)...))
}

// startNearPods is start, but in the node's network if there is one.
func (c *Cluster) startNearPods(name, program string, args ...string) *process {
	if c.node == nil {
		return c.start(name, program, nil, args...)
	}
	return c.start(name, "nsenter", nil, append([]string{"--target=" + c.node.pid(), "--net", program}, args...)...)
}
