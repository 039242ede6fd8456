package integration

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// listener stands in for the webhooks of several installs. It admits all, and notes who was called.
type listener struct {
	*httptest.Server
	mu     sync.Mutex
	called map[string]bool
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := gjson.GetBytes(body, "request")
	l.mu.Lock()
	l.called[r.URL.Path] = l.called[r.URL.Path] || request.Get("dryRun").Bool()
	l.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%s,"allowed":true}}`, request.Get("uid").Raw)
}

// dryRun returns the paths that the API server calls for a write.
func (l *listener) dryRun(t *testing.T, c *cluster.Cluster, method, path, body string) map[string]bool {
	contentType := map[string]string{http.MethodPost: "application/json", http.MethodPatch: "application/merge-patch+json"}[method]
	_, err := c.Do(method, path+"?dryRun=All", contentType, cluster.ToJSON(body))
	require.NoError(t, err)
	l.mu.Lock()
	defer l.mu.Unlock()
	called := l.called
	l.called = map[string]bool{}
	return called
}

var serviceConfig = regexp.MustCompile(`"service":\{[^}]*"path":"([^"]*)"[^}]*\}`)

// register applies the chart's webhook configurations for some values, and returns what the binary makes of those.
func (l *listener) register(t *testing.T, c *cluster.Cluster, name, values string) (cfg *config.Config) {
	rendered := c.In(cluster.ReleaseNamespace).TryHelm(tools.Helm4, "template", name, cluster.Chart(), "--kube-version=1.34.0", "--values="+c.WriteFile(name+".yaml", values))
	require.Zero(t, rendered.Code, rendered.Stderr)
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: l.Certificate().Raw}))
	for document := range strings.SplitSeq(rendered.Stdout, "\n---\n") {
		parsed := gjson.Parse(cluster.ToJSON(document))
		redirected := serviceConfig.ReplaceAllString(parsed.Raw, fmt.Sprintf(`"url":"%s/%s${1}","caBundle":%q`, l.URL, name, ca))
		redirected = regexp.MustCompile(`"timeoutSeconds":\d+`).ReplaceAllString(redirected, `"timeoutSeconds":30`)
		switch file := parsed.Get(`data.config\.yaml`); {
		case parsed.Get("kind").Str == "MutatingWebhookConfiguration":
			c.Create(cluster.MutatingWebhooks, redirected)
		case parsed.Get("kind").Str == "ValidatingWebhookConfiguration":
			c.Create(cluster.ValidatingWebhooks, redirected)
		case file.Exists():
			var err error
			cfg, err = config.Parse([]byte(file.Str))
			require.NoError(t, err)
		}
	}
	return cfg
}

// randomLabels draws each label of a list of key=value|value, or leaves it out.
func randomLabels(random *rand.Rand, choices ...string) (labels []string) {
	for _, choice := range choices {
		key, text, _ := strings.Cut(choice, "=")
		if values := strings.Split(text, "|"); random.IntN(2) == 0 {
			labels = append(labels, key+"="+values[random.IntN(len(values))])
		}
	}
	return labels
}

// A write must reach the webhook if the Go code would act on it. It must not if the Go code leaves
// it out, unless for a reason that a selector cannot know, such as a rare spelling of off.
func TestTheChartRoutesWhatTheCodeCovers(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Bare: true})
	c.InstallCRDs(tools.ApplicationCRD())
	random := rand.New(rand.NewPCG(21, 22))
	common := []string{
		"syncgov.io/mode=enforce|audit|aUdit|enforce|off|OFF|false|oFf|bad", "syncgov.io/replicas=enforce|Audit|off",
		"syncgov.io/storms=report|throttle|tHrottle|re-port|off|oFF|bad",
	}

	namespaces := map[string]object.StringMap{}
	for i, name := range []string{"kube-system", "kube-node-lease", cluster.ReleaseNamespace, "excluded", "argocd", "aks", "a", "b", "c", "d", "e", "f", "g", "h"} {
		labels := randomLabels(random, common...)
		if i <= 5 { // What leaves these out must not hide behind an opt-out.
			labels = []string{"syncgov.io/storms=report"}
		}
		if name == "aks" {
			labels = append(labels, policy.LabelAKS+"=aks")
		}
		c.Apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: %s}}\n---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: %[1]s}}",
			name, cluster.Map(labels...)), "--server-side", "--namespace="+name)
		namespaces[name] = policy.NamespaceLabels(object.Parse(c.Get(cluster.Namespaces, name)).Labels)
	}

	webhook := &listener{called: map[string]bool{}}
	webhook.Server = httptest.NewTLSServer(webhook)
	t.Cleanup(webhook.Close)
	installs := map[string]*config.Config{}
	for name, values := range map[string]string{
		"plain":    "proxy: {enabled: true}",
		"narrow":   "{selector: {matchLabels: {team: a}}, webhook: {excludeNamespaces: [excluded, kube-system], includeKubeSystem: true}}",
		"included": "{webhook: {includeKubeSystem: true}, keep: {failurePolicy: Fail}, proxy: {enabled: true}}",
	} {
		installs[name] = webhook.register(t, c, name, values)
	}
	probe := c.In("argocd")
	probe.Create(cluster.ConfigMaps, manifests.ConfigMap("probe", "a"))
	c.Await("the API server knows every configuration", func() bool {
		return len(webhook.dryRun(t, c, http.MethodPatch, probe.Path(cluster.ConfigMaps, "probe"), "{metadata: {annotations: {syncgov.io/keep: /data}}}")) == 2*len(installs)
	})

	names, outcomes := slices.Sorted(maps.Keys(namespaces)), map[string]bool{}
	for i := range 10 * len(names) {
		in, name := c.In(names[i%len(names)]), fmt.Sprint("o", i)
		kind := coveredKinds[random.IntN(len(coveredKinds))]
		labels := randomLabels(random, append(common, "team=a|a|b", "app.kubernetes.io/instance=shop", "syncgov.io/proxy=enabled|eNabled|true|disabled")...)
		manifest := fmt.Sprintf("{metadata: {name: %s, labels: %s}, %s}", name, cluster.Map(labels...), kind.rest)
		stored := object.Parse(in.Create(kind.path, manifest))
		subject := config.SubjectOf(schema.ParseGroupResource(kind.resource), &stored, namespaces[in.Namespace])

		for _, write := range kind.writes {
			method, path, body := http.MethodPatch, in.Path(kind.path, name), write.patch
			if write.patch == "" {
				method, path, body = http.MethodPost, in.Path(kind.path, ""), strings.Replace(manifest, name, "new", 1)
			}
			called := webhook.dryRun(t, c, method, path, body)
			for install, cfg := range installs {
				reached := called["/"+install+write.route]
				wanted, unsure := write.wanted(cfg, subject, &stored)
				about := fmt.Sprintf("%s of the install %s, for %+v", write.name, install, subject)
				if mode, _ := cfg.ModeOf(write.part, subject); mode != policy.Off && wanted {
					assert.True(t, reached, "not routed: "+about)
				}
				optsOut := slices.Contains(policy.OffSpellings, subject.Labels.Get(policy.LabelMode)) || slices.Contains(policy.OffSpellings, subject.NamespaceLabels.Get(policy.LabelMode))
				leftOut := cfg.LeftOut(write.part, subject)
				if leftOut == config.FromSelector && write.route == stormWrite.route {
					leftOut = "" // One entry serves workloads and Secrets, which the selector must not narrow.
				}
				if leftOut != "" || optsOut || !wanted && !unsure {
					assert.False(t, reached, "routed: "+about)
				}
				outcomes[fmt.Sprint(write.name, reached)] = true
			}
		}
	}
	assert.Len(t, outcomes, 2*5, "each kind of write was both routed and left out")
}

// coveredWrite is a write that a part of syncgov acts on.
type coveredWrite struct {
	name, route string
	part        policy.Part
	// patch is empty for a create.
	patch string
	// wanted asks the rule's own code. It is unsure where a label has a value that only that code can read.
	wanted func(*config.Config, config.Subject, *object.Object) (wanted, unsure bool)
}

func alwaysWanted(*config.Config, config.Subject, *object.Object) (wanted, unsure bool) {
	return true, false
}

var (
	keepWrite  = coveredWrite{"keep", "/mutate/objects", policy.Keep, "{metadata: {annotations: {syncgov.io/keep: /metadata/annotations/a}}}", alwaysWanted}
	keyWrite   = coveredWrite{"validation", "/validate/applications", policy.General, "{metadata: {annotations: {syncgov.io/syncTimeout: 5m}}}", alwaysWanted}
	countWrite = coveredWrite{
		"replicas", "/mutate/objects", policy.Replicas, "{spec: {replicas: 5}}",
		func(_ *config.Config, s config.Subject, o *object.Object) (bool, bool) {
			return replicas.Covered(o, s.NamespaceLabels), false
		},
	}
	stormWrite = coveredWrite{
		"storms", "/validate/storms", policy.General, "{metadata: {annotations: {a: b}}}",
		func(_ *config.Config, s config.Subject, _ *object.Object) (bool, bool) {
			nearest := cmp.Or(s.Labels.Get(policy.LabelStorms), s.NamespaceLabels.Get(policy.LabelStorms))
			return policy.ResolveStorms(s.Labels, s.NamespaceLabels) != policy.StormsOff, nearest == "oFF" || nearest == "bad"
		},
	}
	podWrite = coveredWrite{
		"the sidecar", "/mutate/pods", policy.General, "",
		func(cfg *config.Config, s config.Subject, _ *object.Object) (bool, bool) {
			enabled, _ := policy.ParseProxyLabel(s.Labels.Get(policy.LabelProxy))
			return enabled && cfg.Proxy.Enabled, false
		},
	}
)

const podSpec = "spec: {containers: [{name: a, image: a}]}"

var coveredKinds = []struct {
	resource string
	path     cluster.Resource
	rest     string
	writes   []coveredWrite
}{
	{"secrets", cluster.Secrets, "type: Opaque", []coveredWrite{keepWrite, stormWrite}},
	{"pods", cluster.Pods, podSpec, []coveredWrite{podWrite}},
	{
		"deployments.apps", cluster.Deployments, "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, " + podSpec + "}}",
		[]coveredWrite{keepWrite, countWrite, stormWrite},
	},
	{"applications.argoproj.io", cluster.Applications, "apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {project: a, destination: {}}", []coveredWrite{keyWrite}},
}
