// Package pkitest issues certificates of any age for tests.
package pkitest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Days is a certificate's life, counted from now: {-300, 65} has 65 days left.
type Days struct{ From, To int }

// Fresh is the life of a certificate that a chart has just rendered.
var Fresh = Days{0, 365}

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Cert, Key string

	template *x509.Certificate
	key      *ecdsa.PrivateKey
}

// CA makes a root.
func CA(tb testing.TB, name string, life Days) Pair {
	tb.Helper()
	root := &x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	return Pair{}.sign(tb, root, life)
}

// Issue makes a certificate for some hosts. The zero Pair makes a self-signed one.
func (p Pair) Issue(tb testing.TB, life Days, hosts ...string) Pair {
	tb.Helper()
	return p.sign(tb, &x509.Certificate{Subject: pkix.Name{CommonName: hosts[0]}, DNSNames: hosts}, life)
}

func (p Pair) sign(tb testing.TB, template *x509.Certificate, life Days) Pair {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(tb, err)
	template.NotBefore, template.NotAfter = time.Now().AddDate(0, 0, life.From), time.Now().AddDate(0, 0, life.To)
	if p.key == nil {
		p = Pair{template: template, key: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, p.template, key.Public(), p.key)
	require.NoError(tb, err)
	signed, err := x509.ParseCertificate(certificate)
	require.NoError(tb, err)
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(tb, err)
	return Pair{
		Cert:     string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		Key:      string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})),
		template: signed, key: key,
	}
}
