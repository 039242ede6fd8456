package argocd

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

func fromYAML(t *testing.T, text string) *object.Object {
	converted, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	parsed := object.Parse(rawjson.Parse(converted))
	return &parsed
}

func TestTheAdvisedEntryIsTheExamples(t *testing.T) {
	example, err := os.ReadFile("../../../" + KeepExample)
	require.NoError(t, err)
	assert.Equal(t, []string{KeepExpression}, appendTexts(nil, setting(fromYAML(t, string(example)), allKindsKey).Get(expressionsField)))
}

func TestPastingTheEntryLosesNothing(t *testing.T) {
	_, entry, _ := strings.Cut(KeepRemedy(fromYAML(t, `data: {`+allKindsKey+`: "{jqPathExpressions: [.a], managedFieldsManagers: [b]}"}`)), SettingsName+": ")
	pasted := setting(fromYAML(t, "data:\n  "+entry), allKindsKey)
	assert.Equal(t, []string{".a", KeepExpression}, appendTexts(nil, pasted.Get(expressionsField)))
	assert.JSONEq(t, `["b"]`, pasted.Get(managersField).Raw)
}

func TestTheEntryServesOnlyAKeepThatArgoCDRenders(t *testing.T) {
	const owner = `managedFields: [{manager: MANAGER, fieldsV1: {"f:metadata": {"f:annotations": {"f:syncgov.io/keep": {}}}}}]`
	settings := fromYAML(t, `data: {`+allKindsKey+`: "jqPathExpressions: [syncgov.io/keep]"}`)
	for manager, served := range map[string]bool{FieldManager: true, "kubectl-annotate": false} {
		difference := KeptDifference(fromYAML(t, "metadata: {"+strings.Replace(owner, "MANAGER", manager, 1)+"}"), []rawjson.Pointer{{"data"}})
		assert.Equal(t, served, difference.IgnoredBy(settings, new(object.Object)), manager)
		assert.Equal(t, served, strings.Contains(difference.Remedy(), KeepExample), manager)
	}
}
