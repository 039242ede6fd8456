// Package chart tests what the chart renders, with no cluster.
package chart

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/version"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

func run(t *testing.T, tool tools.Tool, stdin string, args ...string) (string, error) {
	t.Helper()
	program, err := tool.Path(t.Context())
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func tryRender(t *testing.T, helm tools.Tool, values string) (string, error) {
	t.Helper()
	return tryRenderChart(t, helm, cluster.Chart(), values)
}

func tryRenderChart(t *testing.T, helm tools.Tool, chart, values string) (string, error) {
	t.Helper()
	return run(t, helm, values, "template", "syncgov", chart, "--namespace=syncgov-system", "--kube-version=1.30.0", "--values=-")
}

// render returns the objects by Kind/name.
func render(t *testing.T, values string) map[string]gjson.Result {
	t.Helper()
	rendered, err := tryRender(t, tools.Helm4, values)
	require.NoError(t, err, rendered)
	return objectsIn(rendered)
}

func objectsIn(rendered string) map[string]gjson.Result {
	objects := map[string]gjson.Result{}
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		object := gjson.Parse(cluster.ToJSON(document))
		objects[object.Get("kind").Str+"/"+object.Get("metadata.name").Str] = object
	}
	return objects
}

func readFile(t *testing.T, elements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elements...))
	require.NoError(t, err)
	return string(content)
}

func configOf(t *testing.T, values string) *config.Config {
	t.Helper()
	parsed, err := config.Parse([]byte(render(t, values)["ConfigMap/syncgov"].Get(`data.config\.yaml`).Str))
	require.NoError(t, err)
	return parsed
}

const everything = `
sync: {restartHungController: true}
hostNetwork: true
priorityClassName: system-cluster-critical
webhook: {port: 10250}
health: {port: 10261}
service: {port: 8443}
networkPolicy: {enabled: true, metricsFrom: [{namespaceSelector: {}}]}
metrics: {port: 10260, serviceMonitor: {enabled: true, labels: {release: prom}}, alerts: {enabled: true}, dashboard: {enabled: true}}
`

func TestTwoRendersAreIdenticalAndHoldNoKey(t *testing.T) {
	for _, helm := range []tools.Tool{tools.Helm3, tools.Helm4} {
		first, err := tryRender(t, helm, everything)
		require.NoError(t, err, first)
		second, _ := tryRender(t, helm, everything)
		assert.Equal(t, first, second)
		assert.NotContains(t, first, "caBundle")
		assert.NotContains(t, first, "kind: Secret")
	}
}

func TestOptions(t *testing.T) {
	objects := render(t, everything)
	pod := objects["Deployment/syncgov"].Get("spec.template.spec")
	assert.JSONEq(t, `[true,"system-cluster-critical",[10250,10260,10261]]`, pod.Get("[hostNetwork,priorityClassName,containers.0.ports.#.containerPort]").Raw)
	assert.JSONEq(t, `[10260,10250]`, objects["NetworkPolicy/syncgov"].Get("spec.ingress.#.ports.0.port").Raw)
	assert.EqualValues(t, 8443, objects["MutatingWebhookConfiguration/syncgov"].Get("webhooks.0.clientConfig.service.port").Int())
	assert.Equal(t, "prom", objects["ServiceMonitor/syncgov"].Get("metadata.labels.release").Str)
	assert.Equal(t, "SyncgovDown", objects["PrometheusRule/syncgov"].Get("spec.groups.0.rules.0.alert").Str)
	assert.True(t, gjson.Valid(objects["ConfigMap/syncgov-dashboard"].Get(`data.syncgov\.json`).Str))

	defaults := render(t, "")
	assert.Contains(t, defaults, "PodDisruptionBudget/syncgov")
	for _, optIn := range []string{"NetworkPolicy/syncgov", "ServiceMonitor/syncgov", "PrometheusRule/syncgov", "ConfigMap/syncgov-dashboard", "Role/syncgov-restart"} {
		assert.Contains(t, objects, optIn)
		assert.NotContains(t, defaults, optIn)
	}
}

func TestEveryWebhookDoesNoHarm(t *testing.T) {
	objects := render(t, "")
	for _, kind := range []string{"Mutating", "Validating"} {
		for _, entry := range objects[kind+"WebhookConfiguration/syncgov"].Get("webhooks").Array() {
			name := entry.Get("name").Str
			assert.Equal(t, "Ignore", entry.Get("failurePolicy").Str, name)
			assert.LessOrEqual(t, entry.Get("timeoutSeconds").Int(), int64(3), name)
			assert.NotContains(t, entry.Get("rules").Raw, "leases", name)
			if name == "helm-scale.syncgov.io" {
				assert.EqualValues(t, 1, entry.Get("timeoutSeconds").Int())
			}
			if name != "self-check.syncgov.io" {
				selector := entry.Get("namespaceSelector.matchExpressions")
				assert.Contains(t, selector.Raw, `["syncgov-system","kube-system"`, name)
				assert.Contains(t, selector.Raw, `["`+strings.Join(policy.OffSpellings, `","`)+`"]`, name)
			}
		}
	}
}

func TestTheChartAndTheCodeAgree(t *testing.T) {
	chart := gjson.Parse(cluster.ToJSON(readFile(t, cluster.Chart(), "Chart.yaml")))
	assert.Equal(t, version.Number, chart.Get("version").Str)
	assert.Equal(t, version.Number, chart.Get("appVersion").Str)

	defaults, err := config.Parse(nil)
	require.NoError(t, err)
	rendered := configOf(t, "")
	assert.Equal(t, render(t, "")["Deployment/syncgov"].Get("spec.template.spec.containers.0.image").Str, rendered.Proxy.Image.Name)
	image := &rendered.Proxy.Image
	image.Name, image.Assumed, image.PullPolicy = config.DefaultImage, true, defaults.Proxy.Image.PullPolicy // Only the chart knows them.
	assert.Equal(t, defaults, rendered)
	var values config.Values
	require.NoError(t, values.Add([]byte(readFile(t, cluster.Chart(), "values.yaml"))))
	planned, err := values.Config()
	require.NoError(t, err)
	assert.Equal(t, defaults, planned)

	workloads := render(t, "")["MutatingWebhookConfiguration/syncgov"].Get(`webhooks.#(name=="workloads.syncgov.io")`)
	for _, mark := range append(replicas.TrackingLabels, replicas.TrackingAnnotations...) {
		assert.Contains(t, workloads.Get("matchConditions.0.expression").Str, "'"+mark+"'")
	}
	for _, workload := range replicas.Workloads {
		assert.Contains(t, workloads.Get("rules").Raw, `"`+workload.Resource.Resource+`"`)
	}
}

func TestAnyReleaseNameGivesAValidServiceName(t *testing.T) {
	for _, release := range []string{"1prod", "123", "1syncgov", "a.b", strings.Repeat("a", 48) + "--b"} {
		rendered, err := run(t, tools.Helm4, "", "template", release, cluster.Chart(), "--kube-version=1.30.0", "--show-only=templates/service.yaml")
		require.NoError(t, err, rendered)
		assert.Empty(t, validation.IsDNS1035Label(gjson.Get(cluster.ToJSON(rendered), "metadata.name").Str), release)
	}
}

func TestTheChartCanBeAConditionalDependency(t *testing.T) {
	umbrella := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(umbrella, "charts", "syncgov"), os.DirFS(cluster.Chart())))
	require.NoError(t, os.WriteFile(filepath.Join(umbrella, "Chart.yaml"), []byte(
		`{apiVersion: v2, name: platform, version: 1.0.0, dependencies: [{name: syncgov, version: "*", condition: syncgov.enabled}]}`), 0o600))
	rendered, err := run(t, tools.Helm4, "", "template", "platform", umbrella, "--kube-version=1.30.0", "--set=syncgov.enabled=true")
	require.NoError(t, err, rendered)
	assert.Contains(t, rendered, "kind: MutatingWebhookConfiguration")
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	clean := configOf(t, `{mode: "off", sync: {defaults: {syncTimeout: 10m, onSyncTimeout: waitForUpdate, retryBackoff: 90s}}}`)
	for _, typed := range []string{
		"\ufeffmode: off\r\nsync:\r\n  defaults: {syncTimeout: 600, onSyncTimeout: wait-for-update, retryBackoff: 1.5m, supersedeAfter: off}\r\n",
		`{mode: " OFF ", sync: {defaults: {syncTimeout: " 10 Min ", onSyncTimeout: WaitForUpdate, retryBackoff: 1m30s, retryLimit: "3", supersedeAfter: 0}}}`,
	} {
		assert.Equal(t, clean, configOf(t, typed), typed)
	}
}

func TestAKeyLeftEmptyMeansNone(t *testing.T) {
	const emptied = `{selector: null, podLabels: null, podAnnotations: null, resources: null, tolerations: null, keep: {kinds: null},
  sync: {rules: null}, webhook: {excludeNamespaces: null}, metrics: {dashboard: {enabled: true, labels: null}}}`
	assert.Equal(t, configOf(t, ""), configOf(t, emptied))
}

func TestTheSchemaRefusesSlips(t *testing.T) {
	for values, field := range map[string]string{
		"replicaCont: 3":                                     "replicaCont",
		"mode: sometimes":                                    "mode",
		"sync: {defaults: {syncTimeout: ten}}":               "syncTimeout",
		"sync: {defaults: {syncTimeout: 3 weeks}}":           "syncTimeout",
		"sync: {defaults: {syncTimeout: -5}}":                "syncTimeout",
		"sync: {defaults: {syncTimeout: 1h30}}":              "syncTimeout",
		"sync: {defaults: {syncTimeout: 500ms}}":             "syncTimeout",
		"sync: {terminationGrace: 0s}":                       "terminationGrace",
		"sync: {rules: [{match: {project: a}}]}":             "project",
		"health: {port: 8080}":                               "must all differ",
		"webhook: {shutdownDelay: 30s}":                      "shutdownDelay",
		"webhook: {timeoutSeconds: 30}":                      "timeoutSeconds",
		"keep: {kinds: [{resource: '*'}]}":                   "resource",
		"storms: {kinds: [{apiGroup: a, resource: leases}]}": "resource",
		`fullnameOverride: "x' || true || '"`:                "fullnameOverride",
	} {
		output, err := tryRender(t, tools.Helm4, values)
		require.Error(t, err, values)
		assert.Contains(t, output, field)
	}
}
