package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/policy"
)

func TestKindsAndTemplates(t *testing.T) {
	const timeout, keep = "{annotations: {syncgov.io/syncTimeout: 10m}}", "{annotations: {syncgov.io/keep: /spec/a}}"
	const set, deployment = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\n", "apiVersion: apps/v1\nkind: Deployment\n"
	for manifest, want := range map[string]string{
		"apiVersion: v1\nkind: Namespace\nmetadata: " + timeout:                    "^3: .*no effect on this Namespace",
		"apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: " + timeout: "match.projects",
		set + "metadata: " + timeout:                                               "Move it to spec.template.metadata.annotations",
		set + "spec: {template: {metadata: " + timeout + "}}":                      "^$",
		"apiVersion: batch/v1\nkind: Job\nmetadata: " + keep:                       "{apiGroup: batch, resource: jobs} to the chart value keep.kinds",
		"apiVersion: k8s.io/v1\nkind: Ingress\nmetadata: " + keep:                  "resource: ingresses",
		"apiVersion: k8s.io/v1\nkind: NetworkPolicy\nmetadata: " + keep:            "resource: networkpolicies",
		deployment + "metadata: " + keep:                                           "^$",

		deployment + "spec:\n  template:\n    metadata: {annotations: {syncgov.io/callTimeout: soon}}":                              `^5: .*callTimeout: "soon"`,
		deployment + "spec: {template: {metadata: {annotations: {syncgov.io/watchSelectors: {secrets: a=b}}}}}":                     `write \| after the colon`,
		deployment + "spec: {template: {metadata: {annotations: {syncgov.io/watchSelectors: 'secrets: a=b'}}}}":                     "^$",
		"apiVersion: batch/v1\nkind: CronJob\nspec: {jobTemplate: {spec: {template: {metadata: {labels: {syncgov.io/proxy: x}}}}}}": "write enabled or disabled",
	} {
		assert.Regexp(t, want, strings.Join(findings(t, manifest), "\n"), manifest)
	}

	listed := policy.ExtraKinds{Keep: []schema.GroupResource{{Resource: "endpoints"}}}
	result, err := Paths([]string{Stdin}, strings.NewReader("apiVersion: v1\nkind: Endpoints\nmetadata: "+keep), policy.Coverage{ExtraKinds: listed})
	require.NoError(t, err)
	assert.Empty(t, result.Findings)
}

func TestWhatCannotBeReadHidesNothingElse(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	require.NoError(t, os.WriteFile(at("z.yaml"), []byte("kind: Secret\nmetadata: {labels: {syncgov.io/mode: soon}}"), 0o600))
	for link, target := range map[string]string{"dead.yaml": "gone.yaml", "loop.yaml": "loop.yaml", "null.yaml": os.DevNull} {
		require.NoError(t, os.Symlink(target, at(link)))
	}
	result, err := Paths([]string{dir}, nil, policy.Coverage{})
	require.NoError(t, err)
	assert.Len(t, result.Findings, 1)
	assert.Equal(t, []Skipped{
		{at("dead.yaml"), "the link leads to no file"}, {at("loop.yaml"), "the link leads to no file"}, {at("null.yaml"), "it is not a regular file"},
	}, result.Skipped)

	result, err = Paths([]string{at("dead.yaml"), at("z.yaml")}, nil, policy.Coverage{})
	require.ErrorIs(t, err, os.ErrNotExist, "a file that the user names must exist")
	assert.Len(t, result.Findings, 1)
}
