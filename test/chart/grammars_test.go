package chart

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

// chartOf writes a chart with the given files.
func chartOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "templates"), 0o700))
	files["Chart.yaml"] = "{apiVersion: v2, name: samples, version: 1.0.0}"
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

// refusedBySchema holds values in JSON to one definition of the schema, all in one run of Helm.
func refusedBySchema(t *testing.T, definition string, samples []string) (refused []bool) {
	definitions := gjson.Get(readFile(t, cluster.Chart(), "values.schema.json"), "definitions").Raw
	// Helm gives no path for a wrong key, but it does for an anyOf that fails.
	chart := chartOf(t, map[string]string{"values.schema.json": fmt.Sprintf(`{"$schema": "http://json-schema.org/draft-07/schema#",
		"properties": {"samples": {"items": {"anyOf": [{"$ref": "#/definitions/%s"}, false]}}}, "definitions": %s}`, definition, definitions)})
	output, _ := tryRenderChart(t, tools.Helm4, chart, `{"samples": [`+strings.Join(samples, ",")+"]}")
	for i := range samples {
		refused = append(refused, strings.Contains(output, fmt.Sprintf("'/samples/%d'", i)))
	}
	return refused
}

// A value that only the binary refuses would crash each new pod. One that only the schema refuses
// works as an annotation or in doctor --values, and then fails helm upgrade.
func TestTheSchemaAndTheBinaryAgreeOnGlobsAndSelectors(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(22, 1))}
	// _validate.tpl refuses these, as TestWhateverHelmAcceptsStarts shows.
	backwardsRange := regexp.MustCompile(`z-a|9-0`)
	// An escape, a no-break space, a bracket that is no plain class, or more text than one glob may have.
	const rareGlob = `\\|\x{a0}|(^|\])[^[]*\]|\[[^]]*([^]\w!-]|-\])|.{254}`
	const commaOutsideBraces = `(^|\})[^{]*,`
	for _, grammar := range []struct {
		definition, values string
		generate           func() string
		// rare matches the forms that the binary's library takes, and the schema leaves out to stay a pattern.
		rare string
	}{
		{"glob", `{"sync":{"rules":[{"match":{"names":[%s]}}]}}`, g.glob, rareGlob + "|" + commaOutsideBraces},
		{"hookGlobs", `{"sync":{"defaults":{"protectHooks":%s}}}`, g.glob, rareGlob},
		{"selector", `{"selector":%s}`, g.selector, ""},
		{"selectorText", `{"argocd":{"controllerSelector":%s}}`, g.selectorText, `\(\)`},
	} {
		t.Run(grammar.definition, func(t *testing.T) {
			samples := make([]string, 1000)
			for i := range samples {
				samples[i] = grammar.generate()
			}
			rare, agreed := regexp.MustCompile(grammar.rare), map[bool]int{}
			for i, bySchema := range refusedBySchema(t, grammar.definition, samples) {
				_, err := config.Parse(fmt.Appendf(nil, grammar.values, samples[i]))
				switch text := gjson.Parse(samples[i]).String(); {
				case bySchema == (err != nil):
					agreed[bySchema]++
				case bySchema:
					assert.NotEmpty(t, rare.FindString(text), "only the schema refuses %s", samples[i])
				default:
					assert.Regexp(t, backwardsRange, text, "only the binary refuses %s", samples[i])
				}
			}
			assert.Greater(t, min(agreed[true], agreed[false]), len(samples)/20, "too few are valid, or too few are not: %v", agreed)
		})
	}
}
