package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/policy"
)

// compare renders a template twice, with another value in place of each RANDOM.
func compare(t *testing.T, template string) (Result, error) {
	first := filepath.Join(t.TempDir(), "a.yaml")
	require.NoError(t, os.WriteFile(first, []byte(strings.ReplaceAll(template, "RANDOM", "hunter1")), 0o600))
	return Compare(first, Stdin, strings.NewReader(strings.ReplaceAll(template, "RANDOM", "hunter2")), policy.Coverage{})
}

func TestCompare(t *testing.T) {
	const secret, deployment = "apiVersion: v1\nkind: Secret\n", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n" //nolint:gosec // Manifests.
	var manyKeys strings.Builder
	for i := range policy.MaxKeepPointers + 3 {
		fmt.Fprintf(&manyKeys, "k%d: RANDOM, ", i)
	}
	for template, want := range map[string][]string{
		secret + "metadata: {name: db}\ndata: {user: admin}":                                                nil,
		secret + "metadata: {name: db}\ndata:\n  user: admin\n  password: RANDOM":                           {`^<stdin>:6: Secret/db: the renders differ in /data/password. Annotate it with syncgov.io/keep: /data/password$`},
		secret + "stringData: {a: RANDOM}\nmetadata: {annotations: {ca/x~: RANDOM}}":                        {`keep: /data/a,/metadata/annotations/ca~1x~0$`},
		secret + "data: {a: RANDOM}\nmetadata: {annotations: {syncgov.io/keep: /data}}":                     nil,
		secret + "data: {a: RANDOM}\nmetadata: {annotations: {syncgov.io/keep: /type}}":                     {`differ in /data/a\. .*keep: /type,/data/a$`},
		secret + "data: {a: RANDOM}\nmetadata: {annotations: {helm.sh/hook: test}}":                         {`A hook is created anew`},
		secret + "data: {a: RANDOM}\nmetadata: {annotations: {helm.sh/hook: test, syncgov.io/keep: /data}}": {`A hook is created anew`},
		secret + "data: {a: RANDOM}\nmetadata: {namespace: kube-system}":                                    {`includeKubeSystem to true. Annotate`},
		secret + "data: {a: RANDOM}\nmetadata: {namespace: kube-node-lease}":                                {`sees no writes in kube-node-lease`},
		secret + "data: {" + manyKeys.String() + "}":                                                        {`k31 and 3 more\. That is more than`},
		deployment + "spec: {env: [{name: A, value: a}, {name: B, value: RANDOM}]}":                         {`keep: /spec/env/1/value$`},
		deployment + "spec: {'a b': RANDOM}\nstatus: {c: RANDOM}":                                           {`/spec/a b, /status/c\. syncgov.io/keep cannot name that`},
		deployment + "spec: {template: {metadata: {annotations: {checksum/s: RANDOM}}}}":                    {`checksum~1s\. Each deploy restarts the pods`},
		"apiVersion: gateway.io/v1\nkind: Gateway\nspec: {token: RANDOM}":                                   {`Add {apiGroup: gateway.io, resource: gateways} to the chart value keep.kinds, and annotate`},
		secret + "data: {a: RANDOM}\n---\n" + secret + "data: {b: RANDOM}":                                  {`:3: .*keep: /data/a$`, `:7: .*keep: /data/b$`},
	} {
		result, err := compare(t, template)
		require.NoError(t, err)
		require.Len(t, result.Findings, len(want), template)
		for i := range want {
			assert.Regexp(t, want[i], result.Findings[i].String())
		}
		assert.NotContains(t, fmt.Sprintf("%#v", result), "hunter")
	}
}

func TestCompareIgnoresOrderAndSpelling(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"a.yaml": "\ufeffkind: A\r\nspec: &s {size: '1', env: [{name: x, value: a}, {name: y}]}\r\n---\r\nkind: B\r\nspec: {<<: {a: 1, b: 1}, b: 2}",
		"b.json": `{"kind": "List", "items": [{"kind": "B", "spec": {"b": 2, "a": 1}}, {"spec": {"env": [{"name": "y"}, {"value": "a", "name": "x"}], "size": "1"}, "kind": "A"}]}`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	result, err := Compare(filepath.Join(dir, "a.yaml"), filepath.Join(dir, "b.json"), nil, policy.Coverage{})
	require.NoError(t, err)
	assert.Equal(t, Result{Files: 2, Objects: 2, Findings: []Finding{}}, result)
}

func TestAGeneratedName(t *testing.T) {
	result, err := compare(t, "kind: Job\nmetadata: {name: migrate-RANDOM}")
	require.NoError(t, err)
	require.Len(t, result.Findings, 2)
	assert.Contains(t, result.Findings[1].String(), "Job/migrate-hunter2: it is in this render only")
}

func TestRendersThatCannotBeCompared(t *testing.T) {
	for template, want := range map[string]string{ //nolint:gosec // Manifests.
		"# Source: nothing\n":              "holds no Kubernetes object",
		"kind: Secret\ndata: {a: *RANDOM}": "not YAML or JSON",
		"kind: A\nspec: &s {again: *s}":    "alias that repeats itself",
	} {
		_, err := compare(t, template)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter")
	}
	_, err := Compare(Stdin, Stdin, nil, policy.Coverage{})
	require.ErrorContains(t, err, "only one of the two")
}
