package doctor

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/cli/clitest"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/kube/selfcheck"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// found returns the findings of one check, a line for each.
func found(t *testing.T, c *clitest.Cluster, check Check, planned ...string) string {
	t.Helper()
	findings, err := Examine(t.Context(), c.Open(strings.Join(planned, "\n")), "", clitest.Now)
	require.NoError(t, err)
	var lines []string
	for _, f := range findings {
		if f.Check == check {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", f.Level, f.Object, f.Message, f.Fix)))
		}
	}
	return strings.Join(lines, "\n")
}

// answeringWebhook patches doctor's probe on its way to the server.
type answeringWebhook struct{ http.RoundTripper }

func (w answeringWebhook) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodPost {
		return w.RoundTripper.RoundTrip(r)
	}
	var answer rawjson.Patch
	selfcheck.Answer(&answer)
	patch, _ := jsonpatch.DecodePatch(answer.Bytes())
	body, _ := io.ReadAll(r.Body)
	patched, _ := patch.Apply(body)
	r = r.Clone(r.Context())
	r.Body, r.ContentLength = io.NopCloser(strings.NewReader(string(patched))), int64(len(patched))
	return w.RoundTripper.RoundTrip(r)
}

// running is a cluster with syncgov installed and reachable.
func running(t *testing.T, configuration string) *clitest.Cluster {
	c := clitest.New(t)
	c.Install(configuration)
	c.Address.Wrap(func(next http.RoundTripper) http.RoundTripper { return answeringWebhook{next} })
	return c
}

func TestAHealthyClusterHasNoWarningAndIsNotWrittenTo(t *testing.T) {
	c := running(t, "")
	findings, err := Examine(t.Context(), c.Open(""), "shop", clitest.Now)
	require.NoError(t, err)
	for _, finding := range findings {
		assert.Contains(t, []Level{OK, Info}, finding.Level, finding.Message)
	}
	assert.Empty(t, c.Calls(func(call apitest.Call) bool { return call.IsWrite() && !call.DryRun }))

	_, err = Examine(t.Context(), c.Open(""), "mistyped", clitest.Now)
	require.ErrorContains(t, err, `no namespace is named "mistyped"`)
}

func TestWithoutRightsNothingIsCalledClean(t *testing.T) {
	c := clitest.New(t)
	c.Fail(clitest.Refusal)
	findings, err := Examine(t.Context(), c.Open(""), "", clitest.Now)
	require.NoError(t, err)
	require.NotEmpty(t, findings)
	for _, finding := range findings {
		assert.Equal(t, Skipped, finding.Level, finding.Message)
	}
}

func TestWebhook(t *testing.T) {
	c := clitest.New(t)
	assert.Contains(t, found(t, c, Webhook), "info : No install")
	c.Install("webhook: {port: 10250}")
	assert.Regexp(t, "warning : The API server does not reach the webhook.*port 10250", found(t, c, Webhook, "mode: audit"))

	c = running(t, "")
	c.Delete(apiclient.ValidatingWebhooks.Named("", "syncgov"))
	c.Patch(apiclient.Leases.Named("syncgov-system", "syncgov"), "spec: {renewTime: "+clitest.Ago(time.Hour)+"}")
	assert.Regexp(t, "warning ValidatingWebhookConfiguration/syncgov: It is missing.*\nwarning : Nothing is enforcing", found(t, c, Webhook))
}

func TestKeysThatDoNothing(t *testing.T) {
	c := clitest.New(t)
	argo := func(resource string) apiclient.Resource {
		return apiclient.Resource{Group: "argoproj.io", Version: "v1alpha1", Resource: resource}
	}
	const timeout, keep = "annotations: {syncgov.io/syncTimeout: 10m}", "annotations: {syncgov.io/keep: /spec/a}"
	c.Put(apiclient.Namespaces, "{kind: Namespace, metadata: {name: shop, "+timeout+"}}")
	c.Put(argo("appprojects"), "{kind: AppProject, metadata: {name: team, namespace: argocd, "+timeout+"}}")
	c.Put(argo("applicationsets"), "{kind: ApplicationSet, metadata: {name: fleet, namespace: argocd, "+timeout+"}}",
		"{kind: ApplicationSet, metadata: {name: right, namespace: argocd}, spec: {template: {metadata: {annotations: {syncgov.io/syncTimeout: '{{.t}}'}}}}}")
	c.Put(apiclient.Resource{Group: "apps", Version: "v1", Resource: "daemonsets"},
		"{kind: DaemonSet, metadata: {name: agent, namespace: shop, "+keep+"}, spec: {template: {metadata: {annotations: {syncgov.io/callTimeout: soon}}}}}")
	c.Put(apiclient.Pods, "{kind: Pod, metadata: {name: agent-1, namespace: shop, ownerReferences: [{controller: true}], annotations: {syncgov.io/callTimeout: soon}}}")
	c.Put(clitest.Collectors, "{kind: Collector, metadata: {name: web, namespace: shop, "+keep+"}}")
	c.PutApplication("shop", keep, "")
	c.PutWeb(1, keep)

	lines := strings.Split(found(t, c, Labels), "\n")
	want := []string{
		"Namespace/shop: syncgov.io/syncTimeout: it has no effect.*match.namespaces",
		"argocd/AppProject/team: syncgov.io/syncTimeout: it has no effect.*match.projects",
		"argocd/Application/shop: syncgov.io/keep: it has no effect",
		"argocd/ApplicationSet/fleet: .*Move it to spec.template.metadata.annotations",
		"shop/Collector/web: .*Add {apiGroup: example.com, resource: collectors} to the chart value keep.kinds",
		`shop/DaemonSet/agent: syncgov.io/callTimeout: "soon"`,
	}
	require.Len(t, lines, len(want))
	for i := range want {
		assert.Regexp(t, "^warning "+want[i], lines[i])
	}
	assert.NotContains(t, found(t, c, Labels, "keep: {kinds: [{apiGroup: example.com, resource: collectors}]}"), "Collector")

	c.Fail(func(call apitest.Call) *apierrors.StatusError {
		if call.Resource == clitest.Collectors {
			return apierrors.NewServiceUnavailable("its conversion webhook is down")
		}
		return nil
	})
	assert.Regexp(t, "(?s)DaemonSet/agent.*skipped : Cannot list collectors.example.com", found(t, c, Labels), "one broken kind hides no other")
}

func TestOptOuts(t *testing.T) {
	c := running(t, `
replicas: {mode: audit}
webhook: {excludeNamespaces: [infra]}
sync: {rules: [{match: {names: [db-*]}, syncTimeout: unlimited}, {match: {names: [lab]}, mode: "off"}]}`)
	c.Label("shop", "syncgov.io/deadlines: audit")
	c.PutWeb(1, `labels: {syncgov.io/replicas: "off", syncgov.io/mode: enforce}`)
	c.PutApplication("gone", `labels: {syncgov.io/mode: "Off"}`, "")
	c.PutApplication("slow", "annotations: {syncgov.io/syncTimeout: unlimited}", "")
	for _, name := range []string{"db-a", "db-b", "lab", "plain"} {
		c.PutApplication(name, "", "")
	}
	assert.Equal(t, `info : The chart value replicas.mode is audit.
info : The chart value webhook.excludeNamespaces keeps the webhook out of infra.
info Namespace/shop: It is only audited, by the label syncgov.io/deadlines=audit.
info argocd/Application/gone: It has opted out, by the label syncgov.io/mode=off.
info shop/Deployment/web: It has opted out, by the label syncgov.io/replicas=off.
info argocd/Application/slow: Its syncs run without a limit: the annotation syncgov.io/syncTimeout is unlimited.
info : Syncs run without a limit, as syncTimeout is unlimited in the chart value sync.rules[0], for 2 Applications: argocd/db-a, argocd/db-b.
info : The mode of deadlines is off, by the chart value sync.rules[1].mode, for 1 Application: argocd/lab.`, found(t, c, OptOuts))
}

func TestSidecars(t *testing.T) {
	const enabled = "proxy: {enabled: true, image: syncgov}\n"
	pod := func(c *clitest.Cluster, namespace, labels, spec string) {
		c.Put(apiclient.Pods, fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: %s, labels: {%s}}, spec: {containers: [{name: a, %s}]}}", namespace, labels, spec))
	}
	const controller = "app.kubernetes.io/name: argocd-application-controller"
	for name, test := range map[string]struct{ config, namespace, labels, container, want string }{
		"admitted while down": {enabled, "shop", "syncgov.io/proxy: enabled", "", "^warning shop/Pod/p: It should have the sidecar"},
		"the chart is off":    {"", "shop", "syncgov.io/proxy: enabled", "", "^warning .*proxy.enabled"},
		"in kube-system":      {enabled, "kube-system", "syncgov.io/proxy: enabled", "", "^warning .*never reach the webhook"},
		"audited":             {enabled + "mode: audit", "shop", "syncgov.io/proxy: enabled", "", "^info .*its mode is audit"},
		"opted out":           {enabled, "shop", `syncgov.io/proxy: enabled, syncgov.io/mode: "off"`, "", "^ok"},
		"bound calls":         {enabled + "argocd: {boundCalls: true}", "argocd", controller + ", syncgov.io/proxy: enabled", "", "^warning argocd/Pod/p: It should[^\n]*$"},
		"relist not set":      {"argocd: {relistInterval: 1h}", "argocd", controller, "", "^warning .*relistInterval is not in effect"},
		"relist set":          {"argocd: {relistInterval: 1h}", "argocd", controller, "env: [{name: ARGOCD_CLUSTER_CACHE_WATCH_RESYNC_DURATION}]", "^ok"},
		"relist by envFrom":   {"argocd: {relistInterval: 1h}", "argocd", controller, "envFrom: [{prefix: ARGO}]", "^info .*envFrom"},
	} {
		c := running(t, test.config)
		pod(c, test.namespace, test.labels, test.container)
		assert.Regexp(t, test.want, found(t, c, Sidecar), name)
	}
}

func TestPrintKeepsControlCharactersFromTheTerminal(t *testing.T) {
	var text strings.Builder
	require.NoError(t, Print(&text, []Finding{{Check: Syncs, Level: Warning, Object: "a/B/c", Message: "\x1b[2Jwiped", Fix: "this\nthat"}}))
	assert.Equal(t, "warning  syncs     a/B/c:  [2Jwiped\n                   this that\n", text.String())
}
