package policy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/object"
)

func stringMapOf(text string) (pairs object.StringMap) {
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		pairs = append(pairs, object.Pair{Key: key, Value: value})
	}
	return pairs
}

func TestKeysThatTheWebhookNeverSees(t *testing.T) {
	const keep, aks = "syncgov.io/keep=/data/a", LabelAKS + "=aks"
	included := Coverage{IncludeKubeSystem: true}
	for name, test := range map[string]struct {
		coverage                                        Coverage
		namespace, namespaceLabels, labels, annotations string
		want                                            string
	}{
		"elsewhere":            {Coverage{}, "shop", "", "", keep, "^$"},
		"kube-system":          {Coverage{}, "kube-system", "", "", keep, "Set the chart value webhook.includeKubeSystem"},
		"included":             {included, "kube-system", "", "", keep, "^$"},
		"storms there":         {included, "kube-system", "", "syncgov.io/storms=report", "", "only keep and replicas"},
		"an opt-out there":     {Coverage{}, "kube-system", "", "syncgov.io/storms=off", "", "^$"},
		"on AKS":               {included, "kube-system", aks, "", keep, "AKS allows no webhook"},
		"installed there":      {Coverage{IncludeKubeSystem: true, OwnNamespace: "kube-system"}, "kube-system", "", "", keep, "^$"},
		"syncgov's own":        {Coverage{OwnNamespace: "own"}, "own", "", "", keep, "another namespace"},
		"excluded":             {Coverage{ExcludeNamespaces: []string{"shop"}}, "shop", "", "", keep, "Take it out of"},
		"a hook of Helm":       {Coverage{}, "shop", "", "", keep + " helm.sh/hook=pre-install,pre-upgrade", "no effect on a hook"},
		"a hook, said once":    {Coverage{}, "kube-system", "", "", keep + " argocd.argoproj.io/hook=PreSync", "^[^\n]*no effect on a hook[^\n]*$"},
		"a hook that survives": {Coverage{}, "shop", "", "", keep + " argocd.argoproj.io/hook=PreSync argocd.argoproj.io/hook-delete-policy=HookFailed", "^$"},
	} {
		own := Metadata{
			Resource: schema.GroupResource{Resource: "secrets"}, Labels: stringMapOf(test.labels), Annotations: stringMapOf(test.annotations),
			Namespace: test.namespace, NamespaceLabels: stringMapOf(test.namespaceLabels),
		}
		var found []string
		for _, problem := range test.coverage.Problems(own, Metadata{}) {
			found = append(found, problem.String())
		}
		assert.Regexp(t, test.want, strings.Join(found, "\n"), name)
	}
}
