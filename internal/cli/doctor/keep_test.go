package doctor

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/cli/clitest"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

const (
	ofHelm     = "meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop"
	ofArgoCD   = `argocd.argoproj.io/tracking-id: "web:/Secret:shop/db"`
	keptInGit  = ofArgoCD + `, syncgov.io/keep: /data/a, kubectl.kubernetes.io/last-applied-configuration: '{"metadata":{"annotations":{"syncgov.io/keep":"/data/a"}}}'`
	isChurning = `syncgov.io/churn: '{"v":1,"keys":{"a":3,"b":2}}'`
)

// keepFindings judges at the real time, from which pkitest counts.
func keepFindings(t *testing.T, c *clitest.Cluster) string {
	findings, err := (&examination{Inventory: c.Open(""), now: time.Now()}).checkKeep(t.Context())
	require.NoError(t, err)
	var lines []string
	for _, f := range findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", f.Level, f.Object, f.Message, f.Fix)))
	}
	return strings.Join(lines, "\n")
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func putSecret(c *clitest.Cluster, name, annotations, value string) {
	c.Put(apiclient.Secrets, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: shop, annotations: {%s}}, data: {a: %q}}`, name, annotations, encoded(value)))
}

func putWebhook(c *clitest.Cluster, ca pkitest.Pair) {
	c.Put(apiclient.MutatingWebhooks, `{kind: MutatingWebhookConfiguration, metadata: {name: web}, webhooks: [{clientConfig: {service: {namespace: shop}, caBundle: `+encoded(ca.Cert)+`}}]}`)
}

func TestKeptCertificates(t *testing.T) {
	const keep = "syncgov.io/keep: /data, "
	ca, namesake, fixed := pkitest.CA(t, "ca", pkitest.Fresh), pkitest.CA(t, "ca", pkitest.Fresh), pkitest.CA(t, "ca", pkitest.Days{From: -30, To: 3650})
	aged := func(from, to int) string { return ca.Issue(t, pkitest.Days{From: from, To: to}, "web").Cert }
	for name, test := range map[string]struct {
		annotations, value string
		webhook, copy      pkitest.Pair
		want               string
	}{
		"young":               {annotations: keep, value: aged(-240, 125)},
		"in its last third":   {annotations: keep + ofHelm, value: aged(-245, 120), want: "/data/a expires on 2.* helm upgrade web CHART -n shop --reuse-values$"},
		"expired":             {annotations: keep + ofHelm, value: aged(-365, -1), want: "/data/a expired on 2"},
		"not kept":            {annotations: "syncgov.io/keep: /data/b", value: aged(-365, -1)},
		"cert-manager's":      {annotations: keep + "cert-manager.io/certificate-name: web", value: aged(-80, 10)},
		"a bundle of roots":   {annotations: keep, value: strings.Repeat(aged(-365, -1), maxChain+1)},
		"a generated webhook": {annotations: keep, value: aged(0, 365), webhook: ca, want: "also in MutatingWebhookConfiguration/web.*Take the certificate"},
		"a broken webhook":    {annotations: keep, value: aged(0, 365), webhook: namesake, want: "does not match the caBundle of MutatingWebhookConfiguration/web"},
		"a fixed CA":          {annotations: keep, value: fixed.Issue(t, pkitest.Fresh, "web").Cert, webhook: fixed},
		"a copy of the CA":    {annotations: keep + ofHelm, value: aged(0, 365), copy: ca},
		"a stale copy":        {annotations: keep + ofHelm, value: aged(0, 365), copy: namesake, want: "shop/Secret/ca: The kept CA in /data/a did not issue .* of Secret/db"},
	} {
		c := clitest.New(t)
		putSecret(c, "db", test.annotations, test.value)
		putSecret(c, "ca", keep+ofHelm, test.copy.Cert)
		putWebhook(c, test.webhook)
		if test.want == "" {
			assert.Empty(t, keepFindings(t, c), name)
		} else {
			assert.Regexp(t, "^warning [^\n]*"+test.want+"[^\n]*$", keepFindings(t, c), name)
		}
	}
}

func TestEachDeployToolGetsItsCureForChurn(t *testing.T) {
	for metadata, want := range map[string]string{
		ofHelm + ", syncgov.io/keep: /data/c": "by Helm release shop/web replaces /data/a of Secret/db.* kubectl annotate --overwrite secret db -n shop syncgov.io/keep=/data/c,/data/a$",
		ofArgoCD:                              "by Application web replaces .* Install examples/argocd-helm",
		"other: tool":                         "run syncgov helm template in its place",
		ofHelm + "}, labels: {helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: flux": "by HelmRelease flux/web .* postRenderers: .*syncgov.io/keep: '/data/a'",
		"syncgov.io/keep: /data": "^$",
	} {
		c := clitest.New(t)
		putSecret(c, "db", isChurning+", "+metadata, "hunter2")
		assert.Regexp(t, want, keepFindings(t, c))
	}

	c, ca := clitest.New(t), pkitest.CA(t, "ca", pkitest.Fresh)
	putSecret(c, "db", isChurning+", "+ofHelm, ca.Issue(t, pkitest.Fresh, "web").Cert)
	putWebhook(c, ca)
	assert.Regexp(t, "Do not keep the certificate.* in the chart's values[^\n]*$", keepFindings(t, c))
}

func TestTheCureForFluxIsTheManualsRecipe(t *testing.T) {
	page, err := os.ReadFile("../../../docs/flux.md")
	require.NoError(t, err)
	recipe := regexp.MustCompile("(?s)  postRenderers:.*?```").FindString(string(page))
	c := clitest.New(t)
	putSecret(c, "db", `syncgov.io/churn: '{"v":1,"keys":{"password":3}}'}, labels: {helm.toolkit.fluxcd.io/name: web`, "")
	_, cure, _ := strings.Cut(keepFindings(t, c), "HelmRelease's spec: ")

	parsed := func(text string) []string {
		patch := ruletest.Object(t, text).Document.Get("postRenderers.0.kustomize.patches.0")
		return []string{patch.Get("target").Raw, ruletest.Object(t, patch.Get("patch").Str).Document.Raw}
	}
	require.NotContains(t, parsed(cure), "")
	assert.Equal(t, parsed(strings.TrimSuffix(recipe, "```")), parsed(cure))
}

func TestChurnInAuditModeIsReadFromItsEvent(t *testing.T) {
	c := clitest.New(t)
	c.Label("shop", "syncgov.io/mode: audit")
	putSecret(c, "db", ofHelm, "hunter2")
	c.Put(apiclient.Events, `{metadata: {name: e, namespace: shop}, reason: ValueChurn, involvedObject: {name: db}, message: "to the Secret: syncgov.io/keep: /data/a"}`)
	assert.Contains(t, keepFindings(t, c), "replaces /data/a of Secret/db")
}

func TestChurnInAReleasesHistory(t *testing.T) {
	for passwords, churns := range map[string]bool{"a": false, "a a": false, "a b": true, "a b b": false} {
		c := clitest.New(t)
		putSecret(c, "db", ofHelm, "")
		for i, password := range strings.Fields(passwords) {
			c.PutRevision(clitest.Revision{Number: i + 1, Status: "deployed", Manifest: "{kind: Secret, metadata: {name: db}, stringData: {user: admin, a: " + password + "}}"})
		}
		assert.Equal(t, churns, strings.Contains(keepFindings(t, c), "replaces /data/a of Secret/db."), passwords)
	}
}

func TestBothPartsOfTheHelmWrapper(t *testing.T) {
	const (
		stock   = "containers: [{name: argocd-repo-server}]"
		copied  = "initContainers: [{args: [helm-install, /bin2], volumeMounts: [{name: v, mountPath: /bin2}]}], "
		wrapped = copied + "containers: [{name: repo-server, volumeMounts: [{name: v, mountPath: /s}], env: [{name: PATH, value: '/s:/usr/local/bin'}]}]"
	)
	entry := fmt.Sprintf("jqPathExpressions: [%q]", argocd.KeepExpression)
	for name, test := range map[string]struct{ pod, entry, secret, app, want string }{
		"neither":           {stock, "", "", "", "^info argocd/Deployment/argocd-repo-server: It does not render through syncgov helm"},
		"both":              {wrapped, entry, keptInGit, "", "^ok : Argo CD renders through"},
		"no entry":          {wrapped, "jsonPointers: [/x]", "", "", `^warning argocd/ConfigMap/argocd-cm: It lacks the entry.*ignoreDifferences.all: "jqPathExpressions: .*getpath.*jsonPointers: .*/x`},
		"kept by hand":      {stock, "", keptInGit, "", "^warning argocd/ConfigMap/argocd-cm: .* leave argocd/web OutOfSync.*\ninfo"},
		"ignored by hand":   {stock, "", keptInGit, "ignoreDifferences: [{kind: Secret, jsonPointers: [/data]}]", "^info"},
		"not in Git":        {wrapped, entry, ofArgoCD + ", syncgov.io/keep: /data/a", "", "^warning shop/Secret/db: .*Add to the Application's spec"},
		"last on the PATH":  {strings.Replace(wrapped, "/s:/usr/local/bin", "/usr/local/bin:/s", 1), entry, "", "", "^warning .*does not find it before Helm"},
		"not mounted":       {copied + stock, entry, "", "", "^warning .*does not find it before Helm"},
		"taken out again":   {stock, entry, keptInGit + ", syncgov.io/generated: x", "", "^warning .*the next sync replaces"},
		"sends live values": {wrapped, entry, keptInGit, "syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}", "^warning argocd/Application/web: With Respect"},
	} {
		c := clitest.New(t)
		c.Put(apiclient.ConfigMaps, fmt.Sprintf(`{kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, data: {resource.customizations.ignoreDifferences.all: %q}}`, test.entry))
		c.Put(apiclient.Deployments, `{kind: Deployment, metadata: {name: argocd-repo-server, namespace: argocd}, spec: {template: {spec: {`+test.pod+`}}}}`)
		c.PutApplication("web", "", "spec: {"+test.app+"}")
		putSecret(c, "db", test.secret, "hunter2")
		assert.Regexp(t, test.want+"[^\n]*$", keepFindings(t, c), name)
	}
}

func TestTheExampleCountsAsInstalled(t *testing.T) {
	patch, err := os.ReadFile("../../../examples/argocd-helm/repo-server.yaml")
	require.NoError(t, err)
	repoServer := ruletest.Object(t, string(patch))
	assert.Equal(t, installed, wrapperIn(&repoServer))
}
