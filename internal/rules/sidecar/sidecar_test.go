package sidecar

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

const (
	optIn      = "name: web, labels: {syncgov.io/proxy: enabled}"
	controller = "name: web, namespace: argocd, labels: {app: controller}"
	owned      = ", ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, uid: u, controller: true}]"
	token      = "volumeMounts: [{name: access, mountPath: " + AccountDir + "}]"
	plain      = "containers: [{name: main, " + token + "}]"
)

func everything() Injector {
	return Injector{Rule: Rule{Enabled: true, Image: policy.Image{Name: "syncgov:1"}, ArgoCD: policy.ArgoController{
		Namespace: "argocd", Selector: labels.SelectorFromSet(labels.Set{"app": "controller"}), BoundCalls: true, RelistInterval: new(time.Duration(0)),
	}}}
}

func pod(metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {%s}, spec: {%s}}", metadata, spec)
}

// inject also checks that a second call changes nothing.
func inject(t *testing.T, rule Injector, manifest string) (object.Object, rules.Result) {
	t.Helper()
	req := ruletest.Create(t, manifest)
	result := rule.Inject(req)
	patched := ruletest.Patched(t, req, &result)
	again := rule.Inject(ruletest.Create(t, patched.Document.Raw))
	assert.Empty(t, string(again.Patch.Bytes()))
	return patched, result
}

func TestWhoGetsTheSidecar(t *testing.T) {
	for _, c := range []struct {
		rule     Injector
		metadata string
		want     bool
	}{
		{everything(), optIn, true},
		{everything(), controller, true},
		{everything(), "name: web", false},
		{everything(), "namespace: shop, labels: {app: controller}", false},
		{everything(), "namespace: argocd, labels: {app: controller, syncgov.io/proxy: disabled}", false},
		{Injector{}, optIn, false},
		{Injector{Rule: Rule{Enabled: true}}, controller, false},
	} {
		patched, _ := inject(t, c.rule, pod(c.metadata, plain))
		assert.Equal(t, c.want, Has(&patched), c.metadata)
	}
}

func TestTheInjectedPod(t *testing.T) {
	patched, result := inject(t, everything(), pod(
		optIn+`, annotations: {syncgov.io/callTimeout: "30", syncgov.io/watchSelectors: "secrets: a = b", `+evictableVolumes+`: cache}`,
		plain+", unknownField: 1, initContainers: [{name: first, env: [{name: OWN, value: x}], "+token+"}], "+
			"volumes: [{name: access, projected: {sources: [{configMap: {items: [{path: ca.crt}, {path: service-ca.crt}]}}]}}]"))
	assert.Equal(t, "Added the sidecar syncgov-proxy with callTimeout 30s (lists and watches show only secrets with a=b).", result.Notice.Message)
	assert.JSONEq(t, `[["syncgov-proxy","first"],"Always",1]`, patched.Spec.Get("[initContainers.#.name,initContainers.0.restartPolicy,unknownField]").Raw)
	for _, arg := range []string{"--call-timeout=30s", "--watch-selector=secrets=a=b", "--link=" + originalDir + "/token", "--link=" + originalDir + "/service-ca.crt"} {
		assert.Contains(t, patched.Spec.Get("initContainers.0.args").Value(), arg)
	}
	assert.NotContains(t, patched.Spec.Get("initContainers.0").Raw, `"access"`)
	assert.Equal(t, "cache,syncgov-proxy", patched.Annotations.Get(evictableVolumes))
	for _, each := range clients(&patched) {
		assertRedirected(t, each)
	}
}

func assertRedirected(t *testing.T, each client) {
	t.Helper()
	_, account := each.mountAt(AccountDir)
	_, original := each.mountAt(originalDir)
	assert.True(t, each.redirected(), each.name)
	assert.Equal(t, stateVolume, account.Get("name").Str, each.name)
	assert.Equal(t, "access", original.Get("name").Str, each.name)
}

func TestContainersThatALaterWebhookAdds(t *testing.T) {
	first, _ := inject(t, everything(), pod(optIn, plain))
	later := strings.NewReplacer(
		`"initContainers":[`, `"initContainers":[{"name":"copied","volumeMounts":[{"name":"`+stateVolume+`","mountPath":"`+AccountDir+`"}]},`,
		`"containers":[`, `"containers":[{"name":"agent","volumeMounts":[{"name":"access","mountPath":"`+AccountDir+`"}]},`,
	).Replace(first.Document.Raw)
	patched, result := inject(t, everything(), later)
	assert.Empty(t, result.Notice)
	assert.JSONEq(t, `["syncgov-proxy","copied"]`, patched.Spec.Get("initContainers.#.name").Raw)
	require.Len(t, clients(&patched), 3)
	for _, each := range clients(&patched) {
		assertRedirected(t, each)
	}
}

func TestContainersThatAreLeftAlone(t *testing.T) {
	for container, want := range map[string]string{
		"{name: main}": "only the tunnel is in use",
		"{name: main, env: [{name: KUBERNETES_SERVICE_HOST, value: other}], " + token + "}": "sets KUBERNETES_SERVICE_HOST",
		"{name: main, volumeMounts: [{name: a, mountPath: " + AccountDir + "/token}]}":      "mounts single files",
	} {
		manifest := pod(optIn, "containers: ["+container+"]")
		patched, result := inject(t, everything(), manifest)
		assert.JSONEq(t, ruletest.Object(t, manifest).Spec.Get("containers").Raw, patched.Spec.Get("containers").Raw)
		assert.Contains(t, result.Notice.Message, want)
	}
}

func TestPodsThatTheSidecarWouldStop(t *testing.T) {
	const affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" +
		"{matchExpressions: [{key: kubernetes.io/%s, operator: In, values: [%s]}]}]}}}"
	portable, _ := inject(t, everything(), pod(optIn, plain+", "+fmt.Sprintf(affinity, "arch", "amd64, s390x")))
	assert.True(t, Has(&portable))
	for spec, want := range map[string]string{
		plain + ", hostNetwork: true":                                "hostNetwork",
		plain + ", nodeSelector: {kubernetes.io/os: windows}":        "Windows",
		plain + ", os: {name: windows}":                              "Windows",
		plain + ", " + fmt.Sprintf(affinity, "os", "linux, windows"): "Windows",
		plain + ", " + fmt.Sprintf(affinity, "arch", "mips"):         "not built for [mips]",
		plain + ", volumes: [{name: syncgov-proxy-ca}]":              "of its own",
		plain + ", volumes: [{name: syncgov-proxy}]":                 "of its own",
		"containers: [{name: a, ports: [{containerPort: 17445}]}]":   "uses port 17445",
		"": "no containers",
	} {
		patched, result := inject(t, everything(), pod(optIn, spec))
		assert.True(t, result.Patch.Empty())
		assert.Equal(t, report.InvalidSetting, result.Notice.Reason)
		assert.Contains(t, result.Notice.Message, want)
		advice, _ := everything().Lacks(&patched)
		assert.Contains(t, advice, want)
	}
	_, result := inject(t, everything(), pod(optIn, plain+", initContainers: [{name: syncgov-proxy}]"))
	assert.Empty(t, result, "a sidecar that someone wrote is theirs")
}

func TestABadAnnotationRefusesOnlyAPodWithoutAController(t *testing.T) {
	const bad = "labels: {syncgov.io/proxy: enabled}, annotations: {syncgov.io/callTimeout: ten}"
	_, result := inject(t, everything(), pod(bad, plain))
	require.NotNil(t, result.Denial)

	_, result = inject(t, everything(), pod(bad+owned, plain))
	assert.Nil(t, result.Denial)
	assert.Contains(t, result.Notice.Message, `runs without the sidecar: syncgov.io/callTimeout: "ten" is not a duration`)
	assert.Equal(t, "ReplicaSet/web-1", result.Notice.Object.String())
}

func TestTheSidecarFitsItsPod(t *testing.T) {
	for spec, want := range map[string]string{
		plain: `["10m"]`,
		"containers: [{name: a, resources: {limits: {cpu: 1}}}]":              `["10m","250m"]`,
		"containers: [{name: a, resources: {limits: {cpu: 1, memory: 1Gi}}}]": `["250m","250m"]`,
		plain + ", resources: {limits: {cpu: 1}}":                             `[]`,
		plain + ", securityContext: {runAsUser: 0}":                           `["10m",65532]`,
	} {
		patched, _ := inject(t, everything(), pod(optIn, spec))
		assert.JSONEq(t, want, patched.Spec.Get("initContainers.0.[resources.requests.cpu,resources.limits.cpu,securityContext.runAsUser]").Raw, spec)
	}
}

func TestTheRelistInterval(t *testing.T) {
	rule := everything()
	rule.ArgoCD.BoundCalls, rule.ArgoCD.RelistInterval = false, new(36*time.Hour)
	for containers, want := range map[string]string{
		"{name: logs}, {name: application-controller}":                      `[[],["36h0m0s"]]`,
		"{name: a, env: [{name: " + RelistVariable + ", value: 5m}]}":       `[["5m"]]`,
		"{name: a, envFrom: [{configMapRef: {name: own}}]}":                 `[[]]`,
		"{name: a, envFrom: [{prefix: OTHER_, configMapRef: {name: own}}]}": `[["36h0m0s"]]`,
	} {
		patched, _ := inject(t, rule, pod(controller, "containers: ["+containers+"]"))
		assert.JSONEq(t, want, patched.Spec.Get("containers.#.[env.0.value]").Raw, containers)
		assert.False(t, Has(&patched))
	}
}

func TestLacks(t *testing.T) {
	injected, _ := inject(t, everything(), pod(optIn, plain))
	for _, c := range []struct {
		rule           Injector
		manifest, want string
	}{
		{everything(), pod(optIn, plain), "Restart the pod"},
		{everything(), pod(controller, plain), "Restart the pod"},
		{Injector{}, pod(optIn, plain), "proxy.enabled"},
		{everything(), injected.Document.Raw, ""},
		{everything(), pod("name: web", plain), ""},
		{everything(), "{metadata: {" + optIn + "}, status: {phase: Succeeded}}", ""},
	} {
		advice, lacks := c.rule.Lacks(new(ruletest.Object(t, c.manifest)))
		assert.Equal(t, c.want != "", lacks, c.manifest)
		assert.Contains(t, advice, c.want)
	}
}
