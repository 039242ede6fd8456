package wrapper

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/cli/generated"
)

func TestAValueThatKustomizeOverwritesIsNotMarked(t *testing.T) {
	const target = "{kind: Secret, name: db}"
	render := func(password string) string {
		return "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: " + password + "}\n"
	}
	for overlay, overwrites := range map[string]bool{
		"patches: [{path: patch.yaml}]":                                                                 true,
		"{resources: [base], patches: [{target: {name: prod-db}, path: patch.yaml}]}":                   true,
		"patchesStrategicMerge: [patch.yaml]":                                                           true,
		"patches: [{target: {name: d.*}, patch: '- {op: replace, path: /data/password, value: eA==}'}]": true,
		"secretGenerator: [{name: db, behavior: merge, literals: [password=x]}]":                        true,
		"secretGenerator: [{name: db, behavior: merge, files: [password=patch.yaml]}]":                  true,
		"secretGenerator: [{name: db, behavior: replace}]":                                              true,
		"replacements: [{targets: [{select: " + target + ", fieldPaths: ['data.[password]']}]}]":        true,

		"secretGenerator: [{name: db, behavior: merge, literals: [user=x]}]":                   false,
		"patches: [{target: {name: db-2}, path: patch.yaml}]":                                  false,
		"patches: [{target: " + target + ", patch: '- {op: test, path: /data/password}'}]":     false,
		"patches: [{patch: '{kind: Secret, metadata: {name: db, labels: {password: none}}}'}]": false,
	} {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, fstest.MapFS{
			"app/kustomization.yaml":          {Data: []byte("resources: [../overlay, ., https://example.com/base]")},
			"overlay/kustomization.yaml":      {Data: []byte(overlay)},
			"overlay/base/kustomization.yaml": {Data: []byte("namePrefix: prod-")},
			"overlay/patch.yaml":              {Data: []byte("kind: Service\n---\n" + render("chosen"))},
		}))
		t.Setenv("ARGOCD_APP_SOURCE_PATH", filepath.Join(dir, "app"))
		c := call{args: []string{"template", "-f", "db-kustomize-values.yaml"}}
		result, err := generated.Mark(generated.Input{Renders: []string{render("Zx81kfp2Lm"), render("Qm30ddleTy")}, Patches: c.patches()})
		require.NoError(t, err)
		assert.Equal(t, overwrites, len(result.Warnings) == 1, overlay)
	}
}
