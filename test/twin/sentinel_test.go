package twin

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// sentinels are two workloads, one for each kind of autoscaler. A watch is in order, so once syncgov
// has seen what happens to them, it has seen all that came before. No check needs to sleep.
type sentinels struct {
	workloads map[scalerKind]twin
	count     int
}

func newSentinels(c *cluster.Cluster) *sentinels {
	s := &sentinels{workloads: map[scalerKind]twin{}, count: 2}
	for _, kind := range []scalerKind{hpa, scaledObject} {
		s.workloads[kind] = twin{c.NewNamespace(), manifests.Deployment}
		s.workloads[kind].Create(cluster.Deployments, manifest{replicas: s.count}.workload(manifests.Deployment).text)
	}
	return s
}

// await returns once every pod has seen an autoscaler come, and the leader has acted on its going.
func (s *sentinels) await(t *testing.T) {
	each := func(do func(scalerKind, twin)) {
		for kind, c := range s.workloads {
			do(kind, twin{c.For(t), c.kind})
		}
	}
	awaitPods := func(c twin, keep bool) {
		for _, pod := range shared.Pods {
			c.Await("a pod knows the sentinel's autoscaler", func() bool { return c.review(t, pod, 1, true) == keep })
		}
	}
	s.count++
	each(func(kind scalerKind, c twin) {
		c.Create(kind.resource(), autoscaler{kind: kind}.render(c.kind).text)
		awaitPods(c, true)
		c.Patch(cluster.Deployments, "web?fieldManager=kubectl", manifest{replicas: s.count, version: s.count}.workload(c.kind).text)
		c.Delete(kind.resource(), string(kind))
	})
	each(func(_ scalerKind, c twin) {
		c.AwaitField(cluster.Deployments, "web", "spec.replicas", fmt.Sprint(s.count))
		awaitPods(c, false)
	})
}

// reviewer calls the pods of the test's own install, as any pod in a cluster can.
var reviewer *http.Client

func newReviewer(t cluster.T) *http.Client {
	roots := x509.NewCertPool()
	bundle := shared.Get(cluster.MutatingWebhooks, cluster.ReleaseName).Get("webhooks.0.clientConfig.caBundle").Str
	require.True(t, roots.AppendCertsFromPEM([]byte(cluster.Decode(bundle))))
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		RootCAs: roots, ServerName: cluster.ReleaseName + "." + cluster.ReleaseNamespace + ".svc", MinVersion: tls.VersionTLS13,
	}}}
}

// review tells a pod of a write that nobody made, and says whether it would keep the count.
func (c twin) review(t *testing.T, pod *cluster.Pod, count int, dryRun bool) bool {
	live := c.Get(c.kind.Resource, "web").Raw
	asked, err := jsonpatch.MergePatch([]byte(live), fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, count))
	require.NoError(t, err)
	group, version, _ := strings.Cut(c.kind.APIVersion, "/")
	body := fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"UPDATE","dryRun":%t,
"kind":{"group":%[2]q,"version":%[3]q,"kind":%[4]q},"resource":{"group":%[2]q,"version":%[3]q,"resource":"%[5]ss"},
"namespace":%[6]q,"name":"web","userInfo":{"username":"anyone"},"object":%[7]s,"oldObject":%[8]s}}`,
		dryRun, group, version, c.kind.Name, strings.ToLower(c.kind.Name), c.Namespace, asked, live)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+pod.Address("webhook")+"/mutate/objects", strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := reviewer.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return strings.Contains(gjson.GetBytes(answer, "response.warnings").Raw, "spec.replicas stays")
}
