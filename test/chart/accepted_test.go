package chart

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

var valuesPerCause = flag.Int("values-per-cause", 2, "how many refused values to show Helm, for each field and cause")

// generator writes values as JSON, most of them near the edge of what is valid.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) text(most int, parts ...string) string {
	var text strings.Builder
	for range 1 + g.IntN(most) {
		text.WriteString(g.pick(parts...))
	}
	return text.String()
}

func (g generator) duration() string {
	number := func() string {
		return g.pick("0", "1", "2", "5", "11", "50", "999", ".5", "0.0001", "0.00000001", "3651", "90000", "999999999", strings.Repeat("0", 70)+"1")
	}
	term := func() string { return number() + g.pick("", " ") + g.pick("ms", "s", "Sec", "m", "MIN", "h", "d") }
	return g.pick(strconv.Quote(term()), strconv.Quote(term()+term()), strconv.Quote(number()), g.pick("0", "0.05", "2", "5.9", "315360001", "false", `"off"`, `""`))
}

func (g generator) glob() string {
	return strconv.Quote(g.text(3, "team-", "*", "?", "[a-c]", "[z-a]", "[!x]", "[!9-0]", "[", "]", "{a,b}", "{", ",", " ", `\`, "\u00a0", strings.Repeat("a,", 64), strings.Repeat("a", 250)))
}

func (g generator) label() string {
	return g.text(2, "app", "a.b/", "in", "A", "-", "_", "/", " ", "", strings.Repeat("a", 63), strings.Repeat("a.", 130)+"a/b")
}

func (g generator) selector() string {
	return g.pick(fmt.Sprintf(`{"matchLabels":{%q:%q}}`, g.label(), g.pick("x", g.label())),
		fmt.Sprintf(`{"matchExpressions":[{"key":%q,"operator":%q%s}]}`, g.pick("app", g.label()), g.pick("In", "NotIn", "Exists", "DoesNotExist"),
			g.pick("", `,"values":[]`, fmt.Sprintf(`,"values":[%q]`, g.label()))))
}

func (g generator) selectorText() string {
	return strconv.Quote(g.pick("", "!", "", "") + g.pick("app", g.label()) + g.pick("", "=", "==", "!=", " in ", " notin ", "<", ",") + g.pick("x", "(a, b)", "()", g.label()) + g.pick("", "", ",", ",b"))
}

func (g generator) kinds() string {
	return fmt.Sprintf(`[{"apiGroup":%q,"resource":%q}]`, g.text(2, "", "example.com", ".", "-"), g.text(2, "things", "-", "events", "", strings.Repeat("a", 60)))
}

// fields maps each value with a grammar of its own, as a template with one %s, to its generator.
func (g generator) fields() map[string]func() string {
	fields := map[string]func() string{
		`{"selector":%s}`:                                                 g.selector,
		`{"argocd":{"controllerSelector":%s}}`:                            g.selectorText,
		`{"sync":{"defaults":{"protectHooks":%s}}}`:                       g.glob,
		`{"sync":{"rules":[{"protectHooks":[%s]}]}}`:                      g.glob,
		`{"sync":{"rules":[{"match":{"selector":%s}}]}}`:                  g.selector,
		`{"sync":{"rules":[{"match":{"projects":[%s]}}]}}`:                g.glob,
		`{"sync":{"rules":[{"maxSyncTimeout":%s}]}}`:                      g.duration,
		`{"sync":{"rules":[{"match":{"destinations":[{"server":%s}]}}]}}`: g.glob,
	}
	fields[`{"proxy":{"imagePullSecrets":[{"name":%s}]}}`] = func() string { return strconv.Quote(g.label()) }
	fields[`{"proxy":{"resources":{"limits":{"memory":%s}}}}`] = func() string {
		return g.pick("-1", "0.5", strconv.Quote(g.text(3, "1", ".", "-", "Mi", "mi", "MB", " ", "")))
	}
	for _, feature := range []string{"keep", "replicas", "storms"} {
		fields[`{"`+feature+`":{"kinds":%s}}`] = g.kinds
	}
	for _, key := range []string{"syncTimeout", "retryBackoff", "supersedeAfter"} {
		fields[`{"sync":{"defaults":{"`+key+`":%s}}}`] = g.duration
	}
	for _, path := range []string{
		"api.timeout", "argocd.relistInterval", "certs.caLifetime", "certs.leafLifetime", "leaderElection.leaseDuration",
		"storms.window", "sync.restartCooldown", "sync.terminationGrace", "webhook.selfCheckInterval", "webhook.shutdownDelay",
	} {
		section, key, _ := strings.Cut(path, ".")
		fields[`{"`+section+`":{"`+key+`":%s}}`] = g.duration
	}
	return fields
}

// configOnly is the chart without the templates that take long to render and read no further value.
func configOnly(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "syncgov")
	require.NoError(t, os.CopyFS(dir, os.DirFS(cluster.Chart())))
	templates, err := filepath.Glob(filepath.Join(dir, "templates", "*.yaml"))
	require.NoError(t, err)
	for _, template := range templates {
		if filepath.Base(template) != "configmap.yaml" {
			require.NoError(t, os.Remove(template))
		}
	}
	return dir
}

// A value that only the binary refuses would pass helm upgrade, and then crash each new pod.
func TestWhateverHelmAcceptsStarts(t *testing.T) {
	g, chart := generator{rand.New(rand.NewPCG(14, 1))}, configOnly(t)
	fields := g.fields()
	tried := 0
	for _, template := range slices.Sorted(maps.Keys(fields)) {
		// Asking Helm is slow, so it sees only what the binary refuses: a few values for each cause.
		perCause := map[string]int{}
		for range 300 {
			values := fmt.Sprintf(template, fields[template]())
			require.True(t, json.Valid([]byte(values)), values)
			_, refusal := config.Parse([]byte(values))
			if refusal == nil {
				continue
			}
			cause := quoted.ReplaceAllString(refusal.Error(), "")
			if perCause[cause]++; perCause[cause] > *valuesPerCause {
				continue
			}
			tried++
			if rendered, err := run(t, tools.Helm4, values, "template", "syncgov", chart, "--kube-version=1.30.0", "--values=-"); err == nil {
				_, err = config.Parse([]byte(gjson.Get(cluster.ToJSON(rendered), `data.config\.yaml`).Str))
				assert.NoError(t, err, "Helm accepts %s", values)
			}
		}
	}
	assert.Greater(t, tried, 2*len(fields))
}

var quoted = regexp.MustCompile(`"[^"]*"(\.\.\.)?|'[^']*'|\d+|\[[^]]*\]`)

func TestValuesAtTheEdgeAreAccepted(t *testing.T) {
	cfg := configOf(t, `
api: {timeout: 100ms}
certs: {caLifetime: 3650d, leafLifetime: 6}
leaderElection: {leaseDuration: 0.05m}
argocd: {controllerSelector: "app.kubernetes.io/name in (a, b), !canary,tier!=x", relistInterval: off}
sync:
  defaults: {protectHooks: "db-*, {a,b}-migrate"}
  rules:
    - mode: off
      protectHooks: ["[a-c]*"]
      match:
        names: [shop-*]
        destinations: [{server: "https://[::1]:6443"}, {name: prod eu}]
        selector: {matchExpressions: [{key: tier, operator: Exists}]}
`)
	assert.True(t, cfg.Sync.Rules.Defaults.ProtectHooks.Match("b-migrate"))
	assert.True(t, cfg.Sync.Rules.List[0].Destinations[0].Server.Match("https://[::1]:6443"))
}
