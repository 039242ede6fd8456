package generated

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/policy"
)

const (
	password = `password: {{ randAlphaNum 16 | quote }}`
	checksum = `checksum/secret: {{ randAlphaNum 16 | sha256sum | quote }}`
)

// A mark that depended on chance would roll pods for nothing, and tell something of the value.
func TestAMarkIsTheSameForEveryRender(t *testing.T) {
	for _, expression := range []string{
		`randAlphaNum 10`, `randAlphaNum 64`, `randNumeric 12`, `randAscii 20`, `randBytes 32`, `uuidv4`, `randAlphaNum 8 | sha256sum`,
		`randAlphaNum 16 | b64enc`, `printf "%s\n" (randAlphaNum 16)`, `printf "sk-live%s" (randAlphaNum 16)`,
		`printf "postgres://app:%s@db:5432/app" (randAlphaNum 10)`, `printf "https://hooks/%s/x" (randBytes 12)`,
		`printf "a = 1\nkey = %s\nid = %s\nb = 2\n" (randBytes 16) uuidv4`, `printf "pass '%s' # x\n" (randAscii 12)`,
		`printf "{\"a\":\"%s\",\"b\":\"%s\"}" (randAlphaNum 12) (randAlphaNum 12)`,
		`printf "%s,%s" (randAlphaNum 10) (randAlphaNum 10)`, `printf "{\"auth\":\"%s\"}" (printf "admin:%s" (randAlphaNum 16) | b64enc)`,
	} {
		c, text := newChart(t), secret("db", "v: {{ "+expression+" | quote }}")+workload(checksum)
		want := c.objects(text)
		require.Equal(t, "/data/v", want["Secret/db"].keep(), expression)
		for range 200 {
			got := c.objects(text)
			require.Equal(t, want["Secret/db"].marked(), got["Secret/db"].marked(), "%s\n%s", expression, c.first)
			require.Equal(t, want["Deployment/web"].marked(), got["Deployment/web"].marked(), expression)
		}
	}
}

// A third of such a password is one symbol, so even four renders often agree on it somewhere.
func TestAMarkIsTheSameForEveryStrongPassword(t *testing.T) {
	for _, expression := range []string{
		`strong 10`, `strong 64`, `printf "KEY = '%s'\n" (strong 32)`,
		`printf "db://a:%s@db:1" (strong 10)`, `printf "db://a:%s@db:1" (strong 10 | urlquery)`,
	} {
		c, text := newChart(t), secret("db", "v: {{ "+expression+" | quote }}")
		want := c.objects(text)["Secret/db"]
		require.Equal(t, "/data/v", want.keep(), expression)
		for range 300 {
			require.Equal(t, want.marked(), c.objects(text)["Secret/db"].marked(), c.first)
		}
	}
}

func TestACopyIsFoundWhetherOrNotItNeededEscaping(t *testing.T) {
	for _, spelling := range []string{`toJson $p`, `quote $p`, `urlquery $p`} {
		c := newChart(t)
		text := `{{ $p := randAscii 12 }}` + secret("a", `v: {{ quote $p }}`) + secret("b", `v: {{ printf "pass=%s;\n" (`+spelling+`) | quote }}`)
		want := c.objects(text)
		require.Contains(t, want["Secret/a"].marked(), "Secret/b", spelling)
		for range 200 {
			got := c.objects(text)
			require.Equal(t, want["Secret/a"].marked()+want["Secret/b"].marked(), got["Secret/a"].marked()+got["Secret/b"].marked(), c.first)
		}
	}
}

// To leave it unmarked would replace the live password.
func TestTwoRendersThatLookAlikeByChanceDoNotLeaveAValue(t *testing.T) {
	var in Input
	for _, password := range []string{"Y%40_k%40%40%40_%40E", "b%40%40%40_%40x_7r", "Tq_4%40m_Zp8", "_3Ld%40%40w_Ka"} {
		in.Renders = append(in.Renders, secret("db", "url: db://a:"+password+"@db"))
	}
	_, err := Mark(Input{Renders: in.Renders[:2]})
	require.ErrorIs(t, err, ErrMoreRenders)
	result, err := Mark(in)
	require.NoError(t, err)
	assert.Empty(t, result.Warnings)
	assert.Contains(t, result.Manifests, policy.AnnotationKeep)
}

func TestUsualValuesTakeTwoRenders(t *testing.T) {
	c := newChart(t)
	for range 200 {
		c.mark(secret("db", password, `url: "redis://:{{ randAlphaNum 10 }}@cache:6379"`) + workload(checksum))
		require.Equal(t, 2, c.renders)
	}
}

func TestARenderWithNothingGeneratedStaysAsItIs(t *testing.T) {
	for _, text := range []string{"", "not: [yaml", secret("db", "a: b") + workload("a: b"), "a: 1\r\n---\r\n# b\r\n"} {
		result := newChart(t).mark(text)
		assert.Equal(t, Result{Manifests: text}, result)
	}
}

func TestOnlyMetadataIsWrittenAnew(t *testing.T) {
	c, other := newChart(t), "---\n# Source: a\nkind: Service\nmetadata:   {name: s}\n"
	result := c.mark(other + secret("db", password, "text: >\n    folded\n\n    lines  # no comment"))
	assert.True(t, strings.HasPrefix(result.Manifests, other))
	_, data, found := strings.Cut(c.first, "stringData:")
	assert.True(t, found && strings.HasSuffix(result.Manifests, "stringData:"+data))
}

func TestMarksFitAnyWayOfWritingAnObject(t *testing.T) {
	const data = `stringData: {password: {{ randAlphaNum 16 | quote }}}`
	for name, text := range map[string]string{
		"flow style":        `{apiVersion: v1, kind: Secret, metadata: {name: db}, ` + data + `}`,
		"null annotations":  "apiVersion: v1\nkind: Secret\n" + data + "\nmetadata:\n  name: db\n  annotations:\n",
		"CRLF":              "apiVersion: v1\r\nkind: Secret\r\nmetadata:\r\n  name: db\r\n" + data + "\r\n",
		"a List":            "kind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: db}, " + data + "}",
		"a repeated key":    "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  annotations: {a: b}\n  annotations: {c: d}\n" + data,
		"shared with alias": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  annotations: &a {a: b}\n  labels: *a\n" + data,
	} {
		db := newChart(t).objects(text)["Secret/db"]
		assert.Equal(t, "/data/password", db.keep(), name)
		assert.NotContains(t, db.scalars, "/metadata/labels/syncgov.io~1keep", name)
	}
}

func TestARealChangeChangesTheMarks(t *testing.T) {
	certificate := `{{ $c := issue (genCA "ca") .x }}` + secret("db", `crt: {{ $c.Cert | quote }}`, `key: {{ $c.Key | quote }}`)
	for name, text := range map[string]string{
		"text around a password": secret("db", `url: "db://{{ .x }}:{{ randAlphaNum 16 }}@db"`),
		"a short host":           secret("db", `url: "db://a:{{ randAlphaNum 16 }}@{{ slice .x 0 1 }}:5432"`),
		"a prefix":               secret("db", `token: {{ .x }}{{ randAlphaNum 16 }}`),
		"text inside base64":     secret("db", `auth: {{ printf "%s:%s" .x (randAlphaNum 16) | b64enc }}`),
		"the password of a hash": secret("db", `htpasswd: admin:{{ bcrypt .password }}`),
		"a host name":            certificate,
	} {
		c := newChart(t)
		c.values = map[string]string{"x": "first", "password": "first"}
		before, again := c.objects(text+workload(checksum)), c.objects(text+workload(checksum))
		c.values = map[string]string{"x": "other", "password": "other"}
		after := c.objects(text + workload(checksum))
		for _, key := range []string{"Secret/db", "Deployment/web"} {
			assert.NotEmpty(t, before[key].keep(), name)
			assert.Equal(t, before[key].marked(), again[key].marked(), name)
			assert.NotEqual(t, before[key].marked(), after[key].marked(), name)
		}
	}
}

func TestACertificateIsDueThreeTimesInItsLife(t *testing.T) {
	c, dates := newChart(t), map[int64]bool{}
	for range 52 {
		m, err := mark.Parse(c.objects(secret("db", `ca: {{ (genCA "ca").Cert | quote }}`))["Secret/db"].marked())
		require.NoError(t, err)
		assert.WithinRange(t, time.Unix(m.Groups[0].Due, 0), c.now, c.now.Add(365*24*time.Hour/3))
		dates[m.Groups[0].Due], c.now = true, c.now.AddDate(0, 0, 7)
	}
	assert.InDelta(t, 3.5, len(dates), 0.5)
}

func TestATimeIsFoundThoughTwoRendersAgreeOnIt(t *testing.T) {
	for _, expression := range []string{`now.Format "2006-01-02T15:04:05Z07:00"`, `now.Unix`, `now.Format "20060102150405"`, `now`} {
		c, text := newChart(t), secret("db", `at: "{{ `+expression+` }}"`)
		want := c.objects(text)["Secret/db"]
		c.now = c.now.Add(1000*time.Hour + 59*time.Second)
		assert.Equal(t, "/data/at", want.keep(), expression)
		assert.Equal(t, want.marked(), c.objects(text)["Secret/db"].marked(), expression)
	}
	assert.Empty(t, newChart(t).objects(secret("db", `at: "2026-03-01T12:00:00Z"`))["Secret/db"].keep(), "the user's own")
}

func TestWhatCannotBeKeptSafelyIsLeftAndNamed(t *testing.T) {
	const shared = `{{ $p := randAlphaNum 16 }}{{ $ca := genCA "ca" }}{{ $c := issue $ca "web" }}`
	object := func(kind, metadata, rest string) string {
		return "---\napiVersion: x/v1\nkind: " + kind + "\nmetadata: {" + metadata + "}\n" + rest + "\n"
	}
	for name, test := range map[string]struct{ text, object, why string }{
		"a restart":            {secret("db", password) + workload(`rollme: {{ randAlphaNum 5 | quote }}`), "Deployment/web", "restart the pods"},
		"a hashed restart":     {secret("db", password) + workload(`rollme: {{ randAlphaNum 5 | sha256sum | quote }}`), "Deployment/web", "restart the pods"},
		"a sum of nothing":     {secret("db", "a: b") + workload(checksum), "Deployment/web", "restart the pods"},
		"a hook":               {strings.Replace(secret("db", password), "name: db", "name: db\n  annotations: {helm.sh/hook: pre-install}", 1), "Secret/db", "hook"},
		"a sum of a hook":      {strings.Replace(secret("db", password), "name: db", "name: db\n  annotations: {helm.sh/hook: pre-install}", 1) + workload(checksum), "Deployment/web", "Secret/db"},
		"a copy in a resource": {secret("db", `p: {{ $p }}`) + object("Database", "name: d", `spec: {url: "db://a:{{ $p }}@db"}`), "Secret/db", "Database/d"},
		"a copy in a new name": {secret("db", `p: {{ $p }}`) + object("Job", "name: j{{ randAlphaNum 5 }}", `spec: {args: [{{ $p }}]}`), "Secret/db", "a Job"},
		"a CA in a webhook": {
			secret("db", `key: {{ $c.Key | quote }}`) + secret("crt", `crt: {{ $c.Cert | quote }}`) +
				object("ValidatingWebhookConfiguration", "name: w", `webhooks: [{clientConfig: {caBundle: {{ b64enc $ca.Cert }}}}]`),
			"Secret/db", "ValidatingWebhookConfiguration/w",
		},
		"a hash of the unknown": {secret("db", `h: {{ bcrypt "in the template" }}`), "Secret/db", "password of this hash"},
		"keys in any order":     {secret("db", `hosts: {{ either "alpha,beta" "beta,alpha" }}`), "Secret/db", "cannot be told"},
	} {
		left := newChart(t).objects(shared + test.text)[test.object]
		assert.Empty(t, left.keep(), name)
		assert.Contains(t, left.annotation(policy.AnnotationNotKept), test.why, name)
	}
}

func TestWhatBelongsTogetherIsOneGroup(t *testing.T) {
	const shared = `{{ $p := randAlphaNum 16 }}{{ $ca := genCA "ca" }}{{ $c := issue $ca "web" }}`
	for name, pair := range map[string][2]string{
		"a copy":          {`$p`, `$p`},
		"a URL":           {`$p`, `printf "db://a:%s@db" $p`},
		"base64":          {`$p`, `b64enc $p`},
		"a digest":        {`$p`, `sha256sum $p`},
		"a short digest":  {`$p`, `slice (sha256sum $p) 0 32`},
		"a salted digest": {`$p`, `sha256sum (print $p $p)`},
		"a ciphertext":    {`$p`, `encryptAES $p "text"`},
		"a hash":          {`$p`, `bcrypt $p`},
		"basic auth":      {`$p`, `printf "Basic %s" (printf "a:%s" $p | b64enc)`},
		"a key":           {`$c.Cert`, `$c.Key`},
		"a CA":            {`$c.Cert`, `$ca.Cert`},
		"a CA in a file":  {`$c.Cert`, `printf "ca: |%s" (nindent 2 $ca.Cert)`},
		"in a kubeconfig": {`$c.Cert`, `printf "ca-data: %s\n" (b64enc $ca.Cert)`},
	} {
		objects := newChart(t).objects(shared + secret("a", "v: {{ "+pair[0]+" | quote }}", "w: {{ randAlphaNum 16 }}") + secret("b", "v: {{ "+pair[1]+" | quote }}"))
		a, errA := mark.Parse(objects["Secret/a"].marked())
		b, errB := mark.Parse(objects["Secret/b"].marked())
		require.NoError(t, errA, name)
		require.NoError(t, errB, name)
		assert.Equal(t, a.Groups[0], b.Groups[0], name)
		assert.True(t, a.Groups[0].Shared(), name)
		assert.False(t, a.Groups[1].Shared(), name)
	}
}

func TestARenderPastTheLimitIsRefused(t *testing.T) {
	large := strings.Repeat("#", MaxRenderBytes)
	_, err := Mark(Input{Renders: []string{large + "a", large + "b"}})
	require.ErrorContains(t, err, "the limit is 32 MiB")
}

func FuzzAShapeAddsUpToItsText(f *testing.F) {
	f.Add("url=db://a:Zx81kfp2@db\n", "url=db://a:Qm30ddle@db\n")
	f.Add("-----BEGIN A-----\nx\n-----END A-----\n", "-----BEGIN A-----\nyy\n-----END A-----\n")
	f.Add("abab", "ab")
	f.Fuzz(func(t *testing.T, a, b string) {
		if s := shapeOf(samples{a, b}); a != b && !s.unclear {
			value := mark.Describe(s.pieces())
			cut, fits := value.Cut(a)
			require.Equal(t, a, s.pieces().Join())
			require.True(t, !fits || cut.Join() == a)
		}
	})
}
