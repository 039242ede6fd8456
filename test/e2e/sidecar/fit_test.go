package sidecar

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
)

var fitCases = flag.Int("fit-cases", 20, "how many namespaces with random limits to try pods in")

const (
	limitRanges cluster.Resource = "/api/v1/limitranges"
	quotas      cluster.Resource = "/api/v1/resourcequotas"
	asks                         = "labels: {syncgov.io/proxy: enabled}"
)

// setQuota plays the quota controller.
func setQuota(c *cluster.Cluster, scopes, hard string) {
	c.Create(quotas, fmt.Sprintf("{metadata: {name: team}, spec: {scopes: [%s], hard: {%s, pods: 99}}}", scopes, hard))
	var used []string
	for key := range c.Get(quotas, "team").Get("spec.hard").Map() {
		used = append(used, key+"=0")
	}
	c.Patch(quotas, "team/status", fmt.Sprintf("{status: {hard: {%s, pods: 99}, used: %s}}", hard, cluster.Map(used...)))
}

func dryRun(c *cluster.Cluster, metadata, spec string) (pod gjson.Result, err error) {
	c.Await("admission has the quota's status", func() bool {
		pod, err = c.Do(http.MethodPost, c.Path(cluster.Pods, "")+"?dryRun=All", "application/json",
			cluster.ToJSON(fmt.Sprintf("{metadata: {name: p, %s}, spec: {%s}}", metadata, spec)))
		return err == nil || !strings.Contains(err.Error(), "status unknown")
	})
	return pod, err
}

type draw struct{ *rand.Rand }

func (d draw) of(choices ...string) string { return choices[d.IntN(len(choices))] }

// members joins those that are not empty.
func members(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(each string) bool { return each == "" }), ", ")
}

func (d draw) limitRange() string {
	container := d.of("", "min: {cpu: 50m, memory: 64Mi}", "min: {memory: 300Mi}", "max: {cpu: 200m, memory: 200Mi}", "max: {memory: 48Mi}",
		"maxLimitRequestRatio: {cpu: 4, memory: 4}", "maxLimitRequestRatio: {memory: 1.1}", "default: {cpu: 5m}", "default: {cpu: 2, memory: 2Gi, ephemeral-storage: 1Gi}",
		"defaultRequest: {cpu: 100m, memory: 400Mi}", "min: {cpu: 100m}, max: {cpu: 1, memory: 1Gi}, maxLimitRequestRatio: {cpu: 2, memory: 2}")
	pod := d.of("", "", "", "max: {cpu: 1, memory: 512Mi}", "max: {memory: 200Mi}", "min: {memory: 400Mi}", "maxLimitRequestRatio: {cpu: 2, memory: 2}")
	return fmt.Sprintf("{metadata: {name: limits}, spec: {limits: [{%s}, {%s}]}}", members("type: Container", container), members("type: Pod", pod))
}

func (d draw) pod() string {
	container := func(name string) string {
		return fmt.Sprintf("{name: %s, image: client, resources: {%s}}", name, d.of("", "requests: {memory: 400Mi}", "limits: {cpu: 200m, memory: 200Mi}",
			"limits: {cpu: 100m, memory: 40Mi}", "limits: {cpu: 500m, memory: 400Mi}", "requests: {cpu: 100m, memory: 100Mi}, limits: {cpu: 200m, memory: 200Mi}"))
	}
	return members("serviceAccountName: controller", "containers: ["+container("main")+"]", d.of("", "", "initContainers: ["+container("first")+"]"),
		d.of("", "", "activeDeadlineSeconds: 60"), d.of("", "", "", "", "resources: {limits: {cpu: 500m, memory: 400Mi}}"))
}

// The API server is the judge: what it admits without the label, it must admit with it.
func TestTheSidecarFitsWhereverItsPodDoes(t *testing.T) {
	t.Parallel()
	var injected, without int
	for seed := range *fitCases {
		d, c := draw{rand.New(rand.NewPCG(uint64(seed), 0))}, shared.For(t).NewNamespace()
		c.Create("/api/v1/serviceaccounts", "{metadata: {name: controller}}")
		limits, scopes := d.limitRange(), d.of("", "", "Terminating", "NotBestEffort")
		hard := d.of("", "requests.cpu: 205m", "limits.memory: 500Mi", "limits.memory: 200Mi, limits.cpu: 200m", "cpu: 9, memory: 9Gi, limits.cpu: 9, limits.memory: 9Gi")
		c.Create(limitRanges, limits)
		if hard != "" {
			setQuota(c, scopes, hard)
		}
		for range 12 {
			spec := d.pod()
			stock, refused := dryRun(c, "labels: {}", spec)
			if refused != nil {
				continue
			}
			pod, err := dryRun(c, asks, spec)
			if _, refused = dryRun(c, "labels: {}", spec); refused != nil { // Admission had yet to see the limits.
				continue
			}
			story := fmt.Sprintf("seed %d: %s; quota %s %s; pod %s", seed, limits, scopes, hard, spec)
			require.NoError(t, err, story)
			if stock.Get("status.qosClass").Str != "BestEffort" {
				assert.Equal(t, stock.Get("status.qosClass").Str, pod.Get("status.qosClass").Str, story)
			}
			if pod.Get("spec.initContainers.0.name").Str == "syncgov-proxy" {
				injected++
			} else {
				without++
			}
		}
	}
	t.Logf("%d pods got the sidecar, and %d went without", injected, without)
	assert.Positive(t, without)
	assert.Greater(t, injected, without)
}

func TestTheFirstPodsOfAWorkloadLeaveQuotaForItsLast(t *testing.T) {
	for hard, want := range map[string]string{"600Mi": "", "900Mi": "100Mi"} {
		t.Run(hard, func(t *testing.T) {
			c := begin(t)
			const spec = "{serviceAccountName: controller, containers: [{name: main, image: client, resources: {limits: {memory: 200Mi}}}]}"
			setQuota(c, "", "limits.memory: "+hard)
			set := c.Create(cluster.StatefulSets, "{metadata: {name: web}, spec: {replicas: 3, selector: {matchLabels: {syncgov.io/proxy: enabled}}, template: {metadata: {"+asks+"}, spec: "+spec+"}}}")
			owner := fmt.Sprintf("ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: web, uid: %q, controller: true}]", set.Get("metadata.uid").Str)
			c.Await("admission has the quota", func() bool {
				_, err := dryRun(c, "labels: {}", "serviceAccountName: controller, containers: [{name: main, image: client, resources: {limits: {memory: 1Gi}}}]")
				return err != nil && strings.Contains(err.Error(), "exceeded quota")
			})
			for i := range 3 {
				pod := c.Create(cluster.Pods, fmt.Sprintf("{metadata: {name: web-%d, %s, %s}, spec: %s}", i, asks, owner, spec))
				assert.Equal(t, want, pod.Get("spec.initContainers.0.resources.limits.memory").Str)
				c.Patch(cluster.StatefulSets, "web/status", fmt.Sprintf("{status: {replicas: %d}}", i+1))
			}
			if want == "" {
				assert.Equal(t, "The pod runs without the sidecar: ResourceQuota/team leaves too little memory for it.", c.AwaitEvent("web-0", "InvalidSetting"))
			}
		})
	}
}

func TestTheSidecarPassesEachLevelOfPodSecurityThatItsPodDoes(t *testing.T) {
	const dropped = "allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}"
	for level, specs := range map[string][]string{
		"baseline": {"containers: [{name: main, image: client}]", "securityContext: {runAsUser: 0}, containers: [{name: main, image: client}]"},
		"restricted": {
			"securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}, containers: [{name: main, image: client, securityContext: {" + dropped + "}}]",
			"containers: [{name: main, image: client, securityContext: {runAsNonRoot: true, seccompProfile: {type: Localhost, localhostProfile: a}, " + dropped + "}}]",
		},
	} {
		t.Run(level, func(t *testing.T) {
			c := begin(t, "pod-security.kubernetes.io/enforce="+level)
			for _, spec := range specs {
				pod, err := dryRun(c, asks, "serviceAccountName: controller, "+spec)
				require.NoError(t, err, spec)
				assert.Equal(t, "syncgov-proxy", pod.Get("spec.initContainers.0.name").Str, spec)
				assert.Equal(t, level == "restricted", strings.Contains(pod.Get("spec").Raw, "seccompProfile"), "OpenShift's anyuid allows none")
			}
		})
	}
}
