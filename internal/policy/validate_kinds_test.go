package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

func TestWhereEachKeyWorks(t *testing.T) {
	extra := ExtraKinds{
		Keep: []schema.GroupResource{{Resource: "services"}}, Storms: []schema.GroupResource{{Group: "batch", Resource: "cronjobs"}},
		Replicas: []schema.GroupResource{{Group: "example.com", Resource: "collectors"}},
	}
	for key, resources := range map[string]struct{ works, not []string }{
		AnnotationSyncTimeout: {[]string{"applications.argoproj.io"}, []string{"namespaces", "appprojects.argoproj.io", "applicationsets.argoproj.io", "applications.app.k8s.io"}},
		AnnotationKeep:        {[]string{"secrets", "rollouts.argoproj.io", "services", "collectors.example.com"}, []string{"jobs.batch", "replicasets.apps", "applications.argoproj.io"}},
		AnnotationScaledBy:    {[]string{"statefulsets.apps", "collectors.example.com"}, []string{"services", "horizontalpodautoscalers.autoscaling"}},
		LabelStorms:           {[]string{"namespaces", "cronjobs.batch", "applications.argoproj.io"}, []string{"services", "jobs.batch"}},
		LabelReplicas:         {[]string{"namespaces", "scaledobjects.keda.sh"}, []string{"applications.argoproj.io"}},
		LabelDeadlines:        {[]string{"namespaces", "applications.argoproj.io"}, []string{"deployments.apps"}},
		LabelMode:             {[]string{"namespaces", "services", "pods"}, []string{"serviceaccounts", "helmreleases.helm.toolkit.fluxcd.io", "appprojects.argoproj.io", "applicationsets.argoproj.io"}},
		LabelProxy:            {[]string{"pods"}, []string{"namespaces", "deployments.apps"}},
	} {
		for _, resource := range resources.works {
			assert.True(t, extra.Works(key, schema.ParseGroupResource(resource)), "%s on %s", key, resource)
		}
		for _, resource := range resources.not {
			assert.False(t, extra.Works(key, schema.ParseGroupResource(resource)), "%s on %s", key, resource)
		}
	}
}

func TestEveryKeyThatUsersSetHasItsKinds(t *testing.T) {
	for _, known := range knownKeys {
		if !known.written {
			assert.NotZero(t, known.reach.roles, known.key)
		}
	}
}

func TestAKeyOnAnObjectAndItsTemplate(t *testing.T) {
	const keep, proxy = "annotations: {syncgov.io/keep: /spec/a}", "labels: {syncgov.io/proxy: enabled}"
	for name, test := range map[string]struct {
		resource, own, template string
		want                    []string
	}{
		"copied to both":  {"deployments.apps", keep + ", " + proxy, keep + ", " + proxy, nil},
		"swapped":         {"deployments.apps", proxy, keep, []string{"Move it to spec.template.metadata.labels.$", "on this pod template.*Move it to metadata.annotations.$"}},
		"at work in none": {"replicasets.apps", keep, keep, []string{"Add {apiGroup: apps, resource: replicasets} to the chart value keep.kinds.$", "on this pod template"}},
		"also invalid":    {"daemonsets.apps", "annotations: {syncgov.io/keep: a}", "", []string{"does not start with /"}},
	} {
		document, err := yaml.YAMLToJSON([]byte("{kind: K, metadata: {" + test.own + "}, spec: {template: {metadata: {" + test.template + "}}}}"))
		require.NoError(t, err)
		problems := new(Coverage).Problems(MetadataOf(schema.ParseGroupResource(test.resource), new(object.Parse(rawjson.Parse(document)))))
		require.Len(t, problems, len(test.want), name)
		for i, want := range test.want {
			assert.Regexp(t, want, problems[i].String(), name)
		}
	}
}
