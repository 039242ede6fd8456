package explain

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/cli/clitest"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

const fromFlux = "labels: {kustomize.toolkit.fluxcd.io/name: apps}"

func installed(t *testing.T, configuration string) *clitest.Cluster {
	c := clitest.New(t)
	c.Install(configuration)
	return c
}

// explained returns the explanation as text and as JSON.
func explained(t *testing.T, c *clitest.Cluster, typed string) (string, string) {
	t.Helper()
	query, err := ParseQuery([]string{typed})
	require.NoError(t, err)
	query.Namespace, query.Elsewhere = "shop", true
	explanation, err := Explain(t.Context(), c.Open(""), query, clitest.Now)
	require.NoError(t, err)
	assert.Empty(t, c.Calls(apitest.Call.IsWrite))

	var text strings.Builder
	require.NoError(t, explanation.Print(&text, clitest.Now))
	encoded, err := json.Marshal(explanation)
	require.NoError(t, err)
	return text.String(), string(encoded)
}

func TestAWorkloadWithADeferredCount(t *testing.T) {
	c := installed(t, "mode: audit")
	c.Label("shop", "syncgov.io/replicas: enforce, syncgov.io/storms: throttle")
	at := clitest.Now.Add(-3 * time.Minute)
	record := deferral.Record{UID: "web-1", Count: 2, Live: 7, At: at, Until: at.Add(11 * time.Minute), Generation: 9}
	c.PutWeb(7, fmt.Sprintf("uid: web-1, annotations: {syncgov.io/deferred: %q}", record.Encode()))
	c.PutHPA("apps/v1", "Deployment", "")
	for name, event := range map[string]struct{ reason, uid string }{"ours": {"ReplicasKept", "web-1"}, "foreign": {"ScalingReplicaSet", "web-1"}, "earlier": {"ReplicasKept", "web-0"}} {
		c.Put(apiclient.Events, fmt.Sprintf(`{metadata: {name: %s, namespace: shop}, reason: %s, message: "%[1]s\e[2J", lastTimestamp: %[3]s, involvedObject: {kind: Deployment, name: web, uid: %s}}`,
			name, event.reason, clitest.Ago(3*time.Minute), event.uid))
	}

	text, encoded := explained(t, c, "deploy/web")
	assert.Equal(t, `Object:     shop/Deployment/web
Mode:       audit, by the chart value mode
Replicas:   enforce, by the namespace label syncgov.io/replicas
            The count is 7, and its autoscaler is HorizontalPodAutoscaler/web (working).
            A deploy that sets another count leaves it as it is. Use kubectl scale to override.
            Deferred: 3m ago, a deploy asked for 2. syncgov sets that count if the autoscaler goes within 8m.
Keep:       nothing, as no valid annotation syncgov.io/keep names a value
Storms:     throttle, by the namespace label syncgov.io/storms, but the mode is audit
Events:     3m ago, ReplicasKept: ours [2J
`, text)
	assert.Contains(t, encoded, `"deferred":{"count":2,"since":"2026-03-01T11:57:00Z","until":"2026-03-01T12:08:00Z"}`)
}

func TestWhyACountIsNotKept(t *testing.T) {
	for name, test := range map[string]struct{ config, metadata, hpa, want string }{
		"no deploy tool": {"", "", "", "Replicas: +off, by the lack of a label.*\n.*\n.*A deploy sets the count.\n.*label it or its namespace"},
		"opted out":      {"", `labels: {syncgov.io/mode: "off"}`, "", "Replicas: +off, by the label syncgov.io/mode"},
		"disabled":       {"replicas: {enabled: false}", fromFlux, "", "Replicas: +off, by the chart value replicas.enabled"},
		"not selected":   {"selector: {matchLabels: {a: b}}", fromFlux, "", "Mode: +off, by the chart value selector"},
		"excluded":       {"webhook: {excludeNamespaces: [shop]}", fromFlux, "", "off, by the chart value webhook.excludeNamespaces"},
		"audited":        {"replicas: {mode: audit}", fromFlux, "", "(?s)audit, by the chart value replicas.mode.*would have kept"},
		"a failing HPA":  {"", fromFlux, `conditions: [{type: ScalingActive, status: "False"}]`, "\\(cannot scale\\).\n.*may raise the count"},
	} {
		c := installed(t, test.config)
		c.PutWeb(7, test.metadata)
		c.PutHPA("apps/v1", "Deployment", test.hpa)
		text, _ := explained(t, c, "Deployment/web")
		assert.Regexp(t, test.want, text, name)
	}

	c := clitest.New(t)
	c.PutWeb(7, fromFlux)
	text, _ := explained(t, c, "deployments.apps/web")
	assert.Regexp(t, "(?s)Note: +syncgov is not installed.*No autoscaler targets it", text)

	c.Install("")
	c.Patch(apiclient.Leases.Named("syncgov-system", "syncgov"), "spec: {renewTime: "+clitest.Ago(time.Hour)+"}")
	c.Forbid(apiclient.HPAs, apiclient.Events)
	text, _ = explained(t, c, "deploy/web")
	assert.Regexp(t, "syncgov is down.*\n.*incomplete: horizontalpodautoscalers.*\n.*incomplete: events", text)
	assert.NotRegexp(t, "No autoscaler|none from syncgov", text, "what was not read is not called absent")
}

func TestASecretShowsPointersAndNoValue(t *testing.T) {
	c := installed(t, "")
	c.Put(apiclient.Secrets, `{kind: Secret, data: {password: aHVudGVyMg==}, metadata: {name: db, namespace: shop, annotations: {
		syncgov.io/keep: "/data/password, /data/pasword", syncgov.io/syncTimeout: 1m, kubectl.kubernetes.io/last-applied-configuration: hunter2}}}`)
	text, encoded := explained(t, c, "secret/db")
	assert.Regexp(t, "Keep: +/data/password, /data/pasword\n.*syncgov.io/rotate.*\n +The object has no /data/pasword", text)
	assert.Regexp(t, "Ignored: +syncgov.io/syncTimeout: it has no effect on this Secret", text)
	assert.NotRegexp(t, "hunter2|aHVudGVyMg|Replicas", text+encoded)

	c.Label("shop", "syncgov.io/mode: audit")
	text, _ = explained(t, c, "secret/db")
	assert.Contains(t, text, "These are not kept, since the mode is audit.")
}

func TestAnApplication(t *testing.T) {
	c := installed(t, "sync: {rules: [{match: {names: [shop]}, mode: audit, syncTimeout: 20m}]}")
	c.PutApplication("shop", `annotations: {syncgov.io/retryLimit: "5"}`, clitest.Syncing(5*time.Minute))
	text, _ := explained(t, c, "app/shop")
	for _, want := range []string{
		"Object:     argocd/Application/shop", "Deadlines:  audit, by the chart value sync.rules[0].mode",
		"Its state is running: waiting for hook Job/db-migrate. Its deadline is in 15m.",
		"syncTimeout is 20m, from the chart value sync.rules[0]", "retryLimit is 5, from the annotation",
	} {
		assert.Contains(t, text, want)
	}
	assert.NotContains(t, text, "Keep:")

	c.Put(apiclient.Applications, "{kind: Application, metadata: {name: shop, namespace: team}}")
	_, err := Explain(t.Context(), c.Open(""), Query{Kind: "app", Name: "shop", Namespace: "default", Elsewhere: true}, clitest.Now)
	require.ErrorContains(t, err, "2 namespaces have")
}

func TestOtherKinds(t *testing.T) {
	c := installed(t, "proxy: {enabled: true}")
	c.Put(clitest.Collectors, "{apiVersion: example.com/v1, kind: Collector, metadata: {name: web, namespace: shop, "+fromFlux+"}, spec: {pool: {size: 6}}}")
	c.Put(apiclient.Pods, "{kind: Pod, metadata: {name: web, namespace: shop, labels: {syncgov.io/proxy: enabled}}, spec: {containers: [{name: a}]}}")
	c.PutHPA("example.com/v1", "Collector", "")
	for typed, want := range map[string]string{
		"collector/web": "add a kind, as {apiGroup: example.com, resource: collectors}", "pod/web": "It should have the sidecar", "namespace/shop": "Object:     Namespace/shop",
	} {
		text, _ := explained(t, c, typed)
		assert.Contains(t, text, want)
	}

	c.Install("replicas: {kinds: [{apiGroup: example.com, resource: collectors}]}")
	text, _ := explained(t, c, "collector/web")
	assert.Contains(t, text, "The count is 6, and its autoscaler is HorizontalPodAutoscaler/web")
}
