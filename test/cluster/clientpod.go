package cluster

import (
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const accountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// ClientPod is a stored Pod, with the kubelet's part played: its volumes are on disk, and its
// sidecar, if it has one, runs as its spec says. The caller runs the other containers.
//
// A loopback address of the pod's own stands for 127.0.0.1, and folders for the mount paths.
type ClientPod struct {
	// Sidecar is nil if the pod has none.
	Sidecar *Pod
	// Spec is the pod's, after admission.
	Spec gjson.Result

	cluster  *Cluster
	name, ip string
	// dir holds the volumes, within the cluster's folder.
	dir       string
	apiServer *url.URL
}

// RunPod creates a pod, and returns once its containers may start. Its way to the API server leads
// through via, unless that is nil.
func (c *Cluster) RunPod(manifest string, via *Proxy) *ClientPod {
	c.t.Helper()
	created, address := c.Create(Pods, manifest), c.url
	if via != nil {
		address = via.URL()
	}
	apiServer, err := url.Parse(address)
	require.NoError(c.t, err)
	p := &ClientPod{
		Spec: created.Get("spec"), cluster: c, name: created.Get("metadata.name").Str, dir: c.Unique("pod"), apiServer: apiServer,
		ip: fmt.Sprintf("127.%d.%d.%d", 251+mathrand.IntN(4), mathrand.IntN(256), 1+mathrand.IntN(254)), //nolint:gosec // Only spreads pods out.
	}
	p.projectVolumes()
	if sidecar := p.Spec.Get("initContainers.0"); sidecar.Get("restartPolicy").Str == "Always" {
		p.startSidecar(sidecar)
	}
	return p
}

func (p *ClientPod) startSidecar(container gjson.Result) {
	c := p.cluster
	// The links that the sidecar makes are followed in the other containers, so their paths count too.
	mounts := p.mounts(p.Spec.Get("containers.0"))
	maps.Copy(mounts, p.mounts(container))
	replacements := []string{"=127.0.0.1:", "=" + p.ip + ":", "=:", "=" + p.ip + ":"}
	for inPod, onDisk := range mounts {
		replacements = append(replacements, "="+inPod, "="+onDisk)
	}
	var args []string
	for _, arg := range container.Get("args").Array() {
		args = append(args, strings.NewReplacer(replacements...).Replace(arg.Str))
	}
	p.Sidecar = &Pod{release: &Release{Cluster: c}, ip: p.ip, container: container, metricsPort: container.Get("ports.0.name").Str}
	p.Sidecar.process = c.start("syncgov-proxy", Binary(c.t), p.Env(container.Get("name").Str), args...)
	p.awaitSidecar()
}

func (p *ClientPod) awaitSidecar() {
	c, sidecar := p.cluster, p.Sidecar
	sidecar.expectNoCrash(c.t)
	c.Await("the sidecar has started", func() bool {
		sidecar.mustRun(c.t)
		_, ok := sidecar.Fetch(sidecar.metricsPort, "/healthz")
		return ok
	})
}

// RestartSidecar kills the sidecar and starts it again, as the kubelet does after a crash.
func (p *ClientPod) RestartSidecar() {
	p.Sidecar.kill()
	p.Sidecar.process = p.Sidecar.again(p.cluster)
	p.awaitSidecar()
}

// Delete ends the sidecar, and removes the pod.
func (p *ClientPod) Delete() {
	if p.Sidecar != nil {
		p.Sidecar.kill()
	}
	p.cluster.Delete(Pods, p.name)
}

// Loopback is what the pod's containers reach at 127.0.0.1 and a port.
func (p *ClientPod) Loopback(port int) string { return net.JoinHostPort(p.ip, fmt.Sprint(port)) }

func (p *ClientPod) container(name string) gjson.Result {
	found := p.Spec.Get(`[initContainers,containers].@flatten.#(name=="` + name + `")`)
	require.True(p.cluster.t, found.Exists(), "the pod has no container %s", name)
	return found
}

func (p *ClientPod) mounts(container gjson.Result) map[string]string {
	mounts := map[string]string{}
	for _, mount := range container.Get("volumeMounts").Array() {
		mounts[mount.Get("mountPath").Str] = filepath.Join(p.cluster.dir, p.dir, mount.Get("name").Str)
	}
	return mounts
}

func (p *ClientPod) variables(container string) map[string]string {
	variables := map[string]string{"KUBERNETES_SERVICE_HOST": p.apiServer.Hostname(), "KUBERNETES_SERVICE_PORT": p.apiServer.Port()}
	for _, variable := range p.container(container).Get("env").Array() {
		variables[variable.Get("name").Str] = strings.ReplaceAll(variable.Get("value").Str, "127.0.0.1", p.ip)
	}
	return variables
}

// Env is a container's environment, as NAME=value.
func (p *ClientPod) Env(container string) (env []string) {
	for name, value := range p.variables(container) {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return env
}

// AccountDir is where a container finds its token and ca.crt.
func (p *ClientPod) AccountDir(container string) string {
	return p.mounts(p.container(container))[accountDir]
}

// Inside returns a handle whose programs, such as kubectl, reach the cluster as a container would.
// Its kubeconfig names the variables and files that an in-cluster client reads.
func (p *ClientPod) Inside(container string) *Cluster {
	handle, variables, account := *p.cluster, p.variables(container), p.AccountDir(container)
	handle.Kubeconfig = handle.kubeconfigOf("https://"+net.JoinHostPort(variables["KUBERNETES_SERVICE_HOST"], variables["KUBERNETES_SERVICE_PORT"]),
		filepath.Join(account, "ca.crt"), fmt.Sprintf("{tokenFile: %q}", filepath.Join(account, "token")))
	return &handle
}

// Config is Inside for client-go.
func (p *ClientPod) Config(container string) *rest.Config {
	config, err := clientcmd.BuildConfigFromFlags("", p.Inside(container).Kubeconfig)
	require.NoError(p.cluster.t, err)
	config.QPS = -1
	return config
}
