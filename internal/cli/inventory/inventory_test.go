package inventory_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/cli/clitest"
	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/policy"
)

func TestPlannedValuesDoNotHideWhatRuns(t *testing.T) {
	c := clitest.New(t)
	assert.Nil(t, c.Open("").Running())

	c.Install("mode: audit\ninstall: {name: governor}\nfromALaterRelease: true")
	planned := c.Open("mode: enforce")
	assert.Equal(t, policy.Enforce, planned.Config.Mode)
	assert.Equal(t, "governor", planned.Config.Install.Name)
	assert.Equal(t, policy.Audit, planned.Running().Config.Mode)

	c.Install("mode: sometimes")
	_, err := inventory.Open(t.Context(), c.Address, nil)
	require.ErrorContains(t, err, "reading syncgov's ConfigMap")
}

func TestATenantGetsTheLabelsOfTheirOwnNamespace(t *testing.T) {
	c := clitest.New(t)
	c.Label("shop", "syncgov.io/mode: audit")
	c.Fail(func(call apitest.Call) *apierrors.StatusError {
		if call.Verb == "list" && call.Namespace != "shop" || call.Resource == apiclient.ScaledObjects {
			return clitest.Refusal(call)
		}
		return nil
	})
	s := c.Open("")
	assert.Equal(t, inventory.Unknown, s.Presence)
	require.Len(t, s.Caveats, 2)

	s.ReadNamespace(t.Context(), "shop")
	assert.Len(t, s.Caveats, 1)
	assert.Equal(t, policy.Audit, s.Scope("shop").Mode(policy.Feature{}, nil))
	_, err := s.Autoscalers(t.Context(), "shop")
	require.NoError(t, err, "nobody has a right to a kind that is not installed")
}

func TestAnApplicationsModeNamesItsCause(t *testing.T) {
	c := clitest.New(t)
	c.PutApplication("b", "", "")
	c.PutApplication("a", "labels: {syncgov.io/deadlines: audit}", "")
	for values, want := range map[string]string{
		"mode: enforce":                         "audit the label syncgov.io/deadlines",
		"sync: {enabled: false}":                "off the chart value sync.enabled",
		"selector: {matchLabels: {team: shop}}": "off the chart value selector",
	} {
		apps, err := c.Open(values).Applications(t.Context(), apiclient.Applications.In(""))
		require.NoError(t, err)
		require.Len(t, apps, 2)
		assert.Equal(t, want, string(apps[0].Policy.Mode)+" "+inventory.Describe(apps[0].Policy.ModeOrigin))
	}
}

func TestKindsGoByKubectlsNames(t *testing.T) {
	c := clitest.New(t)
	c.Address = c.WithDiscovery(
		metav1.APIResource{Group: "app.k8s.io", Version: "v1", Name: "applications", Kind: "Application"},
		metav1.APIResource{Group: "a.io", Version: "v1", Name: "clusters", Kind: "Cluster"},
		metav1.APIResource{Group: "b.io", Version: "v1", Name: "clusters", Kind: "Cluster"},
	)
	s := c.Open("")
	for typed, want := range map[string]string{
		"deploy": "deployments.apps", "Deployment": "deployments.apps", "deployments.apps": "deployments.apps", "SECRETS": "secrets",
		"deployments.v1.apps": "deployments.apps", "app": "applications.argoproj.io",
		"application": "applications.argoproj.io", "application.app.k8s.io": "applications.app.k8s.io", "cluster.b.io": "clusters.b.io",
	} {
		kind, err := s.KindNamed(typed)
		require.NoError(t, err)
		assert.Equal(t, want, kind.Resource.String())
	}
	_, err := s.KindNamed("cluster")
	require.ErrorContains(t, err, "write clusters.a.io or clusters.b.io")
	_, err = s.KindNamed("deploymnt")
	require.ErrorContains(t, err, `no kind "deploymnt"`)
}

func TestWorkloadsOfAListedKind(t *testing.T) {
	c := clitest.New(t)
	c.PutHPA("example.com/v1", "Collector", "")
	c.Put(clitest.Collectors, "{apiVersion: example.com/v1, kind: Collector, metadata: {name: web, namespace: shop}, spec: {pool: {size: 6}}}")
	const listed = "replicas: {kinds: [{apiGroup: example.com, resource: collectors}, {apiGroup: apps, resource: deployments}]}"
	s := c.Open(listed)
	scalable := s.Scalable()
	require.Len(t, scalable, 4)
	kind, scales, err := s.WorkloadKind(t.Context(), scalable[3])
	require.NoError(t, err)
	require.True(t, scales)
	autoscalers, err := s.Autoscalers(t.Context(), "")
	require.NoError(t, err)

	workload := autoscalers.Workload(kind, new(c.Get(clitest.Collectors.Named("shop", "web"))))
	assert.EqualValues(t, 6, workload.Count())
	assert.Equal(t, "HorizontalPodAutoscaler/web", workload.Autoscaler.String())
	assert.Equal(t, "/spec/pool/size", workload.Difference().Pointers[0].String())
	for values, want := range map[string]policy.Origin{
		listed: inventory.FromUntracked, "replicas: {enabled: false}": "replicas.enabled",
		listed + "\nselector: {matchLabels: {a: b}}": "selector", "webhook: {excludeNamespaces: [shop]}": "webhook.excludeNamespaces",
	} {
		mode, origin := c.Open(values).CountMode(workload)
		assert.Equal(t, policy.Off, mode)
		assert.Equal(t, want, origin)
	}
}
