package node

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/sidecar"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

const (
	asksForSidecar = "labels: {syncgov.io/proxy: enabled}"
	countedLists   = `syncgov_proxy_calls_total{resource="secrets",verb="list"}`
	// quickPod ends at once when it is deleted.
	quickPod = "serviceAccountName: controller, terminationGracePeriodSeconds: 0"
)

var apiUser struct {
	sync.Once
	image string
}

// beginWithClient is begin, with the ServiceAccount controller and the image of ./apiuser.
func beginWithClient(t *testing.T) *cluster.Cluster {
	c := begin(t)
	apiUser.Do(func() { apiUser.image = c.LoadProgram("./test/node/apiuser") })
	require.NotEmpty(t, apiUser.image)
	c.AsController("controller")
	return c
}

// user is a container that runs a command of ./apiuser.
func user(name, command, more string) string {
	return fmt.Sprintf("{name: %s, image: %q, args: [%s], %s}", name, apiUser.image, command, more)
}

func runPod(c *cluster.Cluster, name, metadata, spec string) gjson.Result {
	c.Create(cluster.Pods, fmt.Sprintf("{metadata: {name: %s, %s}, spec: {%s, %s}}", name, metadata, quickPod, spec))
	return c.AwaitField(cluster.Pods, name, `status.conditions.#(type=="Ready").status`, "True")
}

func inside(c *cluster.Cluster, pod, container, command string) string {
	return c.Kubectl("exec", pod, "--container="+container, "--", "/apiuser", command)
}

func labelledSecret(name, labels string) string {
	return fmt.Sprintf("{metadata: {name: %s, labels: {%s}}}", name, labels)
}

func TestAControllerSeesOnlyItsSecretsThroughACrashOfTheSidecar(t *testing.T) {
	c := beginWithClient(t)
	c.Create(cluster.Secrets, labelledSecret("a", "mirror: yes-please"))
	c.Create(cluster.Secrets, labelledSecret("b", ""))
	pod := runPod(c, "client", asksForSidecar+`, annotations: {syncgov.io/watchSelectors: "secrets: mirror"}`,
		"initContainers: ["+user("first", "get", "")+"], containers: ["+user("main", "watch", "")+"]")
	assert.Equal(t, "a\n", c.Kubectl("logs", "client", "--container=first"), "an init container calls through the sidecar too")
	sees := func(line string) (log string) {
		c.Await("the controller has seen "+line, func() bool {
			log = c.Kubectl("logs", "client", "--container=main")
			return strings.Contains(log, line)
		})
		return log
	}
	sees("secret a added")

	id := strings.TrimPrefix(pod.Get("status.initContainerStatuses.0.containerID").Str, "containerd://")
	killed := c.OnNode("ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=SIGKILL", id)
	require.Zero(t, killed.Code, killed.String())
	c.Create(cluster.Secrets, labelledSecret("c", "mirror: yes-please"))
	c.Patch(cluster.Secrets, "a", "{metadata: {labels: null}}")
	sees("secret c added")
	assert.NotContains(t, sees("secret a deleted"), "secret b")
	pod = c.AwaitField(cluster.Pods, "client", "status.initContainerStatuses.0.restartCount", "1")
	assert.Zero(t, pod.Get("status.containerStatuses.0.restartCount").Int())
}

// The kubelet renews a token after 8 minutes at the soonest, so this one comes from a Secret. It
// writes both kinds in the same way: a new folder, a moved link, and the old folder removed.
func TestAClientGetsItsRotatedToken(t *testing.T) {
	c := beginWithClient(t)
	token := func(account string) string {
		return fmt.Sprintf("{metadata: {name: token}, stringData: {namespace: %s, token: %q}}", c.Namespace, strings.TrimSpace(c.Kubectl("create", "token", account)))
	}
	c.Create(cluster.Secrets, token("controller"))
	runPod(c, "client", asksForSidecar, "containers: ["+user("main", "watch", "volumeMounts: [{name: account, mountPath: "+sidecar.AccountDir+"}]")+"], "+
		"volumes: [{name: account, projected: {sources: [{secret: {name: token}}, {configMap: {name: kube-root-ca.crt}}]}}]")
	assert.Contains(t, inside(c, "client", "main", "whoami"), c.Namespace+":controller")

	c.Patch(cluster.Secrets, "token", token("default"))
	c.Await("the client has the new token", func() bool { return strings.Contains(inside(c, "client", "main", "whoami"), c.Namespace+":default") })
	assert.Contains(t, inside(c, "client", "main", "metrics"), `resource="selfsubjectreviews.authentication.k8s.io"`)
}

func TestAJobWithTheSidecarCompletes(t *testing.T) {
	c := beginWithClient(t)
	c.Create(cluster.Jobs, fmt.Sprintf("{metadata: {name: once}, spec: {backoffLimit: 0, template: {metadata: {%s}, spec: "+
		"{serviceAccountName: controller, restartPolicy: Never, initContainers: [%s], containers: [%s]}}}}", asksForSidecar, user("first", "get", ""), user("main", "metrics", "")))
	c.AwaitField(cluster.Jobs, "once", `status.conditions.#(type=="Complete").status`, "True")
	assert.Contains(t, c.Kubectl("logs", "job/once", "--container=main"), countedLists+" 1")
	assert.Equal(t, "0", c.Get(cluster.Pods, "").Get("items.0.status.initContainerStatuses.0.state.terminated.exitCode").Raw)
}

func TestAWorkloadStartsUnderALimitRangeAndAQuota(t *testing.T) {
	for name, test := range map[string]struct{ memory, sidecars string }{
		"with room":    {"1200Mi", `["syncgov-proxy","syncgov-proxy"]`},
		"without room": {"400Mi", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			c := beginWithClient(t)
			c.Create("/api/v1/limitranges", "{metadata: {name: team}, spec: {limits: [{type: Container, min: {cpu: 50m, memory: 64Mi}, "+
				"default: {cpu: 100m, memory: 200Mi}, defaultRequest: {cpu: 50m, memory: 100Mi}, maxLimitRequestRatio: {cpu: 4, memory: 4}}]}}")
			setMemoryQuota(c, test.memory)
			c.Create(cluster.Deployments, fmt.Sprintf("{metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {syncgov.io/proxy: enabled}}, "+
				"template: {metadata: {%s}, spec: {%s, containers: [%s]}}}}", asksForSidecar, quickPod, user("main", "watch", "")))
			c.AwaitField(cluster.Deployments, "web", "status.readyReplicas", "2")
			assert.JSONEq(t, test.sidecars, c.Get(cluster.Pods, "").Get("items.#.spec.initContainers.0.name").Raw)
		})
	}
}

func setMemoryQuota(c *cluster.Cluster, limits string) {
	c.Create("/api/v1/resourcequotas", "{metadata: {name: team}, spec: {hard: {limits.memory: "+limits+"}}}")
	c.AwaitField("/api/v1/resourcequotas", "team", `status.used.limits\.memory`, "0")
}

func TestTheValuesForArgoCDsChartMakeWorkingPods(t *testing.T) {
	c := beginWithClient(t)
	c.Create(cluster.Secrets, labelledSecret("a", ""))
	file, err := os.ReadFile(filepath.Join(tools.Root(), "examples", "sidecar-argocd", "argocd-values.yaml"))
	require.NoError(t, err)
	for _, test := range []struct{ component, volumes, command, counted string }{
		{"controller", "volumes", "get", countedLists},
		{"server", "volumes", "tunnel", `syncgov_proxy_calls_total{resource="",verb="connect"}`},
		{"applicationSet", "extraVolumes", "tunnel", `syncgov_proxy_calls_total{resource="",verb="connect"}`},
	} {
		values, name := gjson.Get(cluster.ToJSON(string(file)), test.component), strings.ToLower(test.component)
		assert.Equal(t, config.DefaultImage+" Never", values.Get("initContainers.0.image").Str+" "+values.Get("initContainers.0.imagePullPolicy").Str)
		own := strings.TrimSuffix(strings.TrimPrefix(values.Get("{env,volumeMounts}").Raw, "{"), "}")
		runPod(c, name, "labels: {}", fmt.Sprintf("initContainers: %s, volumes: %s, containers: [%s, %s]",
			values.Get("initContainers").Raw, values.Get(test.volumes).Raw, user("main", "watch", own), user("other", "watch", "")))
		assert.Equal(t, "a\n", inside(c, name, "main", test.command))
		assert.Contains(t, inside(c, name, "main", "metrics"), test.counted)
		assert.Equal(t, "a\n", inside(c, name, "other", "get"), "a container that the user adds")
	}
}

func TestDoctorFindsAPodThatWaitsForTheSidecarsImage(t *testing.T) {
	c := begin(t)
	manifest := c.WriteFile(c.Unique("pod"), "---\n{apiVersion: v1, kind: Pod, metadata: {name: waits}, spec: {containers: [{name: main, image: 'app:1'}]}}")
	injected := c.Syncgov("inject", manifest, "--image="+policy.DefaultRepository+":absent")
	require.Zero(t, injected.Code, injected.Stderr)
	c.Create(cluster.Pods, injected.Stdout)
	c.AwaitField(cluster.Pods, "waits", "status.initContainerStatuses.0.state.waiting.reason", "ErrImageNeverPull")
	assert.Regexp(t, `(?s)Pod/waits: It cannot start: its sidecar waits for the image.*image.repository`, c.Syncgov("doctor", "--namespace="+c.Namespace).Stdout)
}
