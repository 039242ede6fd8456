package input

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/rawjson"
)

// read gives LINE:JSON for each item, and each error.
func read(t *testing.T, text string) (found []string) {
	file, err := Read("f", strings.NewReader(text))
	require.NoError(t, err)
	for document := range file.Documents() {
		for item, fault := range document.Items() {
			if fault != nil {
				found = append(found, fault.Error())
			} else if value, err := item.JSON(); err != nil {
				found = append(found, err.Error())
			} else {
				found = append(found, fmt.Sprintf("%d:%s", item.Line, value.Raw))
			}
		}
	}
	return found
}

func TestItemsAndErrorsHaveTheirLineInTheFile(t *testing.T) {
	const a, b = `{"kind":"A"}`, `{"kind":"B"}`
	for text, want := range map[string][]string{
		"kind: A\n---\n# c\n---\n\nkind: B":              {"1:" + a, "6:" + b},
		"kind: A\r---\rkind: B\r":                        {"1:" + a, "3:" + b},
		"\ufeffkind: A\r\n\ufeff---\r\nkind: B":          {"1:" + a, "3:" + b},
		"%YAML 1.1\n--- # c\nkind: A\n...\n--- " + b:     {"3:" + a, "5:" + b},
		"\n" + a + b + "\n\n[\n" + a + "]":               {"2:" + a, "2:" + b, "5:" + a},
		"kind: List\nitems:\n- kind: A\n- [{kind: B}]\n": {"3:" + a, "4:" + b},
		"a: |\n  ---\n---x: 1":                           {`1:{"---x":1,"a":"---\n"}`},

		"kind: A\n---\na:\n\tb: c\n---\nkind: B":                   {"1:" + a, "f:4: not YAML or JSON: found character that cannot start any token", "6:" + b},
		"---\n\na: b\nc: caf\xe9 d\n":                              {"f:4: not YAML or JSON: invalid trailing UTF-8 octet"},
		"---\n{kind: A}\n{kind: B}\n":                              {"f:2: not YAML or JSON: did not find expected <document start>"},
		strings.Repeat("[", 9) + a + strings.Repeat("]", 9) + "\n": {"f:1: Lists nest deeper than the limit of 8 levels"},
	} {
		assert.Equal(t, want, read(t, text), text)
	}
}

// The entries are those that could mislead a cut by indentation.
func TestALongListIsReadAsItIsWhenParsedWhole(t *testing.T) {
	entries := []string{
		"- kind: A\n  data:\n    a: |+\n      - not an entry\n\n      # no comment\n\n",
		"# a comment\n\n-\n  kind: B\n  metadata: {name: b}\n  items:\n  - 1\n",
		"- {kind: C,\n  on: off}\n",
		"- kind: D\n  text: " + strings.Repeat("long ", 1000) + "\n",
		"- kind: E\n  alias: *first\n",
		"- kind: F\n  text: \"a\n- b\"\n",
	}
	for seed := range uint64(9) {
		random := rand.New(rand.NewPCG(seed, 0))
		indent, usable := strings.Repeat(" ", 2*random.IntN(2)), entries[:4+seed%3]
		text, lines := "---\napiVersion: v1\nitems: # all\n"+indent+"- &first {kind: A}\n", []int{4}
		for len(text) < 3*batchBytes {
			entry := usable[random.IntN(len(usable))]
			if lines = append(lines, strings.Count(text, "\n")+1); entry[0] == '#' {
				lines[len(lines)-1] += 3
			}
			for line := range strings.Lines(entry) {
				text += indent + line
			}
		}
		text += "kind: List\n"

		whole, err := kubeyaml.YAMLToJSON([]byte(text))
		require.NoError(t, err)
		var want []string
		for i, item := range rawjson.Parse(whole).Get("items").Array() {
			want = append(want, fmt.Sprintf("%d:%s", lines[i], item.Raw))
		}
		require.Equal(t, want, read(t, text), "seed %d", seed)
		assert.Greater(t, len(piece{text: text[4:]}.listBatches()), 2)
		assert.Len(t, read(t, strings.Replace(text, "kind: List", "other: data", 1)), 1, "only a List has items")
	}
}

func TestWhatIsTooLargeToParse(t *testing.T) {
	numbers := strings.Repeat("100000,", maxValues+1) + "0"
	assert.Equal(t, []string{"f:2: one object is over the limit of 100,000 values or 8 MiB; split it"}, read(t, "\n"+`{"kind":"A","a":[`+numbers+"]}"))
	assert.Contains(t, read(t, "kind: A\na: ["+numbers+"]")[0], "f:1: one object is over the limit")
	assert.Contains(t, read(t, `{"kind":"A","a":[`+numbers+"\n\n,x")[0], "not YAML or JSON")
	assert.Equal(t, []string{"1:"}, read(t, "a: ["+numbers+"]"), "what has no kind is no object, and is not parsed")

	dense := strings.Repeat("0,", maxValues) + "0"
	for _, text := range []string{
		`[{"kind":"A"},[` + dense + "]]",
		"kind: A\na: &a {b: c,\n  d: [" + dense + "]}",
		"kind: A\na:\n" + strings.Repeat("- b: c\n  d: e\n", maxValues/2),
		"kind: A\na: # c\n" + strings.Repeat("  -\n", maxValues),
		"kind: A\na: " + strings.Repeat("<", maxJSONBytes/5),
		"kind: A\na: &a " + strings.Repeat("b", 1<<20) + "\nc: [" + strings.Repeat("*a,", 9) + "]",
	} {
		assert.Contains(t, strings.Join(read(t, text), ""), "one object is over the limit", text[:30])
	}
	for _, text := range []string{
		`{"kind":"A","a":"\"` + dense + `"}`,
		"kind: A\na: '[" + dense + "]'",
		"kind: A\na:\n- b: |\n" + strings.Repeat("    - [c, d]\n", maxValues),
		"kind: A\na:\n- |\n" + strings.Repeat("  c: d\n", maxValues),
	} {
		assert.True(t, strings.HasPrefix(read(t, text)[0], "1:{"), "a text is one value: "+text[:30])
	}
}

func FuzzItems(f *testing.F) {
	for _, seed := range []string{"&a {kind: List, items: [*a]}", "--- [\n---\n", `{"kind":"List","items":[[{"kind":1}]]} 1`, "kind: List\nitems: [1]\n<<: {items: []}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read("f", strings.NewReader(text))
		require.NoError(t, err)
		for document := range file.Documents() {
			for item, fault := range document.Items() {
				if fault == nil {
					_, _ = item.JSON()
					item.Node()
					assert.Positive(t, item.Line)
				}
			}
		}
	})
}
