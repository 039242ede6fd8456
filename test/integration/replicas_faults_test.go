package integration

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	certutil "k8s.io/client-go/util/cert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

const collectors cluster.Resource = "/apis/example.com/v1/collectors"

const collectorCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: collectors.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Collector, plural: collectors},
  versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
    subresources: {status: {}, scale: {specReplicasPath: .spec.pool.size, statusReplicasPath: .status.size}}}]}}`

func TestReplicasOnAnInstallOfTheirOwn(t *testing.T) {
	admin := ownCluster(t)
	admin.InstallCRDs(tools.KEDACRDs)
	proxy := admin.NewProxy()
	syncgov := admin.Install(cluster.InstallOptions{
		Via: proxy, Values: "{replicaCount: 1, replicas: {kinds: [{apiGroup: example.com, resource: collectors}]}}",
	})

	t.Run("a custom kind gets all that a Deployment gets, at the path of its CRD", func(t *testing.T) {
		c := admin.For(t).NewNamespace()
		c.Apply(collectorCRD)
		c.Kubectl("wait", "--for=condition=Established", "crd/collectors.example.com", "--timeout=2m")
		collector := func(size int, image string) string {
			return fmt.Sprintf("apiVersion: example.com/v1\nkind: Collector\nmetadata: {name: web}\nspec: {pool: {size: %d}, image: %s}\n", size, image)
		}
		hpa := func(minimum int) string {
			return "---\n" + manifests.HPA(manifests.Kind{APIVersion: "example.com/v1", Name: "Collector"}, minimum)
		}
		c.Helm(tools.Helm4, "install", "web", c.WriteChart(collector(2, "a")+hpa(1)))
		c.Await("syncgov knows of the kind and the HPA", func() bool {
			return c.Patch(collectors, "web?dryRun=All", `{spec: {pool: {size: 1}}}`).Get("spec.pool.size").Int() == 2
		})
		c.Patch(collectors, "web/scale?fieldManager=kube-controller-manager", `{spec: {replicas: 6}}`)
		c.Helm(tools.Helm4, "upgrade", "web", c.WriteChart(collector(2, "a")+hpa(1)))
		sizes, version := c.Record(collectors, "web", "spec.pool.size"), c.Version(collectors, "web")

		c.Helm(tools.Helm4, "upgrade", "web", c.WriteChart(collector(2, "a")+hpa(1)))
		assert.Equal(t, version, c.Version(collectors, "web"), "a repeat stores nothing")
		c.Helm(tools.Helm4, "upgrade", "web", c.WriteChart(collector(3, "b")))
		assert.Contains(t, c.AwaitEvent("web", "ReplicasDelivered"), "spec.pool.size goes from 6 to the 3")
		c.Helm(tools.Helm4, "upgrade", "web", c.WriteChart(collector(4, "b")))
		assert.Equal(t, []string{"6", "3", "4"}, sizes())
	})

	t.Run("a later webhook cannot reset the count either", func(t *testing.T) {
		c := admin.For(t).NewNamespace()
		c.Apply(asking(9) + "---\n" + manifests.ScaledObject())
		startLaterWebhook(t, c, `[{"op":"add","path":"/spec/replicas","value":3},{"op":"add","path":"/spec/minReadySeconds","value":3}]`)
		c.Await("both webhooks act", func() bool {
			spec := c.Patch(cluster.Deployments, "web?dryRun=All", `{spec: {replicas: 2}}`).Get("spec")
			return spec.Get("minReadySeconds").Int() == 3 && spec.Get("replicas").Int() == 9
		})
	})

	t.Run("nor does the second call that it causes lose the deferred count", func(t *testing.T) {
		c := admin.For(t).NewNamespace()
		underKEDA(c)
		startLaterWebhook(t, c, `[{"op":"add","path":"/spec/minReadySeconds","value":3}]`)
		c.Await("it acts", func() bool {
			return c.Patch(cluster.Deployments, "web?dryRun=All", `{}`).Get("spec.minReadySeconds").Int() == 3
		})
		replace(c, asking(2))
		version := c.Version(cluster.Deployments, "web")
		replace(c, asking(2))
		assert.Equal(t, version, c.Version(cluster.Deployments, "web"), "a repeat stores nothing")
		c.Delete(cluster.KEDAScaledObjects, "web")
		c.AwaitField(cluster.Deployments, "web", "spec.replicas", "2")
	})

	t.Run("with the watch broken, it stands aside", func(t *testing.T) {
		c := admin.For(t).NewNamespace()
		c.Apply(asking(9) + "---\n" + manifests.HPA(manifests.Deployment, 1))
		awaitOwner(c, "HorizontalPodAutoscaler/web")
		proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			broken := strings.HasSuffix(r.URL.Path, "/horizontalpodautoscalers")
			if broken {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			return broken
		})
		defer proxy.Intercept(func(http.ResponseWriter, *http.Request) bool { return false })
		proxy.Cut()
		c.Delete(cluster.HPAs, "web")
		awaitOwner(c, "syncgov's watch is broken")
		c.Apply(asking(2))
		assert.EqualValues(t, 2, liveCount(c))
	})

	t.Run("a count outlasts every pod, and an autoscaler that goes meanwhile", func(t *testing.T) {
		c, redeployed := admin.For(t).NewNamespace(), admin.For(t).NewNamespace()
		deferUnderKEDA(t, c)
		deferUnderKEDA(t, redeployed)
		upgraded := admin.For(t).NewNamespace()
		underKEDA(upgraded)
		syncgov.Pods[0].Stop()
		c.Delete(cluster.KEDAScaledObjects, "web")
		deferAsALease(upgraded, 3)
		upgraded.Delete(cluster.KEDAScaledObjects, "web")
		redeployed.Apply(asking(5))
		redeployed.Delete(cluster.KEDAScaledObjects, "web")

		syncgov.StartPods(1)
		c.AwaitField(cluster.Deployments, "web", "spec.replicas", "12")
		c.AwaitEvent("web", "ReplicasDelivered")
		c.Await("nobody owns the count", func() bool { return owners(c, cluster.Deployments) == "[]" })
		upgraded.AwaitField(cluster.Deployments, "web", "spec.replicas", "3")
		settlesAt(redeployed, 5)
	})
}

// deferAsALease leaves what an earlier release made of a deploy that changed only the count.
func deferAsALease(c *cluster.Cluster, count int) {
	record := fmt.Sprintf(`{"version":1,"apiVersion":"apps/v1","kind":"Deployment","namespace":%q,"name":"web","uid":%s,"count":%d,"live":8,`+
		`"at":%q,"autoscaler":"ScaledObject/web","toZero":true,"writer":"helm","owners":["keda"]}`,
		c.Namespace, c.Get(cluster.Deployments, "web").Get("metadata.uid").Raw, count, time.Now().Format(time.RFC3339Nano))
	c.In(cluster.ReleaseNamespace).Create(cluster.Leases, fmt.Sprintf(
		`{metadata: {name: syncgov-deferred-%s, labels: {syncgov.io/deferredBy: syncgov}, annotations: {syncgov.io/deferred: %q}}}`, c.Namespace, record))
}

// startLaterWebhook has a webhook whose name comes after syncgov's patch the Deployments of a namespace.
func startLaterWebhook(t *testing.T, c *cluster.Cluster, patch string) {
	cert, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(cert, key)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		review, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%s,"allowed":true,"patchType":"JSONPatch","patch":%q}}`,
			gjson.GetBytes(review, "request.uid").Raw, cluster.Encode(patch))
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS13}
	server.StartTLS()
	t.Cleanup(server.Close)
	c.Create(cluster.MutatingWebhooks, fmt.Sprintf(`{metadata: {name: zz-%[3]s}, webhooks: [{
  name: later.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %[1]q, caBundle: %[2]s},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[3]s}},
  rules: [{operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments]}]}]}`, server.URL, cluster.Encode(string(cert)), c.Namespace))
}
