package chart

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKubeSystemGetsKeepAndReplicasAloneAndFailsOpen(t *testing.T) {
	const values = "{keep: {failurePolicy: Fail}, proxy: {enabled: true}, webhook: {failurePolicy: Fail, includeKubeSystem: true}}"
	copies := func(values string) (names []string) {
		objects := render(t, values)
		for _, kind := range []string{"Mutating", "Validating"} {
			for _, entry := range objects[kind+"WebhookConfiguration/syncgov"].Get("webhooks").Array() {
				namespaces := entry.Get(`namespaceSelector.matchExpressions.#(key=="kubernetes.io/metadata.name")`)
				if name, isCopy := strings.CutPrefix(entry.Get("name").Str, "kube-system-"); isCopy {
					names = append(names, strings.TrimSuffix(name, ".syncgov.io"))
					assert.Equal(t, "Ignore", entry.Get("failurePolicy").Str, name)
					assert.JSONEq(t, `["In",["kube-system"]]`, namespaces.Get("[operator,values]").Raw, name)
				} else if name != "self-check.syncgov.io" {
					assert.Contains(t, namespaces.Get("values").Raw, `"kube-system"`, name)
				}
			}
		}
		return names
	}
	assert.ElementsMatch(t, []string{"workloads", "workloads-by-namespace", "own-scale", "helm-scale", "keep", "deletions"}, copies(values))
	assert.Empty(t, copies(""))
	assert.Empty(t, copies("webhook: {includeKubeSystem: true, excludeNamespaces: [kube-system]}"))
}
