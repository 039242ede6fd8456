package check

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/policy"
)

func findings(t *testing.T, content string) (lines []string) {
	result, err := Paths([]string{Stdin}, strings.NewReader(content), policy.Coverage{})
	require.NoError(t, err)
	for _, finding := range result.Findings {
		lines = append(lines, strings.TrimPrefix(finding.String(), "<stdin>:"))
	}
	return lines
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	content, err := os.ReadFile("testdata/apps.yaml")
	require.NoError(t, err)
	clean := string(content)
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+clean)))
	require.NoError(t, err)

	for name, saved := range map[string]string{
		"clean":          clean,
		"CRLF and BOM":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"joined by cat":  strings.Replace(clean, "kind: List", "\ufeffkind: List", 1),
		"by PowerShell":  string(wide),
		"trailing space": strings.ReplaceAll(clean, "\n", "  \n"),
	} {
		assert.Equal(t, []string{
			`9: Application/shop: syncgov.io/mode: an unquoted off is not a string, and Kubernetes refuses it; write syncgov.io/mode: "off"`,
			`11: Application/shop: syncgov.io/syncTimeout: an unquoted 600 is not a string, and Kubernetes refuses it; write syncgov.io/syncTimeout: "600"`,
			`15: Application/shop: spec.syncPolicy.syncTimeout is not a field of an Application; under metadata.annotations, write syncgov.io/syncTimeout: "10m"`,
			`23: Secret/db: syncgov.io/keep: "data/password" does not start with /; write a JSON Pointer such as /data/password.`,
			`33: ApplicationSet/fleet: syncgov.io/retrylimit: no such key; did you mean syncgov.io/retryLimit? If not, remove it.`,
		}, findings(t, saved), name)
	}
}

func TestJSON(t *testing.T) {
	const bad = "{\n\t\"kind\": \"Secret\",\n\t\"metadata\": {\"name\": \"\\u001b[2J\", \"annotations\": {\"syncgov.io\\/keep\": [\"/a\"]}}\n}\n"
	const want = "Secret/ [2J: syncgov.io/keep: the value must be one string, with commas between any items."
	assert.Equal(t, []string{"3: " + want}, findings(t, bad))
	assert.Equal(t, []string{"3: " + want}, findings(t, "["+bad+"]"))
	assert.Equal(t, []string{"3: " + want, "7: " + want}, findings(t, bad+bad), "as jq prints several")
}

func TestSlipsOfYAML(t *testing.T) {
	for metadata, want := range map[string][]string{
		"annotations:\n    syncgov.io/syncTimeout:600":    {"3: .*a space after the colon"},
		"annotations:\n    - syncgov.io/syncTimeout: 10m": {"3: .*no dash before the key"},
		"annotations:\n  syncgov.io/syncTimeout: 10m":     {"4: .*directly under metadata"},
		`labels: {syncgov.io/mode: "audit "}`:             {"3: .*without spaces"},
		"labels: {syncgov.io/mode: audit}\n  labels: {}":  {"4: .*labels is repeated.*join them"},
		"annotations: [not ours]":                         nil,

		"name: a\nkind: Secret\nmetadata:\n  labels: {syncgov.io/mode: soon}": {"5: .*is a --- missing", "6: .*is not a mode"},
	} {
		found := findings(t, "kind: Secret\nmetadata:\n  "+metadata)
		require.Len(t, found, len(want), metadata)
		for i := range want {
			assert.Regexp(t, "^"+want[i], found[i])
		}
	}
}

func TestASyntaxErrorHasItsLine(t *testing.T) {
	assert.Equal(t, []string{"3: not YAML or JSON: found character that cannot start any token"}, findings(t, "kind: Secret\nmetadata:\n\tname: tabbed\n"))
}

func TestFolders(t *testing.T) {
	dir := t.TempDir()
	_, err := Paths([]string{dir}, nil, policy.Coverage{})
	require.ErrorContains(t, err, "has no .yaml, .yml or .json file")

	for name, content := range map[string]string{
		"apps/a.YML": "kind: Secret", "README.md": "{", ".git/b.yaml": "{", "apps/._a.yaml": "\x00", ".shared/d.yaml": "kind: Secret",
		"chart/Chart.yaml": "name: a", "chart/templates/c.yaml": "{{- end }}: {",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	for link, target := range map[string]string{"apps/.#a.yaml": "an editor's lock", "apps/loop": "..", "linked": ".shared"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	result, err := Paths([]string{dir}, nil, policy.Coverage{})
	require.NoError(t, err)
	assert.Equal(t, Result{Files: 3, Objects: 2, Findings: []Finding{}}, result)

	_, err = Paths([]string{Stdin}, strings.NewReader(""), policy.Coverage{})
	require.ErrorContains(t, err, "standard input is empty")

	_, err = Paths([]string{Stdin}, strings.NewReader(strings.Repeat(" ", input.MaxBytes+1)), policy.Coverage{})
	require.ErrorContains(t, err, "over the limit of 32 MiB")

	result, err = Paths([]string{Stdin}, strings.NewReader(strings.Repeat("---\n]\n", maxFindings+1)), policy.Coverage{})
	require.ErrorContains(t, err, "the rest was not checked")
	assert.Len(t, result.Findings, maxFindings)
}

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{"&a {kind: List, items: [*a]}", "kind: A\nmetadata: &m {<<: *m, labels: {syncgov.io/mode: *m}}", "- - kind: A", "{} {}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, line := range findings(t, content+"\n") {
			assert.NotContains(t, line, "\x1b")
		}
	})
}
