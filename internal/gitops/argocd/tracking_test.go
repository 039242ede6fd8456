package argocd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

func objectFromYAML(t *testing.T, text string) *object.Object {
	t.Helper()
	document, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return new(object.Parse(rawjson.Parse(document)))
}

func TestOnlyTheNameOfAnApplicationTracks(t *testing.T) {
	for id, want := range map[string]string{
		"shop": "/shop", "team_shop.v2": "team/shop.v2",
		"": "", "_": "", "team_": "", "_shop": "", "..": "", "a/b": "", "a.b_shop": "", "shop?watch=true": "", strings.Repeat("a", 254): "",
	} {
		app, tracked := Tracker(objectFromYAML(t, `metadata: {annotations: {argocd.argoproj.io/tracking-id: "`+id+`:apps/Deployment:shop/web"}}`))
		if assert.Equal(t, want != "", tracked, id) && tracked {
			assert.Equal(t, want, app.String())
		}
	}
}

func TestAnApplicationDeploysWhatItsManifestsHave(t *testing.T) {
	const toShop = "spec: {destination: {namespace: shop}}"
	for app, want := range map[string]bool{
		`status: {resources: [{kind: Deployment, namespace: shop, name: web}]}`:                        true,
		`status: {resources: [{kind: Deployment, namespace: shop, name: web, requiresPruning: true}]}`: false,
		`status: {resources: [{kind: Deployment, namespace: bank, name: web}]}`:                        false,
		toShop + `, status: {resources: [{kind: Service, namespace: shop, name: web}]}`:                false,
		toShop:                                   true,
		`spec: {destination: {namespace: bank}}`: false,
	} {
		assert.Equal(t, want, Deploys(objectFromYAML(t, "{"+app+"}"), object.Ref{Kind: "Deployment", Namespace: "shop", Name: "web"}), app)
	}
	for destination, want := range map[string]bool{"name: in-cluster": false, `server: "https://kubernetes.default.svc"`: false, "name: prod": true} {
		assert.Equal(t, want, DeploysElsewhere(objectFromYAML(t, "spec: {destination: {"+destination+"}}")), destination)
	}
}

func TestOnlyKnownAutoscalersEnterTheSettings(t *testing.T) {
	for manager, clusterWide := range map[string]bool{"keda": true, "vpa-recommender": true, FieldManager: false, "kubectl-edit": false, "keda, helm": false} {
		difference := Difference{
			Object:   object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
			Pointers: []rawjson.Pointer{{"spec", "replicas"}}, Managers: []string{"kube-controller-manager", manager},
		}
		assert.Equal(t, clusterWide, strings.Contains(difference.Remedy(), SettingsName), manager)
		assert.Equal(t, clusterWide, strings.Contains(difference.Remedy(), manager), manager)
	}
	assert.Empty(t, OperatorResource(objectFromYAML(t, `metadata: {ownerReferences: [{kind: ArgoCD, name: "a; b"}]}`)))
}
