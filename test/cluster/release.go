package cluster

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/tools"
)

// Where and under which name the chart is installed.
const (
	ReleaseName      = "syncgov"
	ReleaseNamespace = "syncgov-system"
	// SyncgovUser is the name of its ServiceAccount in the audit log.
	SyncgovUser = "system:serviceaccount:" + ReleaseNamespace + ":" + ReleaseName
)

// Chart is the folder of syncgov's chart.
func Chart() string { return filepath.Join(tools.Root(), "charts", "syncgov") }

// InstallOptions vary an install.
type InstallOptions struct {
	// Values are Helm values in YAML.
	Values string
	// Chart replaces the chart in the checkout.
	Chart string
	// Deploy, if set, installs the chart in Helm's place. It must set the given key=value pairs.
	Deploy func(ports []string)
	// Via routes the pods' API calls through a proxy.
	Via *Proxy
	// NoPods leaves starting them to the caller.
	NoPods bool
	// Direct has the one pod listen at the Service's address, so that a benchmark measures no forwarder.
	Direct bool
}

// Release is the installed chart, and the kubelet and kube-proxy that it lacks here.
type Release struct {
	// Cluster is the admin's handle in syncgov's namespace.
	*Cluster
	// Pods are those that are running.
	Pods []*Pod
	// Env is added to the environment of the pods that start from now on.
	Env []string
	// Notes is what helm install printed.
	Notes string

	options InstallOptions
	ports   string
	service *forwarder
	ended   []*Pod
}

// Install runs helm install, starts the Deployment's pods, and waits until the API server reaches them.
func (c *Cluster) Install(options InstallOptions) *Release {
	c.t.Helper()
	r := &Release{Cluster: c.In(ReleaseNamespace), options: options}
	r.ports = fmt.Sprintf("service.port=%[1]s,webhook.port=%[1]s,metrics.port=%s,health.port=%s", c.freePort(), c.freePort(), c.freePort())
	if options.Deploy != nil {
		options.Deploy(strings.Split(r.ports, ","))
	} else {
		r.Notes = r.helm("install", options.Values, "--create-namespace")
	}
	if !options.Direct {
		r.service = forward(c.t, r.ServiceAddress(), new(net.Dialer).DialContext)
	}
	if !options.NoPods {
		r.StartPods(r.replicas())
		r.AwaitReachable()
	}
	return r
}

func (r *Release) helm(verb, values string, flags ...string) string {
	r.t.Helper()
	chart := cmp.Or(r.options.Chart, Chart())
	file := r.WriteFile(r.Unique("values")+".yaml", values)
	return r.Helm(tools.Helm4, append([]string{verb, ReleaseName, chart, "--values=" + file, "--set=" + r.ports}, flags...)...)
}

func (r *Release) replicas() int {
	return int(r.Get(Deployments, ReleaseName).Get("spec.replicas").Int())
}

// ServiceAddress is where the API server calls the webhook.
func (r *Release) ServiceAddress() string {
	service := r.Get(Services, ReleaseName)
	return net.JoinHostPort(service.Get("spec.clusterIP").Str, service.Get(`spec.ports.#(name=="webhook").port`).String())
}

// Reachable says whether a dry run through the API server reaches the webhook.
func (r *Release) Reachable() bool {
	const question = "anyone there?"
	answer, err := r.Do(http.MethodPost, r.In("default").Path(Events, "")+"?dryRun=All", "application/json",
		fmt.Sprintf(`{"metadata":{"name":"probe","labels":{"syncgov.io/self-check":%q}},"message":%q}`, ReleaseName, question))
	return err == nil && answer.Get("message").Str != question
}

// AwaitReachable waits until the API server has both configurations with their CA.
func (r *Release) AwaitReachable() {
	r.t.Helper()
	r.Await("the API server reaches the webhook", r.Reachable)
}

// Upgrade runs helm upgrade with new values, and rolls the pods.
func (r *Release) Upgrade(values string) {
	r.t.Helper()
	r.helm("upgrade", values)
	r.Roll()
}

// Roll replaces the pods one by one, each only when its successor is ready, as the Deployment says.
func (r *Release) Roll() {
	r.t.Helper()
	for _, old := range slices.Clone(r.Pods) {
		r.StartPods(1)
		old.Stop()
	}
	r.AwaitReachable()
}

// Uninstall ends the pods, and runs helm uninstall.
func (r *Release) Uninstall() {
	r.t.Helper()
	for _, pod := range slices.Clone(r.Pods) {
		pod.Kill()
	}
	r.Helm(tools.Helm4, "uninstall", ReleaseName)
	if r.service != nil {
		r.service.close()
	}
}

// Leader waits for a pod that has the Applications in memory.
func (r *Release) Leader() *Pod {
	r.t.Helper()
	var leader int
	r.Await("a pod leads", func() bool {
		leader = slices.IndexFunc(r.Pods, func(pod *Pod) bool {
			metrics, _ := pod.Fetch("metrics", "/metrics") // A pod that does not answer does not lead.
			return strings.Contains(metrics, "\nsyncgov_applications ")
		})
		return leader >= 0
	})
	return r.Pods[leader]
}

// Metric sums a metric over the running pods. See Pod.Metric.
func (r *Release) Metric(name string, conditions ...string) float64 {
	var sum float64
	for _, pod := range r.Pods {
		sum += pod.Metric(name, conditions...)
	}
	return sum
}

// Logs is all that every pod has logged, those that have ended too.
func (r *Release) Logs() string {
	var logs strings.Builder
	for _, pod := range slices.Concat(r.ended, r.Pods) {
		logs.WriteString(pod.output())
	}
	return logs.String()
}

// ProjectVolumes writes the Deployment's volumes to disk as the kubelet would, and returns where
// each mount path now is.
func (r *Release) ProjectVolumes() map[string]string {
	spec := r.Get(Deployments, ReleaseName).Get("spec.template.spec")
	require.True(r.t, spec.Exists(), "the Deployment is missing")
	mounts := map[string]string{}
	for _, mount := range spec.Get("containers.0.volumeMounts").Array() {
		name := mount.Get("name").Str
		volume := spec.Get(`volumes.#(name=="` + name + `")`)
		dir := filepath.Dir(r.WriteFile("volumes/"+name+"/.keep", ""))
		mounts[mount.Get("mountPath").Str] = dir
		if configMap := volume.Get("configMap.name"); configMap.Exists() {
			for key, value := range r.Get(ConfigMaps, configMap.Str).Get("data").All() {
				r.WriteFile("volumes/"+name+"/"+key.Str, value.Str)
			}
			continue
		}
		for key, value := range r.Get(Secrets, volume.Get("secret.secretName").Str).Get("data").All() {
			r.WriteFile("volumes/"+name+"/"+key.Str, Decode(value.Str))
		}
	}
	return mounts
}
