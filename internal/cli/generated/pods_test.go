package generated

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// from names the template of a document, as Helm does.
func from(template, document string) string {
	return strings.Replace(document, "---\n", "---\n# Source: "+template+"\n", 1)
}

func TestAChecksumFollowsWhatThePodsDoNotReferTo(t *testing.T) {
	const own, changing = "app/templates/db.yaml", "user: {{ .user }}"
	for name, test := range map[string]struct {
		other, annotation string
		rolls             bool
	}{
		"a generated Secret":      {other: from("app/templates/api.yaml", secret("api", password, changing)), rolls: true},
		"one of a subchart":       {other: from("app/charts/b/templates/api.yaml", secret("api", password, changing)), rolls: true},
		"in the same template":    {other: from(own, secret("api", changing)), rolls: true},
		"named for an injector":   {other: from("app/templates/api.yaml", secret("api", changing)), annotation: "inject: shop/api", rolls: true},
		"not an unrelated Secret": {other: from("app/templates/api.yaml", secret("api", changing)), annotation: "inject: api-2"},
		"nor another chart's":     {other: from("apps/templates/api.yaml", secret("api", password, changing))},
	} {
		c := newChart(t)
		text := from(own, secret("db", password)) + test.other + from("app/templates/web.yaml", workload(checksum+"\n        "+test.annotation))
		c.values["user"] = "first"
		before := c.objects(text)["Deployment/web"]
		c.values["user"] = "other"
		require.NotEmpty(t, before.keep(), name)
		assert.Equal(t, test.rolls, before.marked() != c.objects(text)["Deployment/web"].marked(), name)
	}
}

func TestPodsWithNoChecksumRollWhenTheirPasswordIsRenewed(t *testing.T) {
	s := newSite(t)
	text := "---{{ $p := randAlphaNum 16 }}" + secret("db", "password: {{ $p }}")[3:] +
		file("auth", `printf "%s:%s" .user $p | b64enc`) + workload("a: b")
	for _, user := range []string{"first", "other"} {
		s.values["user"] = user
		s.deploy(text)
	}
	assert.Contains(t, s.live["web"], "syncgov.io/renewed")
}

func TestOnlyATimeThatIsAlreadyLiveIsReplacedToRollPods(t *testing.T) {
	text := "---{{ $p := randAlphaNum 16 }}" + secret("db", "password: {{ $p }}")[3:] +
		file("auth", `printf "%s:%s" .user $p | b64enc`) + workload("a: b\n      labels: {syncgov.io/renewed: {{ .stamp }} }")
	for stamp, stays := range map[string]bool{"live": false, "new": true} {
		s := newSite(t)
		s.values["user"], s.values["stamp"] = "first", "live"
		s.deploy(text)
		s.values["user"], s.values["stamp"] = "other", stamp
		s.deploy(text)
		assert.Equal(t, stays, strings.Contains(s.live["web"], `"syncgov.io/renewed":"`+stamp+`"`), s.live["web"])
	}
}

func TestAGuessCannotBeTestedAgainstAMarkWithoutTheKey(t *testing.T) {
	c, text := newChart(t), secret("db", password, "admin: hunter2")+secret("auth", `hash: {{ bcrypt "hunter2" }}`)+workload(checksum)
	guessed := c.objects(text)
	c.in.Key = "of the repo server"
	keyed := c.objects(text)
	assert.NotEqual(t, guessed["Deployment/web"].marked(), keyed["Deployment/web"].marked())
	assert.NotEqual(t, guessed["Secret/auth"].marked(), keyed["Secret/auth"].marked())
	assert.Equal(t, guessed["Secret/db"].marked(), keyed["Secret/db"].marked(), "a new key must renew no password")
}

func TestASecretThatIsNotKeptRollsOnlyThePodsThatMaySumIt(t *testing.T) {
	hook := strings.Replace(secret("job", password), "name: job", "name: job\n  annotations: {helm.sh/hook: pre-install}", 1)
	text := secret("db", password) + hook
	assert.NotEmpty(t, newChart(t).objects(text + workload(checksum))["Deployment/web"].keep())
	assert.Empty(t, newChart(t).objects(text + workload(checksum+"\n        job-"+checksum))["Deployment/web"].keep())
}
