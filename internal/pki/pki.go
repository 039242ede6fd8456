// Package pki finds certificates and keys in an object's values, and says which belong together
// and when they are due for renewal. It also issues syncgov's own, and decides no question of trust.
package pki

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"slices"
	"strings"
	"sync"
)

const (
	// maxBlocks is more than a bundle of all public roots has. Later blocks are not read.
	maxBlocks = 256
	// maxKeyBytes fits RSA with 8,192 bits. Reading a larger key takes long.
	maxKeyBytes = 5 << 10
)

// Material is what one value holds in PEM. The zero Material holds nothing.
type Material struct {
	Certificates []*x509.Certificate
	// publicKeys is the set of those of the certificates and keys. Reading a private key is the costly part.
	publicKeys func() map[string]bool
}

// Read takes PEM as it is, or in base64 as a Secret or a caBundle has it.
func Read(value string) Material {
	text, err := base64.StdEncoding.DecodeString(value)
	if err != nil {
		text = []byte(value)
	}
	text = bytes.TrimLeft(text, "\ufeff \t\r\n")
	var m Material
	var keys []*pem.Block
	for range maxBlocks {
		var block *pem.Block
		if block, text = pem.Decode(text); block == nil {
			break
		}
		if strings.HasSuffix(block.Type, " KEY") && len(block.Bytes) <= maxKeyBytes {
			keys = append(keys, block)
		} else if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			m.Certificates = append(m.Certificates, certificate)
		}
	}
	if len(keys)+len(m.Certificates) > 0 {
		m.publicKeys = sync.OnceValue(func() map[string]bool { return publicKeys(m.Certificates, keys) })
	}
	return m
}

// Empty is true for a value with no certificate and no key.
func (m Material) Empty() bool { return m.publicKeys == nil }

// BelongsWith is true for a key and its certificate, a certificate and its CA, two certificates of
// one CA, and copies.
func (m Material) BelongsWith(other Material) bool {
	if m.Empty() || other.Empty() {
		return false
	}
	for _, a := range m.Certificates {
		if slices.ContainsFunc(other.Certificates, func(b *x509.Certificate) bool { return related(a, b) }) {
			return true
		}
	}
	for key := range m.publicKeys() {
		if other.publicKeys()[key] {
			return true
		}
	}
	return false
}

func related(a, b *x509.Certificate) bool {
	return namesIssuer(a, b.RawSubject, b.SubjectKeyId) || namesIssuer(b, a.RawSubject, a.SubjectKeyId) || namesIssuer(a, b.RawIssuer, issuerKeyID(b))
}

// namesIssuer goes by name and key identifier, as a chain is built. Each render's CA has the same
// name, so where an identifier is missing, two renders count as related.
func namesIssuer(certificate *x509.Certificate, name, keyID []byte) bool {
	own := issuerKeyID(certificate)
	return bytes.Equal(certificate.RawIssuer, name) && (len(own) == 0 || len(keyID) == 0 || bytes.Equal(own, keyID))
}

// issuerKeyID makes up for the identifier that a root leaves out, being its own issuer.
func issuerKeyID(certificate *x509.Certificate) []byte {
	if len(certificate.AuthorityKeyId) == 0 && certificate.IsCA && bytes.Equal(certificate.RawIssuer, certificate.RawSubject) {
		return certificate.SubjectKeyId
	}
	return certificate.AuthorityKeyId
}

func publicKeys(certificates []*x509.Certificate, keys []*pem.Block) map[string]bool {
	set := map[string]bool{}
	for _, certificate := range certificates {
		set[string(certificate.RawSubjectPublicKeyInfo)] = true
	}
	for _, block := range keys {
		if encoded, err := x509.MarshalPKIXPublicKey(publicKey(block)); err == nil {
			set[string(encoded)] = true
		}
	}
	return set
}

// publicKey is nil for a key that cannot be read, such as an encrypted one.
func publicKey(block *pem.Block) crypto.PublicKey {
	var key crypto.PrivateKey
	var err error
	switch block.Type {
	case "PUBLIC KEY":
		public, _ := x509.ParsePKIXPublicKey(block.Bytes)
		return public
	case "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	if signer, signs := key.(crypto.Signer); err == nil && signs {
		return signer.Public()
	}
	return nil
}
