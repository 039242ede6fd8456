package pki

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
)

func TestWhatBelongsTogether(t *testing.T) {
	ca, namesake := pkitest.CA(t, "ca", pkitest.Fresh), pkitest.CA(t, "ca", pkitest.Fresh)
	web := ca.Issue(t, pkitest.Fresh, "web")
	key, err := rsa.GenerateKey(rand.Reader, 1024) //nolint:gosec // Fast, and guards nothing.
	require.NoError(t, err)
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	require.NoError(t, err)
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}

	for name, test := range map[string]struct {
		a, b string
		want bool
	}{
		"a certificate and its key":    {web.Cert, web.Key, true},
		"a certificate and its CA":     {web.Cert, ca.Cert, true},
		"two of one CA":                {web.Cert, ca.Issue(t, pkitest.Fresh, "api").Cert, true},
		"a copy in base64":             {ca.Cert, base64.StdEncoding.EncodeToString([]byte(ca.Cert)), true},
		"a copy from Windows":          {ca.Cert, "\ufeff" + strings.ReplaceAll(ca.Cert, "\n", "\r\n"), true},
		"the halves of an RSA key":     {encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), encode("PUBLIC KEY", public), true},
		"another render's CA":          {web.Cert, namesake.Cert, false},
		"two renders of a CA":          {ca.Cert, namesake.Cert, false},
		"another render's certificate": {web.Cert, namesake.Issue(t, pkitest.Fresh, "web").Cert, false},
		"another key":                  {web.Cert, namesake.Key, false},
		"a damaged key":                {web.Cert, encode("RSA PRIVATE KEY", []byte("x")), false},
		"two passwords":                {"hunter2", "hunter2", false},
	} {
		assert.Equal(t, test.want, Read(test.a).BelongsWith(Read(test.b)), name)
		assert.Equal(t, test.want, Read(test.b).BelongsWith(Read(test.a)), name)
	}
}

func TestRenewAt(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	assert.Equal(t, start.AddDate(0, 0, 60), RenewAt(&x509.Certificate{NotBefore: start, NotAfter: start.AddDate(0, 0, 90)}).UTC())
	assert.Equal(t, 2626, RenewAt(&x509.Certificate{NotBefore: start, NotAfter: start.AddDate(900, 6, 0)}).UTC().Year())
}

func FuzzRead(f *testing.F) {
	ca := pkitest.CA(f, "ca", pkitest.Fresh)
	for _, seed := range []string{"", ca.Cert, ca.Key, ca.Cert[:200], ca.Key + ca.Cert} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		m := Read(value)
		assert.Equal(t, len(m.Certificates) > 0, m.FirstDue() != nil)
		assert.True(t, m.BelongsWith(m) || len(m.Certificates) == 0)
		assert.Empty(t, m.Without(m).Names())
	})
}
