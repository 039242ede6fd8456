package charts

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/test/cluster"
)

const (
	rotate = "syncgovHelm: {rotate: second}"
	off    = "syncgovHelm: {enabled: false}"
)

// Case is what must hold for a chart. syncgov must run with keep.followSecrets.
type Case struct {
	Name, Chart string
	Check       func(*Release)
	// Churns is true where the chart differs with each render, as without syncgov.
	Churns bool
}

// Cases has them all.
var Cases = []Case{
	{Name: "a password stays until the user sets one", Chart: "password", Check: password},
	{Name: "pods roll once for a real change", Chart: "checksum", Check: checksum},
	{Name: "a certificate is renewed with all copies of its CA", Chart: "certificate", Check: func(r *Release) { Certificate(r, false) }},
	{Name: "an old certificate is renewed when marks begin", Chart: "certificate", Check: oldCertificate},
	{Name: "a file changes around the live password", Chart: "file", Check: file},
	{Name: "a hash follows its password", Chart: "hash", Check: hash},
	{Name: "what cannot be kept is as without syncgov", Chart: "left", Check: left, Churns: true},
	{Name: "turning it on changes no value", Chart: "file", Check: onAndOff, Churns: true},
	{Name: "a deleted Secret rolls its pods", Chart: "checksum", Check: deleted},
	{Name: "a deleted Secret takes its copies along", Chart: "file", Check: deletedCopy},
	{Name: "a Secret from a backup disturbs nothing", Chart: "file", Check: restored},
}

func password(r *Release) {
	r.Deploy("")
	db, plain, key := r.Secret("db", "password"), r.Secret("plain", "password"), r.Secret("db", "0")
	r.storesNothing("")

	r.Deploy("user: other")
	assert.Equal(r.T, []string{"other", db, "other", plain},
		[]string{r.Secret("db", "user"), r.Secret("db", "password"), r.Secret("plain", "user"), r.Secret("plain", "password")})

	r.Deploy("password: chosen")
	assert.Equal(r.T, []string{"chosen", "chosen", key}, []string{r.Secret("db", "password"), r.Secret("plain", "password"), r.Secret("db", "0")})
	r.tellsNoValue(db)
}

func checksum(r *Release) {
	r.Deploy("")
	web, store, agent, reader := r.rolls(cluster.Deployments, "web"), r.rolls(cluster.StatefulSets, "store"), r.rolls(daemonSets, "agent"), r.rolls(cluster.Deployments, "reader")
	rolls, first := func() []int { return []int{web(), store(), agent(), reader()} }, r.Secret("db", "password")
	r.storesNothing("")

	r.Deploy("user: other")
	assert.Equal(r.T, []int{1, 1, 1, 0}, rolls())
	assert.Equal(r.T, first, r.Secret("db", "password"))

	r.Deploy("user: other, " + rotate)
	assert.NotEqual(r.T, first, r.Secret("db", "password"))
	r.storesNothing("user: other, " + rotate)
	assert.Equal(r.T, []int{2, 2, 2, 1}, rolls())
}

// Certificate can add an APIService. While one has no server, discovery fails for the whole cluster.
func Certificate(r *Release, apiService bool) {
	values := fmt.Sprintf("apiService: %t", apiService)
	authorities := func() []string {
		copies := []string{r.Secret("ca", "ca.crt"), r.configMap("ca", "ca.crt")}
		if apiService {
			copies = append(copies, r.decode(r.In("").Get(apiServices, "v1."+r.Namespace+".example.com").Get("spec.caBundle").Str))
		}
		return copies
	}
	r.Deploy(values)
	web, password := r.rolls(cluster.Deployments, "web"), r.Secret("tls", "password")
	r.storesNothing(values)
	r.verify("web", authorities()...)

	r.Deploy(values + ", host: shop")
	r.verify("shop", authorities()...)
	assert.Equal(r.T, password, r.Secret("tls", "password"))
	assert.Equal(r.T, 1, web())
}

func oldCertificate(r *Release) {
	r.Deploy(off)
	ca := pkitest.CA(r.T, "chart-ca", pkitest.Days{From: -300, To: 3350})
	old, encode := ca.Issue(r.T, pkitest.Days{From: -300, To: 65}, "web"), func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	r.Patch(cluster.Secrets, "tls", fmt.Sprintf("{data: {tls.crt: %s, tls.key: %s}}", encode(old.Cert), encode(old.Key)))
	r.Patch(cluster.Secrets, "ca", fmt.Sprintf("{data: {ca.crt: %s}}", encode(ca.Cert)))
	r.Patch(cluster.ConfigMaps, "ca", fmt.Sprintf("{data: {ca.crt: %q}}", ca.Cert))
	web, password := r.rolls(cluster.Deployments, "web"), r.Secret("tls", "password")

	r.Deploy("")
	assert.NotEqual(r.T, old.Cert, r.Secret("tls", "tls.crt"))
	r.verify("web", r.Secret("ca", "ca.crt"), r.configMap("ca", "ca.crt"))
	assert.Equal(r.T, password, r.Secret("tls", "password"))
	assert.Equal(r.T, 1, web())
}

// hasEverywhere checks each copy of the chart "file".
func (r *Release) hasEverywhere(password, user, host string) {
	r.T.Helper()
	assert.Equal(r.T, password, r.Secret("db", "password"))
	assert.Equal(r.T, fmt.Sprintf("postgres://%s:%s@%s/app", user, password, host), r.Secret("url", "url"))
	assert.Contains(r.T, r.configMap("file", "app.ini"), "password = "+password+"\n")
	assert.Equal(r.T, password, r.Get(cluster.Deployments, "web").Get("spec.template.spec.containers.0.env.0.value").Str)
}

func file(r *Release) {
	r.Deploy("")
	web, first, ini := r.rolls(cluster.Deployments, "web"), r.Secret("db", "password"), r.configMap("file", "app.ini")
	r.storesNothing("")

	const changed = "user: reporting, host: replica"
	r.Deploy(changed)
	r.hasEverywhere(first, "reporting", "replica")
	assert.Equal(r.T, strings.Replace(ini, "\n", "\nhost = replica\n", 1), r.configMap("file", "app.ini"))
	assert.Equal(r.T, 1, web())
	r.storesNothing(changed)
	r.tellsNoValue(first)

	// A new object can only start with the render's password, so all take that.
	r.Deploy("copy: true")
	second := r.Secret("copy", "password")
	r.hasEverywhere(second, "app", "db")
	assert.Contains(r.T, r.AwaitEvent("db", "KeepYielded"), "a new object")
	r.Deploy("")
	r.hasEverywhere(second, "app", "db")
}

func hash(r *Release) {
	matches := func(user string) {
		r.T.Helper()
		hash, named := strings.CutPrefix(r.Secret("auth", "htpasswd"), user+":")
		require.True(r.T, named)
		require.NoError(r.T, bcrypt.CompareHashAndPassword([]byte(hash), []byte(r.Secret("db", "password"))))
	}
	r.Deploy("")
	first, created := r.Secret("db", "password"), r.Secret("db", "created")
	r.storesNothing("")
	r.Deploy("user: other")
	matches("other")
	assert.Equal(r.T, first, r.Secret("db", "password"))

	r.Deploy(rotate)
	matches("app")
	assert.NotEqual(r.T, first, r.Secret("db", "password"))
	assert.NotEqual(r.T, created, r.Secret("db", "created"))

	for _, chosen := range []string{"password: one", "password: two"} {
		r.Deploy(chosen)
		matches("app")
	}
	r.storesNothing("password: two")
}

func left(r *Release) {
	r.Deploy("")
	web, certificate, password, token := r.rolls(cluster.Deployments, "web"), r.Secret("tls", "tls.crt"), r.Secret("tls", "password"), r.Secret("hook", "token")
	r.Deploy("")
	assert.NotEqual(r.T, certificate, r.Secret("tls", "tls.crt"))
	r.verify("web", r.decode(r.In("").Get(cluster.ValidatingWebhooks, r.Namespace).Get("webhooks.0.clientConfig.caBundle").Str))
	assert.NotEqual(r.T, token, r.Secret("hook", "token"))
	assert.Equal(r.T, 1, web())
	assert.Equal(r.T, password, r.Secret("tls", "password"))
	assert.Contains(r.T, r.AwaitEvent("tls", "KeepYielded"), "ValidatingWebhookConfiguration")
	assert.Contains(r.T, r.AwaitEvent("web", "KeepYielded"), "rollme")
}

func onAndOff(r *Release) {
	r.Deploy(off)
	first := r.Secret("db", "password")
	r.Deploy("host: replica")
	r.hasEverywhere(first, "app", "replica")

	r.Deploy(off)
	assert.NotEqual(r.T, first, r.Secret("db", "password"))
	r.hasEverywhere(r.Secret("db", "password"), "app", "db")
	assert.NotContains(r.T, r.Get(cluster.Secrets, "db").Get("metadata").Raw, "syncgov.io/generated")
}

func deleted(r *Release) {
	r.Deploy("")
	r.Deploy("") // The live password is now that of no render at hand.
	web, reader := r.rolls(cluster.Deployments, "web"), r.rolls(cluster.Deployments, "reader")
	r.Delete(cluster.Secrets, "db")
	for _, dependant := range []string{"agent", "reader", "web", "store"} {
		r.AwaitEvent(dependant, "KeepYielded")
	}
	r.Heal()
	r.storesNothing("")
	assert.Equal(r.T, []int{1, 1}, []int{web(), reader()})
}

func deletedCopy(r *Release) {
	r.Deploy("")
	r.Deploy("")
	web := r.rolls(cluster.Deployments, "web")
	r.Delete(cluster.Secrets, "db")
	for _, dependant := range []string{"file", "web", "url"} {
		r.AwaitEvent(dependant, "KeepYielded")
	}
	r.Heal()
	r.hasEverywhere(r.Secret("db", "password"), "app", "db")
	assert.Equal(r.T, 1, web())
}

func restored(r *Release) {
	r.Deploy("")
	web, password, backup := r.rolls(cluster.Deployments, "web"), r.Secret("db", "password"), r.Get(cluster.Secrets, "db")
	r.Delete(cluster.Secrets, "db")
	r.AwaitEvent("url", "KeepYielded")
	r.Create(cluster.Secrets, backup.Get(`{data,"metadata":metadata.{name,labels,annotations}}`).Raw)
	r.Await("no mark has the Secret as lost", func() bool {
		return !strings.Contains(r.Get(cluster.Secrets, "").Raw+r.Get(cluster.ConfigMaps, "").Raw+r.Get(cluster.Deployments, "").Raw, `\"lost\"`)
	})
	r.Deploy("")
	r.hasEverywhere(password, "app", "db")
	assert.Zero(r.T, web())
}
