package wrapper

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubeyaml "sigs.k8s.io/yaml"
)

func TestSettingsLeaveEachDocumentOfAValuesFile(t *testing.T) {
	for file, want := range map[string]string{
		"# Ours.\n---\na: 1\nsyncgovHelm: {rotate: x}\n":      "# Ours.\n---\n{\"a\":1}\n",
		"a: 1\nsyncgovHelm: {rotate: x}\n--- # More.\nb: 2\n": "{\"a\":1}\n---\n# More.\nb: 2\n",
		"a: |\n  ---\nsyncgovHelm: {rotate: x}\n":             "{\"a\":\"---\\n\"}\n",
	} {
		rest, had := withoutSettings([]byte(file))
		assert.True(t, had, file)
		assert.Equal(t, want, string(rest))
	}
}

func TestOtherValuesStayWhatHelmWouldRead(t *testing.T) {
	const others = `a: ["<é😀\x7f\N\L\uffff>", 1000000, 1.0, 0755, yes, 2024-01-01, null]` + "\n"
	rest, had := withoutSettings([]byte(others + "syncgovHelm: {rotate: x}\n"))
	require.True(t, had)
	want, err := kubeyaml.YAMLToJSON([]byte(others))
	require.NoError(t, err)
	got, err := kubeyaml.YAMLToJSON(rest)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))
}

func TestSettingsAreFoundInEachFormOfSetJSON(t *testing.T) {
	for list, want := range map[string][]string{
		`syncgovHelm.rotate="x",a={"b":1,"c":2}`:    {"template", "--set-json", `a={"b":1,"c":2}`},
		`syncgovHelm={"enabled":true,"rotate":"x"}`: {"template"},
		`{"a":1,"syncgovHelm":{"rotate":"x"}}`:      {"template", "--set-json", `{"a":1}`},
	} {
		c, err := readCall([]string{"template", "--set-json", list})
		require.NoError(t, err, list)
		assert.Equal(t, settings{enabled: true, rotate: "x"}, c.settings, list)
		assert.Equal(t, want, c.args)
	}
}
