package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"slices"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/syncgov/syncgov/internal/pki"
)

// The keys of the CA Secret. Every later release must read this format.
const (
	certKey     = "ca.crt"
	privateKey  = "ca.key"
	previousKey = "previous.crt"
)

const (
	// clockSkew backdates certificates for API servers whose clock is behind.
	clockSkew = 5 * time.Minute
	// maxPrevious bounds the bundle when the Secret is deleted again and again.
	maxPrevious = 4
)

// authority is the content of the CA Secret.
type authority struct {
	cert *x509.Certificate
	key  crypto.PrivateKey
	// previous stay trusted until every replica has a leaf from cert. Their keys are gone.
	previous []*x509.Certificate
}

// newAuthority makes a CA that succeeds those in trusted.
func newAuthority(lifetime time.Duration, trusted []*x509.Certificate, now time.Time) (*authority, error) {
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "syncgov CA " + rand.Text()[:8]},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(lifetime),
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	root, err := pki.Issue(template, nil)
	if err != nil {
		return nil, err
	}
	ca := &authority{cert: root.Leaf, key: root.PrivateKey}
	for _, old := range trusted {
		if now.Before(old.NotAfter) && len(ca.previous) < maxPrevious && !slices.ContainsFunc(ca.previous, old.Equal) {
			ca.previous = append(ca.previous, old)
		}
	}
	return ca, nil
}

// sign makes a serving certificate that does not outlive the CA.
func (a *authority) sign(host string, lifetime time.Duration, now time.Time) (*tls.Certificate, error) {
	template := &x509.Certificate{
		DNSNames:    []string{host},
		NotBefore:   now.Add(-clockSkew),
		NotAfter:    now.Add(min(lifetime, a.cert.NotAfter.Sub(now))),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	return pki.Issue(template, &tls.Certificate{Leaf: a.cert, PrivateKey: a.key})
}

// createdAt is when the CA was made.
func (a *authority) createdAt() time.Time { return a.cert.NotBefore.Add(clockSkew) }

// trusted lists what belongs in a caBundle, newest first.
func (a *authority) trusted() []*x509.Certificate {
	return append([]*x509.Certificate{a.cert}, a.previous...)
}

// renewAt leaves a third of a certificate's life for whatever may go wrong.
func renewAt(cert *x509.Certificate, lifetime time.Duration) time.Time {
	return cert.NotAfter.Add(-lifetime / 3)
}

func (a *authority) encode() (map[string][]byte, error) {
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(a.key)
	cert, certErr := certutil.EncodeCertificates(a.cert)
	previous, previousErr := certutil.EncodeCertificates(a.previous...)
	data := map[string][]byte{certKey: cert, privateKey: key}
	if len(a.previous) > 0 {
		data[previousKey] = previous
	}
	return data, errors.Join(keyErr, certErr, previousErr)
}

func decodeAuthority(data map[string][]byte) (*authority, error) {
	pair, err := tls.X509KeyPair(data[certKey], data[privateKey])
	if err != nil {
		return nil, err
	}
	key, isECDSA := pair.PrivateKey.(*ecdsa.PrivateKey)
	if !isECDSA || !pair.Leaf.IsCA {
		return nil, errors.New("not an ECDSA certificate authority")
	}
	previous, _ := certutil.ParseCertsPEM(data[previousKey]) // None is the usual case.
	return &authority{cert: pair.Leaf, key: key, previous: previous}, nil
}
