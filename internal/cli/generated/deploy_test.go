package generated

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/keep"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

// site plays the API server, with the webhook's rule in front of it. Its objects are JSON, by name.
type site struct {
	*chart
	live map[string]string
	// results are those of the last deploy, by name.
	results map[string]rules.Result
}

func newSite(t *testing.T) *site {
	s := &site{chart: newChart(t), live: map[string]string{}, results: map[string]rules.Result{}}
	s.now = time.Now()
	return s
}

// file is a ConfigMap of one key.
func file(name, text string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  v: |{{ nindent 4 (%s) }}\n", name, text)
}

func (s *site) deploy(text string) { s.apply(s.mark(text).Manifests) }

// apply shows each update twice, as the API server may. The second look must change nothing.
func (s *site) apply(manifests string) {
	for manifest := range strings.SplitSeq(strings.TrimPrefix(manifests, "---\n"), "\n---\n") {
		written, err := yaml.YAMLToJSON([]byte(manifest + "\n"))
		require.NoError(s.t, err)
		name := rawjson.Parse(written).Get("metadata.name").Str
		review := func(after string) (string, rules.Result) {
			req := ruletest.Create(s.t, after)
			if s.live[name] != "" {
				req = ruletest.Update(s.t, s.live[name], after)
			}
			result := keep.Restore(req)
			return ruletest.Patched(s.t, req, &result).Document.Raw, result
		}
		stored, result := review(string(written))
		if s.results[name] = result; s.live[name] == "" {
			s.live[name] = stored
		} else if result.Denial == nil {
			again, second := review(stored)
			require.Nil(s.t, second.Denial)
			require.JSONEq(s.t, stored, again)
			s.live[name] = stored
		}
	}
}

func (s *site) text(name string) string { return rawjson.ParseString(s.live[name]).Get("data.v").Str }

func TestAFileChangesAroundItsLiveValues(t *testing.T) {
	// In each text, <A> and <B> are two passwords.
	for name, test := range map[string]struct{ before, after string }{
		"both sides of a URL":    {"db://a:<A>@db/x", "pg://other:<A>@replica:5432/y"},
		"lines above":            {"a=<A>\nb=<B>", "x=1\ny=2\na=<A>\nb=<B>"},
		"swapped lines":          {"a=<A>\nb=<B>", "b=<B>\na=<A>"},
		"one line":               {`{"a":"<A>","n":1,"b":"<B>"}`, `{"a":"<A>","n":1000,"b":"<B>","c":2}`},
		"a user set the first":   {"first=<A>\nsecond=<B>", "first=chosen\nsecond=<B>"},
		"a user above is gone":   {"- name: a\n  password: <A>\n- name: b\n  password: <B>", "- name: b\n  password: <B>"},
		"a shorter list":         {"<A>,<B>", "<A>"},
		"a second copy":          {"a=<A>", "a=<A>\nurl=db://a:<A>@db"},
		"a password gets a file": {"<A>", "password = <A>"},
	} {
		s := newSite(t)
		chart := func(text string) string {
			format := strings.NewReplacer("<A>", "%[1]s", "<B>", "%[2]s").Replace(text)
			return file("f", fmt.Sprintf("printf %q (randAlphaNum 16) (randAlphaNum 16)", format)) + "  mark: fixed\n"
		}
		s.deploy(chart(test.before))
		fill, rest := []string{}, s.text("f")
		for _, placeholder := range []string{"<A>", "<B>"} {
			if at := strings.Index(strings.ReplaceAll(test.before, "<A>", "<A>"+strings.Repeat(" ", 13)), placeholder); at >= 0 {
				fill = append(fill, placeholder, rest[at:at+16])
			}
		}
		s.deploy(chart(test.after))
		assert.Equal(t, strings.NewReplacer(fill...).Replace(test.after)+"\n", s.text("f"), name)
	}
}

func TestAListOfPasswordsGrows(t *testing.T) {
	s := newSite(t)
	list := func(count int) string {
		return file("f", fmt.Sprintf("printf %q", strings.Repeat(",%s", count)[1:])+strings.Repeat(" (randAlphaNum 10)", count))
	}
	s.deploy(list(1))
	for count := 2; count <= 4; count++ {
		before := strings.TrimSpace(s.text("f"))
		s.deploy(list(count))
		assert.Regexp(t, "^"+before+`,\w{10}\n$`, s.text("f"))
	}
}

func TestAFileThatNoMarkDescribesKeepsItsPassword(t *testing.T) {
	const chart = `printf "host = %s\npassword = %s" .host (randAlphaNum 16)`
	s := newSite(t)
	s.values["host"] = "first"
	s.apply(s.render(file("f", chart)))
	_, password, _ := strings.Cut(s.text("f"), "password = ")

	s.values["host"] = "second"
	s.deploy(file("f", chart))
	assert.Equal(t, "host = second\npassword = "+password, s.text("f"), "the first marks come with a change")

	s.live["f"] = strings.Replace(s.live["f"], "host = second", "debug = on\\nhost = by hand", 1)
	s.deploy(file("f", chart))
	assert.Equal(t, "host = second\npassword = "+password, s.text("f"), "someone edited the live one")
}

func TestASharedValueThatCannotBeFoundIsRefused(t *testing.T) {
	s := newSite(t)
	s.apply(s.render(`---{{ $p := randAlphaNum 16 }}` + file("a", "$p")[3:] + file("b", `"nothing yet"`)))
	s.deploy(`---{{ $p := randAlphaNum 16 }}` + file("a", "$p")[3:] + file("b", `printf "password = %s" $p`))
	require.NotNil(t, s.results["b"].Denial)
	assert.Contains(t, s.results["b"].Denial.Message, "syncgovHelm.rotate")
}

func TestANewCopyOfAPasswordThatMayNeedEscapingRenewsBoth(t *testing.T) {
	s, chart := newSite(t), `---{{ $p := randAscii 30 }}`+"\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: f}\ndata:\n  v: {{ quote $p }}\n"
	s.deploy(chart)
	s.deploy(chart + `  json: {{ printf "{\"p\":%s}" (toJson $p) | quote }}`)
	assert.Equal(t, s.text("f"), rawjson.ParseString(rawjson.ParseString(s.live["f"]).Get("data.json").Str).Get("p").Str)
}

const certificates = `---{{ $ca := genCA "ca" }}{{ $c := issue $ca .host }}`

func TestACertificateIsRenewedOnItsDateWithItsCA(t *testing.T) {
	s, chart := newSite(t), certificates+file("leaf", "$c.Cert")[3:]+file("ca", "$ca.Cert")+file("password", "randAlphaNum 16")
	texts := func() []string { return []string{s.text("leaf"), s.text("ca"), s.text("password")} }
	s.values["host"] = "web"
	s.deploy(chart)
	first := texts()
	s.deploy(chart)
	require.Equal(t, first, texts())

	s.now = s.now.AddDate(0, 0, 122)
	s.deploy(chart)
	assert.NotEqual(t, first[0], s.text("leaf"))
	assert.NotEqual(t, first[1], s.text("ca"))
	assert.Equal(t, first[2], s.text("password"))
}

func TestTheFirstMarksNeverPartACertificateFromItsCA(t *testing.T) {
	for name, test := range map[string]struct {
		ca, leaf pkitest.Days
		host     string
		want     string
	}{
		"young":           {pkitest.Days{From: -200, To: 165}, pkitest.Days{From: -200, To: 165}, "web", "kept kept"},
		"old":             {pkitest.Days{From: -300, To: 3000}, pkitest.Days{From: -300, To: 65}, "web", "renewed renewed"},
		"only the leaf":   {pkitest.Days{From: -1, To: 364}, pkitest.Days{From: -300, To: 65}, "web", "refused kept"},
		"for other names": {pkitest.Fresh, pkitest.Fresh, "shop", "refused kept"},
	} {
		s := newSite(t)
		ca := pkitest.CA(t, "ca", test.ca)
		s.values = map[string]string{"ca": ca.Cert, "leaf": ca.Issue(t, test.leaf, "web").Cert, "host": test.host}
		s.apply(s.render(file("leaf", "print .leaf .ca") + file("ca", ".ca")))
		before := map[string]string{"leaf": s.text("leaf"), "ca": s.text("ca")}
		s.deploy(certificates + file("leaf", "print $c.Cert $ca.Cert")[3:] + file("ca", "$ca.Cert"))
		outcome := func(name string) string {
			if s.results[name].Denial != nil {
				return "refused"
			}
			return map[bool]string{true: "kept", false: "renewed"}[s.text(name) == before[name]]
		}
		assert.Equal(t, test.want, outcome("leaf")+" "+outcome("ca"), name)
	}
}

// Argo CD does so under RespectIgnoreDifferences=true.
func TestAWriteThatBringsTheLiveValueHidesNoChange(t *testing.T) {
	for _, chart := range []string{"---\n" + file("f", `printf "db://a:%s@%s" (randAlphaNum 16) .host`)[4:], certificates + file("f", "$c.Cert")[3:]} {
		s := newSite(t)
		s.values["host"] = "first"
		s.deploy(chart)
		s.values["host"] = "other"
		marked, _, _ := strings.Cut(s.mark(chart).Manifests, "\ndata:")
		s.apply(fmt.Sprintf("%s\ndata: {v: %q}\n", marked, s.text("f")))
		require.NotNil(t, s.results["f"].Denial)
		assert.Contains(t, s.results["f"].Denial.Message, "RespectIgnoreDifferences")
	}
}

func TestMoreValuesThanKeepCanListAreKept(t *testing.T) {
	var keys strings.Builder
	for i := range 50 {
		fmt.Fprintf(&keys, "  key%d: {{ randAlphaNum 16 | b64enc | quote }}\n", i)
	}
	chart := "---\napiVersion: v1\nkind: Secret\nmetadata: {name: many}\ndata:\n" + keys.String()
	s := newSite(t)
	s.deploy(chart)
	first := rawjson.ParseString(s.live["many"]).Get("data")
	s.deploy(chart)
	assert.JSONEq(t, first.Raw, rawjson.ParseString(s.live["many"]).Get("data").Raw)
	assert.Len(t, first.Get("key49").Str, base64.StdEncoding.EncodedLen(16))
}
