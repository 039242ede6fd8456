package keep

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/noop"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

type data = map[string]string

var (
	young   = pkitest.Days{From: -240, To: 125}
	old     = pkitest.Days{From: -245, To: 120}
	expired = pkitest.Days{From: -366, To: -1}
	decade  = pkitest.Days{From: -400, To: 3250}
)

// rendered has a CA with two certificates, and a password, a key and a certificate that have nothing to do with them.
func rendered(t *testing.T, ca, server pkitest.Days, hosts ...string) data {
	root := pkitest.CA(t, "ca", ca)
	tls, client, token := root.Issue(t, server, hosts...), root.Issue(t, decade, "client"), pkitest.CA(t, "ca", decade)
	return data{
		"ca.crt": root.Cert, "ca.key": root.Key, "tls.crt": tls.Cert, "tls.key": tls.Key, "client.pem": client.Key + client.Cert,
		"token.crt": token.Cert, "token.key": token.Key, "ssh.key": pkitest.CA(t, "ssh", decade).Key, "password": fmt.Sprintf("%p", &root),
	}
}

var family = []string{"ca.crt", "ca.key", "client.pem", "tls.crt", "tls.key"}

func holding(t *testing.T, pointers string, values data) string {
	encoded := data{}
	for key, value := range values {
		encoded[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	text, err := json.Marshal(encoded)
	require.NoError(t, err)
	return fmt.Sprintf(`{"kind":"Secret","metadata":{"annotations":{"syncgov.io/keep":%q}},"data":%s}`, pointers, text)
}

func each(values data) string {
	return "/data/" + strings.Join(slices.Sorted(maps.Keys(values)), ",/data/")
}

// deploy returns the keys whose live value is gone afterwards.
func deploy(t *testing.T, pointers string, live, wanted data) (replaced []string, notice report.Notice) {
	req := ruletest.Update(t, holding(t, pointers, live), holding(t, pointers, wanted))
	result := Restore(req)
	stored := ruletest.Patched(t, req, &result)
	for change := range rawjson.Changes(req.Before.Document, stored.Document, nil) {
		assert.Equal(t, change.At.In(req.After.Document).Raw, change.After.Raw)
		replaced = append(replaced, change.At[1])
	}
	req.Restored = result.Restored
	assert.Equal(t, len(replaced) == 0, noop.Undone(req))
	slices.Sort(replaced)
	return replaced, result.Notice
}

func TestACertificateIsRenewedWithWhatBelongsToIt(t *testing.T) {
	fresh := rendered(t, pkitest.Fresh, pkitest.Fresh, "web", "www")
	for name, test := range map[string]struct {
		live, wanted data
		because      string
	}{
		"young":                      {rendered(t, young, young, "web", "www"), fresh, ""},
		"names in another spelling":  {rendered(t, young, young, "web", "WWW", "web"), fresh, ""},
		"expired":                    {rendered(t, decade, expired, "web", "www"), fresh, "expired on 2"},
		"in its last third":          {rendered(t, decade, old, "web", "www"), fresh, "last third"},
		"its CA in the last third":   {rendered(t, old, young, "web", "www"), fresh, "last third"},
		"a host more":                {rendered(t, young, young, "web"), fresh, "other names"},
		"a host less":                {rendered(t, young, young, "web", "www", "api"), fresh, "other names"},
		"a rollback to an older one": {rendered(t, decade, old, "web"), rendered(t, decade, pkitest.Days{From: -300, To: 65}, "web"), ""},
		"an expired one is no cure":  {rendered(t, decade, expired, "web"), rendered(t, decade, expired, "api"), ""},
		"nor is one that is to come": {rendered(t, decade, old, "web"), rendered(t, decade, pkitest.Days{From: 1, To: 365}, "web"), ""},
	} {
		for _, pointers := range []string{each(fresh), "/data"} {
			replaced, notice := deploy(t, pointers, test.live, test.wanted)
			if test.because == "" {
				assert.Empty(t, replaced, name)
				assert.Equal(t, report.ValuesKept, notice.Reason, name)
				continue
			}
			assert.Equal(t, family, replaced, name)
			assert.Equal(t, report.ValuesRotated, notice.Reason, name)
			assert.Regexp(t, "^Let a new value of .*/data/tls.key.* because .*"+test.because+".* Kept the live value of /data", notice.Message, name)
		}
	}
}

func TestARenewalThatAddsAndDropsValues(t *testing.T) {
	live, wanted := rendered(t, decade, expired, "web"), rendered(t, decade, pkitest.Fresh, "web")
	pointers := each(live)
	delete(live, "ca.crt")
	delete(wanted, "ca.key")
	live["chain.crt"], wanted["chain.crt"] = live["tls.crt"], wanted["tls.crt"]
	for _, pointers := range []string{pointers + ",/data/chain.crt", "/data"} {
		replaced, _ := deploy(t, pointers, live, wanted)
		assert.Equal(t, []string{"ca.crt", "chain.crt", "client.pem", "tls.crt", "tls.key"}, replaced, "nothing says whose key the live ca.key is")
	}
}

func TestAnOldRootThatBothBundlesHaveRenewsNothing(t *testing.T) {
	shared := pkitest.CA(t, "public", expired).Cert
	replaced, _ := deploy(t, "/data", data{"ca.crt": shared + pkitest.CA(t, "ca", young).Cert}, data{"ca.crt": shared + pkitest.CA(t, "ca", pkitest.Fresh).Cert})
	assert.Empty(t, replaced)
}

func TestHalfOfAPairIsNotKept(t *testing.T) {
	live, wanted := rendered(t, young, young, "web"), rendered(t, pkitest.Fresh, pkitest.Fresh, "web")
	for _, forgotten := range family {
		listed := maps.Clone(live)
		delete(listed, forgotten)
		replaced, notice := deploy(t, each(listed), live, wanted)
		assert.Equal(t, family, replaced, forgotten)
		assert.Equal(t, report.KeepYielded, notice.Reason)
		assert.Contains(t, notice.Message, "would not match the new /data/"+forgotten)
	}
}

func TestCertificatesOfAFixedCAAreKeptApart(t *testing.T) {
	ca := pkitest.CA(t, "ca", decade)
	version := func() data {
		server, client := ca.Issue(t, young, "web"), ca.Issue(t, young, "client")
		return data{"ca.crt": ca.Cert, "tls.crt": server.Cert, "tls.key": server.Key, "client.crt": client.Cert}
	}
	replaced, _ := deploy(t, "/data/tls.crt,/data/tls.key", version(), version())
	assert.Equal(t, []string{"client.crt"}, replaced)
}
