// Package cluster runs a real Kubernetes control plane as local processes, for the tests, the demo
// and the benchmarks alike. After Start there is no kubelet, and a Release runs syncgov's pods
// itself. StartNode adds a real node, and needs root.
//
// Everything listens on loopback or in the node's closed network, and ends with the process that
// started it. It needs Linux, where all of 127.0.0.0/8 is loopback.
package cluster

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/syncgov/syncgov/test/tools"
)

// Options vary a cluster.
type Options struct {
	// Bare leaves out the controller manager and the audit log.
	Bare bool
	// APIServerFlags are added to kube-apiserver's.
	APIServerFlags []string
}

// Cluster is a handle on a running cluster: one test's, in one namespace, as one user.
type Cluster struct {
	*controlPlane
	t         T
	Namespace string
	// Kubeconfig is the path of the handle's credentials.
	Kubeconfig string
	token      string
}

type controlPlane struct {
	dir, url string
	ca       []byte
	http     *http.Client
	// network is 127.x.y. Services take .0 to .127 of it, and pods the rest.
	network   string
	apiServer *process
	// node is nil unless there is a real one.
	node      *node
	serial    atomic.Int64
	addresses sync.Map
}

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted]
rules:
  - {level: Metadata, userGroups: ["system:serviceaccounts"]}
  - {level: None}
`

// Start returns a cluster that stops when t ends. The handle is the admin's, in "default".
func Start(t T, options Options) *Cluster {
	t.Helper()
	c := newCluster(t)
	c.startAPIServer(c.startEtcd(), options)
	if !options.Bare {
		c.startControllerManager("horizontalpodautoscaling,garbagecollector,namespace,serviceaccount")
	}
	return c
}

func newCluster(t T) *Cluster {
	return &Cluster{t: t, Namespace: "default", token: rand.Text(), controlPlane: &controlPlane{
		dir:     tempDir(t),
		network: fmt.Sprintf("127.%d.%d", 1+mathrand.IntN(250), mathrand.IntN(250)), //nolint:gosec // Only spreads clusters out.
	}}
}

func (c *Cluster) startControllerManager(controllers string, flags ...string) {
	c.start("kube-controller-manager", c.tool(tools.ControllerManager()), nil, append(flags,
		"--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--controllers="+controllers,
		"--horizontal-pod-autoscaler-sync-period=1s", "--kube-api-qps=200", "--kube-api-burst=200")...)
}

func (c *Cluster) startEtcd() string {
	client, peer := "http://"+c.freeAddress(), "http://"+c.freeAddress()
	c.startNearPods("etcd", c.tool(tools.Etcd),
		"--data-dir="+filepath.Join(c.dir, "etcd"), "--unsafe-no-fsync", "--log-level=warn",
		"--listen-client-urls="+client, "--advertise-client-urls="+client, "--listen-peer-urls="+peer,
		"--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer, "--quota-backend-bytes=8000000000")
	return client
}

func (c *Cluster) startAPIServer(etcd string, options Options) {
	address := c.freeAddress()
	host, port, _ := net.SplitHostPort(address)
	cert, key, err := certutil.GenerateSelfSignedCertKey(host, []net.IP{net.ParseIP(nodeIP), net.ParseIP(kubernetesService)}, nil)
	require.NoError(c.t, err)
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	require.NoError(c.t, err)
	c.url, c.ca = "https://"+address, cert
	c.http = httpClient(c.t, cert)

	services, endpoints := c.network+".0/25", "none"
	if c.node != nil {
		host, services, endpoints = nodeIP, nodeServices, "lease"
		forward(c.t, address, c.node.dial).add(net.JoinHostPort(host, port))
	}
	signing := c.WriteFile("service-accounts.key", string(signingKey))
	flags := []string{
		"--etcd-servers=" + etcd, "--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		"--tls-cert-file=" + c.WriteFile("server.crt", string(cert)), "--tls-private-key-file=" + c.WriteFile("server.key", string(key)),
		"--token-auth-file=" + c.WriteFile("tokens.csv", c.token+",admin,admin,system:masters\n"), "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + signing, "--service-account-signing-key-file=" + signing,
		"--service-cluster-ip-range=" + services, "--endpoint-reconciler-type=" + endpoints, "--kubelet-preferred-address-types=InternalIP",
	}
	if !options.Bare {
		flags = append(flags, "--audit-policy-file="+c.WriteFile("audit.yaml", auditPolicy),
			"--audit-log-path="+c.auditLog(), "--audit-log-maxsize=4000")
	}
	c.apiServer = c.startNearPods("kube-apiserver", c.tool(tools.APIServer()), append(flags, options.APIServerFlags...)...)
	c.awaitAPIServer()
	c.Kubeconfig = c.writeKubeconfig(c.url)
}

func (c *Cluster) awaitAPIServer() {
	c.Await("the API server is ready", func() bool {
		c.apiServer.mustRun(c.t)
		_, readyErr := c.Do(http.MethodGet, "/readyz", "", "")
		_, namespaceErr := c.Do(http.MethodGet, "/api/v1/namespaces/default", "", "")
		return readyErr == nil && namespaceErr == nil
	})
}

// RestartAPIServer kills the API server and starts it again.
func (c *Cluster) RestartAPIServer() {
	c.apiServer.kill()
	c.apiServer = c.apiServer.again(c)
	c.awaitAPIServer()
}

// APIServerPID is the id of kube-apiserver's process.
func (c *Cluster) APIServerPID() int { return c.apiServer.cmd.Process.Pid }

// For returns the same handle for another test.
func (c *Cluster) For(t T) *Cluster {
	handle := *c
	handle.t = t
	return &handle
}

// In returns the same handle in another namespace.
func (c *Cluster) In(namespace string) *Cluster {
	handle := *c
	handle.Namespace = namespace
	return &handle
}

// NewNamespace makes a namespace with labels given as key=value, and returns a handle in it.
func (c *Cluster) NewNamespace(labels ...string) *Cluster {
	handle := c.In(c.Unique("test"))
	c.In("").Create(Namespaces, fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: %s}}`, handle.Namespace, Map(labels...)))
	return handle
}

// AsController returns a handle that acts as a new ServiceAccount with every right.
func (c *Cluster) AsController(name string) *Cluster {
	c.Kubectl("create", "serviceaccount", name)
	c.Kubectl("create", "clusterrolebinding", c.Unique(name), "--clusterrole=cluster-admin", "--serviceaccount="+c.Namespace+":"+name)
	handle := c.asServiceAccount(name)
	c.Await("the binding of "+name+" is in effect", func() bool {
		_, err := handle.Do(http.MethodGet, "/api/v1/namespaces/default", "", "")
		return err == nil
	})
	return handle
}

func (c *Cluster) asServiceAccount(name string) *Cluster {
	handle := *c
	handle.token = strings.TrimSpace(c.Kubectl("create", "token", name, "--duration=24h"))
	handle.Kubeconfig = handle.writeKubeconfig(c.url)
	return &handle
}

// Unique adds a number to a name.
func (c *Cluster) Unique(name string) string {
	return name + "-" + strconv.FormatInt(c.serial.Add(1), 10)
}

// WriteFile puts a file among the cluster's own, and returns its path.
func (c *Cluster) WriteFile(name, content string) string {
	path := filepath.Join(c.dir, name)
	require.NoError(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(c.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (c *Cluster) writeKubeconfig(server string) string {
	return c.kubeconfigOf(server, filepath.Join(c.dir, "server.crt"), fmt.Sprintf("{token: %q}", c.token))
}

func (c *Cluster) kubeconfigOf(server, caFile, user string) string {
	return c.WriteFile(c.Unique("kubeconfig"), fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: local
clusters: [{name: local, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: local, user: %s}]
contexts: [{name: local, context: {cluster: local, user: local, namespace: %q}}]
`, server, caFile, user, c.Namespace))
}

func (c *Cluster) tool(tool tools.Tool) string {
	path, err := tool.Path(c.t.Context())
	require.NoError(c.t, err)
	return path
}

// listen is on an IP of this cluster's own, where no outgoing connection can take a port first.
func (c *Cluster) listen() net.Listener {
	listener, err := new(net.ListenConfig).Listen(c.t.Context(), "tcp", c.network+".128:0")
	require.NoError(c.t, err)
	if _, promised := c.addresses.LoadOrStore(listener.Addr().String(), true); promised {
		_ = listener.Close()
		return c.listen()
	}
	return listener
}

// freeAddress is for another process to listen on.
func (c *Cluster) freeAddress() string {
	listener := c.listen()
	defer listener.Close()
	return listener.Addr().String()
}

func (c *Cluster) freePort() string {
	_, port, _ := net.SplitHostPort(c.freeAddress())
	return port
}
