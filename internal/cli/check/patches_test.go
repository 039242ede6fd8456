package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/policy"
)

func TestAHelmReleaseWithAPatch(t *testing.T) {
	const release = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, labels: {syncgov.io/mode: "off"}}
spec:
  postRenderers:
    - kustomize:
        patches:
          - target: {kind: Secret, name: db}
            patch: |
              apiVersion: v1
              kind: Secret
              metadata:
                name: db
                annotations:
                  syncgov.io/kepe: /data/password
`
	found := findings(t, release)
	require.Len(t, found, 2)
	assert.Regexp(t, "^3: HelmRelease/db: syncgov.io/mode: it has no effect on this HelmRelease.*spec.commonMetadata.labels", found[0])
	assert.Regexp(t, "^15: HelmRelease/db: syncgov.io/kepe: no such key; did you mean syncgov.io/keep", found[1])

	mended := strings.NewReplacer("kepe", "keep", `, labels: {syncgov.io/mode: "off"}}`, "}", "spec:\n", "spec:\n  commonMetadata: {labels: {syncgov.io/mode: audit}}\n").Replace(release)
	assert.Empty(t, findings(t, mended))
	assert.Regexp(t, "no effect in kube-system.*webhook.includeKubeSystem", findings(t, mended+"  targetNamespace: kube-system\n"))
}

func TestEachFormOfPatch(t *testing.T) {
	const (
		flux   = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec:\n  "
		plain  = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
		addKey = "[{op: add, path: /metadata/annotations/syncgov.io~1keep, value: /data/a}]"
	)
	patch := func(target, text string) string {
		return flux + "patches:\n  - target: {" + target + "}\n    patch: |-\n      " + strings.ReplaceAll(text, "\n", "\n      ")
	}
	for manifest, want := range map[string]string{
		patch("kind: Secret", addKey):                                "^$",
		patch("kind: Deployment", addKey):                            "^$",
		patch("kind: Secret|ConfigMap", addKey):                      "^$",
		patch("kind: Job", addKey):                                   "^7: .*no effect on this Job.*apiGroup: batch",
		patch("kind: Secret, namespace: kube-system", addKey):        "no effect in kube-system",
		patch("kind: Secret", strings.Replace(addKey, "~1", "/", 1)): "write /metadata/annotations/syncgov.io~1keep$",

		patch("name: db", "- op: add\n  path: /metadata/labels\n  value:\n    syncgov.io/mode: off"):                      "^10: .*an unquoted off",
		patch("name: db", "- {op: remove, path: /metadata/labels/syncgov.io~1mood}"):                                      "^$",
		patch("kind: Secret", "kind: any\nmetadata: {annotations: {syncgov.io/keep: null}}"):                              "^$",
		patch("kind: Secret", "kind: any\nmetadata: {annotations: {syncgov.io/keep: '${FIELD}'}}"):                        "^$",
		patch("kind: Secret", "kind: any\nmetadata: {annotations: {syncgov.io/scaledBy: a}}"):                             "^8: .*no effect on this Secret",
		patch("kind: Secret", "metadata:\n  annotations: {syncgov.io/keep: /a\nb: [c"):                                    "the patch is not YAML",
		patch("kind: Deployment", `[{"op":"add","path":"/spec/template/metadata/labels/syncgov.io~1proxy","value":"x"}]`): "write enabled or disabled",

		flux + `patches: [{patch: "kind: Secret\nmetadata: {labels: {syncgov.io/mod: a}}"}]`:    "^4: .*did you mean syncgov.io/mode",
		flux + "commonMetadata: {annotations: {syncgov.io/mode: audit}}":                        "move it to metadata.labels",
		plain + "patchesStrategicMerge: [a.yaml, 'metadata: {labels: {syncgov.io/mode: no1}}']": "is not a mode",
		plain + "labels: [{pairs: {syncgov.io/storms: on1}}]":                                   "is not a storm setting",

		"apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: {sources: [{kustomize: {commonAnnotations: {syncgov.io/keep: a}}}]}": "does not start with /",
	} {
		assert.Regexp(t, want, strings.Join(findings(t, manifest), "\n"), manifest)
	}

	path := filepath.Join(t.TempDir(), "kustomization.yaml")
	require.NoError(t, os.WriteFile(path, []byte("commonLabels: {syncgov.io/mod: audit}"), 0o600))
	result, err := Paths([]string{path}, nil, policy.Coverage{})
	require.NoError(t, err)
	assert.Len(t, result.Findings, 1, "Kustomize needs no kind")
}

func TestAModeThatDoesNothingIsNamedUnlessItIsACopy(t *testing.T) {
	labelled := func(kind string) string {
		return "---\napiVersion: v1\nkind: " + kind + "\nmetadata: {labels: {syncgov.io/mode: audit}}\n"
	}
	assert.Regexp(t, "no effect on this Service", findings(t, labelled("Service")))
	assert.Empty(t, findings(t, labelled("Service")+labelled("Secret")))
}
