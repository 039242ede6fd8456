package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncgov/syncgov/internal/policy"
)

func TestARuleForATeam(t *testing.T) {
	config, err := Parse([]byte(`
sync:
  mode: Audit
  defaults: {protectHooks: "db-*, seed"}
  rules:
    - match: {names: [shop-*], destinations: [{name: prod-*, namespace: shop}]}
      mode: enforce
      protectHooks: [migrate-*]
`))
	require.NoError(t, err)
	resolve := func(cluster string) policy.Sync {
		app := policy.Subject{Name: "shop-web", Destination: policy.Destination{Name: cluster, Namespace: "shop"}}
		return config.Sync.Rules.Resolve(&app, config.Scope(nil))
	}
	prod, staging := resolve("prod-eu"), resolve("staging")
	assert.Equal(t, []policy.Mode{policy.Enforce, policy.Audit}, []policy.Mode{prod.Mode, staging.Mode})
	assert.Equal(t, []string{"migrate-*", "db-*,seed"}, []string{prod.ProtectHooks.String(), staging.ProtectHooks.String()})
}

func TestKinds(t *testing.T) {
	config, err := Parse([]byte(`replicas: {kinds: [{apiGroup: example.com, resource: collectors}, {apiGroup: example.com, resource: collectors}]}`))
	require.NoError(t, err)
	assert.Equal(t, Kinds{{Group: "example.com", Resource: "collectors"}}, config.Replicas.Kinds)

	for kind, cause := range map[string]string{
		`{apiGroup: admissionregistration.k8s.io, resource: mutatingwebhookconfigurations}`: "would stop verifying",
		`{resource: leases}`:                         "cannot be listed",
		`{apiGroup: example.com}`:                    "resource: it is missing",
		`{apiGroup: example.com/v1, resource: cats}`: "without a version",
		`{resource: Collector}`:                      "plural name in lower case",
	} {
		_, err := Parse([]byte("keep: {kinds: [" + kind + "]}"))
		assert.ErrorContains(t, err, cause)
	}
}

func TestTheRelistIntervalTellsOffFromUnset(t *testing.T) {
	for text, want := range map[string]*time.Duration{`""`: nil, "off": new(time.Duration), "1h": new(time.Hour)} {
		config, err := Parse([]byte("argocd: {relistInterval: " + text + "}"))
		require.NoError(t, err)
		assert.Equal(t, want, config.Proxy.ArgoCD.RelistInterval, text)
	}
}

func TestGovernedLeavesOutWhatHasOptedOut(t *testing.T) {
	config, err := Parse([]byte("selector: {matchLabels: {team: shop}}"))
	require.NoError(t, err)
	assert.True(t, config.Governed().Matches(labels.Set{"team": "shop"}))
	assert.False(t, config.Governed().Matches(labels.Set{"team": "shop", policy.LabelMode: "Off"}))
	assert.False(t, config.Governed().Matches(labels.Set{}))
}
