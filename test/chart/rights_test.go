package chart

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// rights lists what the chart's roles grant, as "verb resource" or "verb resource name".
func rights(t *testing.T, values string) (granted []string) {
	t.Helper()
	for _, role := range render(t, values) {
		if !strings.HasSuffix(role.Get("kind").Str, "Role") {
			continue
		}
		for _, rule := range role.Get("rules").Array() {
			names := rule.Get("resourceNames").Array()
			for _, verb := range rule.Get("verbs").Array() {
				for _, resource := range rule.Get("resources").Array() {
					if len(names) == 0 {
						granted = append(granted, verb.Str+" "+resource.Str)
					}
					for _, name := range names {
						granted = append(granted, verb.Str+" "+resource.Str+" "+name.Str)
					}
				}
			}
		}
	}
	slices.Sort(granted)
	return slices.Compact(granted)
}

func TestAFeatureThatIsOffGetsNoRights(t *testing.T) {
	const issuer = "certs: {mode: cert-manager}\n"
	toRun := []string{
		"list namespaces", "watch namespaces", "create events", "patch events",
		"create leases", "get leases syncgov", "update leases syncgov", "list certificates syncgov", "watch certificates syncgov",
	}
	toAdvise := []string{"get applications", "get configmaps argocd-cm"}

	assert.ElementsMatch(t, slices.Concat(toRun, toAdvise),
		rights(t, issuer+"sync: {enabled: false, restartHungController: true}\nreplicas: {enabled: false}"), "keep alone")
	assert.ElementsMatch(t, toRun,
		rights(t, issuer+"mode: off\nsync: {restartHungController: true}\nproxy: {enabled: true}"), "mode off")
	for values, absent := range map[string]string{
		"":                           "pods|limitranges|syncgov-restart|(patch|delete|watch) leases$|secrets$",
		"sync: {enabled: false}":     "(patch|list|watch) applications|appprojects|jobs",
		"replicas: {enabled: false}": "/scale|horizontalpodautoscalers|scaledobjects|statefulsets|list leases",
	} {
		for _, right := range rights(t, values) {
			assert.NotRegexp(t, absent, right, values)
		}
	}
}
