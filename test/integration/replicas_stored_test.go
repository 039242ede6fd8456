package integration

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// underKEDA leaves a workload that KEDA has scaled to 8, with nothing deferred.
func underKEDA(c *cluster.Cluster) {
	c.Apply(asking(9) + "---\n" + manifests.ScaledObject())
	awaitOwner(c, "ScaledObject/web")
	scaleAsKEDA(c, manifests.Deployment, 8)
}

// refuseAnnotation has a validating policy refuse an annotation in the handle's namespace.
func refuseAnnotation(c *cluster.Cluster, key string) {
	c.Apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}]},
  validations: [{expression: "!object.metadata.annotations.exists(k, k == '%[2]s')"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
  spec: {policyName: %[1]s, validationActions: [Deny]}}`, c.Namespace, key))
}

// postReview calls the shared install's webhook as any pod could.
func postReview(t *testing.T, review string) string {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(cluster.Decode(shared.For(t).Get(cluster.MutatingWebhooks, cluster.ReleaseName).Get("webhooks.0.clientConfig.caBundle").Str)))
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		RootCAs: roots, ServerName: cluster.ReleaseName + "." + cluster.ReleaseNamespace + ".svc", MinVersion: tls.VersionTLS13,
	}}}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+shared.ServiceAddress()+"/mutate/objects", strings.NewReader(review))
	require.NoError(t, err)
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(answer)
}

func TestAWriteThatIsNotStoredIsOwedNothing(t *testing.T) {
	t.Parallel()
	for name, write := range map[string]func(*testing.T, *cluster.Cluster){
		"a policy refuses it": func(_ *testing.T, c *cluster.Cluster) {
			refuseAnnotation(c, "forbidden")
			const patch = `{metadata: {annotations: {forbidden: "yes"}}, spec: {replicas: 50}}`
			for _, path := range []string{"web?dryRun=All", "web"} {
				c.Await("the policy refuses", func() bool {
					_, err := c.TryPatch(cluster.Deployments, path, patch)
					return err != nil
				})
			}
		},
		"it is invalid": func(t *testing.T, c *cluster.Cluster) {
			_, err := c.TryPatch(cluster.Deployments, "web", `{spec: {replicas: 50, minReadySeconds: -1}}`)
			require.ErrorContains(t, err, "spec.minReadySeconds")
		},
		"its count is negative": func(t *testing.T, c *cluster.Cluster) {
			_, err := c.TryPatch(cluster.Deployments, "web", `{spec: {replicas: -1}}`)
			require.ErrorContains(t, err, "spec.replicas: Invalid value: -1")
		},
		"it is a review that no API server sent": func(t *testing.T, c *cluster.Cluster) {
			live := c.Get(cluster.Deployments, "web").Raw
			review := fmt.Sprintf(`{"request":{"uid":"1","operation":"UPDATE","resource":{"group":"apps","resource":"deployments"},`+
				`"oldObject":%s,"object":%s}}`, live, strings.Replace(live, `"replicas":8`, `"replicas":50`, 1))
			assert.Contains(t, postReview(t, review), "stays 8, not 50")
		},
		"it is a dry run under Flux's name": func(_ *testing.T, c *cluster.Cluster) {
			c.AsController("kustomize-controller").Apply(asking(40), append(asFlux, "--dry-run=server")...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			underKEDA(c)
			version := c.Version(cluster.Deployments, "web")
			write(t, c)
			assert.Equal(t, version, c.Version(cluster.Deployments, "web"))
			c.Delete(cluster.KEDAScaledObjects, "web")
			c.AwaitEvent("web", "AutoscalerRemoved")
			assert.EqualValues(t, 8, liveCount(c))
		})
	}
}

func TestARecordOutlivesOtherWritesAndGoesOnceItIsSpent(t *testing.T) {
	c := begin(t)
	deferUnderKEDA(t, c)
	c.Kubectl("rollout", "restart", "deployment/web")
	c.Patch(cluster.Deployments, "web", `{metadata: {labels: {syncgov.io/hasDeferred: null}, annotations: {syncgov.io/deferred: null}}}`)
	c.Delete(cluster.KEDAScaledObjects, "web")
	c.AwaitField(cluster.Deployments, "web", "spec.replicas", "12")

	c.Kubectl("label", "deployment/web", "team=shop")
	assert.NotContains(t, c.Get(cluster.Deployments, "web").Get("{metadata.labels,metadata.annotations}").Raw, "syncgov.io")
}

func TestFlaggerTakesItsTargetToZeroAndBack(t *testing.T) {
	c := begin(t)
	underKEDA(c)
	flagger := c.AsController("flagger")
	for _, count := range []int{0, 2} {
		scaled := flagger.Patch(cluster.Deployments, "web?fieldManager=flagger", fmt.Sprintf(`{spec: {replicas: %d}}`, count))
		assert.EqualValues(t, count, scaled.Get("spec.replicas").Int())
	}
}

func TestAToolThatCorrectsDriftByRollbackComesToAnEnd(t *testing.T) {
	t.Parallel()
	for name, helm := range helms {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			c.Helm(helm, "install", "web", c.WriteChart(asking(2)+"---\n"+manifests.ScaledObject()))
			awaitOwner(c, "ScaledObject/web")
			correctDrift := func() (rollbacks int) {
				for scaleAsKEDA(c, manifests.Deployment, 5); liveCount(c) != 2; rollbacks++ {
					require.Less(t, rollbacks, 12, "it loops")
					c.Helm(helm, "rollback", "web", fmt.Sprint(c.HelmRevision("web")))
				}
				return rollbacks
			}
			correctDrift()
			assert.Contains(t, c.AwaitEvent("web", "Fight"), "(field manager helm) sets spec.replicas to 2 again")
			assert.Equal(t, 1, correctDrift(), "from then on, as without syncgov")
		})
	}
}
