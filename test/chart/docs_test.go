package chart

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

var update = flag.Bool("update", false, "rewrite the files that follow from values.yaml")

// valueRows documents each key that has a "# --" comment. Any other must be a mapping of such keys.
func valueRows(t *testing.T, prefix string, mapping *yaml.Node) (rows []string) {
	require.Equal(t, yaml.MappingNode, mapping.Kind, "%s has no comment", prefix)
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		start := strings.LastIndex(key.HeadComment, "# -- ")
		if start < 0 {
			rows = append(rows, valueRows(t, prefix+key.Value+".", value)...)
			continue
		}
		value.FootComment = ""
		fallback, err := yaml.Marshal(value)
		require.NoError(t, err)
		rows = append(rows, fmt.Sprintf("| `%s` | `%s` | %s |\n", prefix+key.Value, strings.TrimSpace(string(fallback)), key.HeadComment[start+len("# -- "):]))
	}
	return rows
}

func TestValuesTable(t *testing.T) {
	var values yaml.Node
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, cluster.Chart(), "values.yaml")), &values))
	const header = "| Value | Default | Meaning |\n|---|---|---|\n"
	page := filepath.Join(tools.Root(), "docs", "values.md")
	introduction, _, _ := strings.Cut(readFile(t, page), header)
	want := introduction + header + strings.Join(valueRows(t, "", values.Content[0]), "")
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(want), 0o600))
	}
	assert.Equal(t, want, readFile(t, page), "run make generate")
}

// exportedMetrics finds the names in the product's source.
func exportedMetrics(t *testing.T) (names []string) {
	declared := regexp.MustCompile(`(?:Name: +|NewDesc\()"(syncgov_\w+)"`)
	for _, dir := range []string{"certs", "governor", "internal", "webhook"} {
		require.NoError(t, filepath.WalkDir(filepath.Join(tools.Root(), dir), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") {
				for _, match := range declared.FindAllStringSubmatch(readFile(t, path), -1) {
					names = append(names, match[1])
				}
			}
			return err
		}))
	}
	return names
}

func TestEveryQueryNamesAMetricThatWeExport(t *testing.T) {
	exported := exportedMetrics(t)
	queries := slices.Concat(
		gjson.Get(readFile(t, cluster.Chart(), "files", "dashboard.json"), "panels.#.targets.#.expr|@flatten").Array(),
		gjson.Get(cluster.ToJSON(readFile(t, cluster.Chart(), "files", "alerts.yaml")), "groups.0.rules.#.expr").Array(),
	)
	require.Greater(t, len(queries), 10)
	for _, query := range queries {
		name := regexp.MustCompile(`syncgov_\w+`).FindString(query.Str)
		assert.Contains(t, exported, strings.TrimSuffix(name, "_bucket"), query.Str)
	}
}

func TestAlerts(t *testing.T) {
	output, err := run(t, tools.Promtool, "", "test", "rules", "testdata/alerts_test.yaml")
	require.NoError(t, err, output)
}

func TestTheOperatingPageNamesEveryMetricAndReason(t *testing.T) {
	page, names := readFile(t, tools.Root(), "docs", "operating.md")+readFile(t, tools.Root(), "docs", "sidecar.md"), exportedMetrics(t)
	for _, reason := range report.Reasons {
		names = append(names, string(reason))
	}
	for _, name := range names {
		assert.Contains(t, page, "`"+name+"`")
	}
}
