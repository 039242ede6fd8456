package pki

import (
	"crypto/x509"
	"slices"
	"strings"
	"time"
)

const (
	// clockSkew is how far ahead the clock of the machine that made a certificate may be.
	clockSkew = 5 * time.Minute
	// sameRender allows for the tools that backdate a certificate.
	sameRender = 48 * time.Hour
)

// MadeTogether tells a CA that was generated along with a certificate from an older, fixed one.
func MadeTogether(a, b *x509.Certificate) bool {
	return a.NotBefore.Sub(b.NotBefore).Abs() < sameRender
}

// RenewAt is when the last third of a certificate's life begins, which is when cert-manager renews too.
func RenewAt(certificate *x509.Certificate) time.Time {
	life := certificate.NotAfter.Unix() - certificate.NotBefore.Unix() // A Duration ends at 292 years.
	return time.Unix(certificate.NotAfter.Unix()-life/3, 0)
}

// Valid says whether now lies within a certificate's life.
func Valid(certificate *x509.Certificate, now time.Time) bool {
	return !now.Add(clockSkew).Before(certificate.NotBefore) && now.Before(certificate.NotAfter)
}

// Names lists whom the certificates are for, sorted and in lower case.
func (m Material) Names() []string {
	var names []string
	for _, certificate := range m.Certificates {
		names = append(names, "subject:"+certificate.Subject.String())
		names = append(append(names, certificate.DNSNames...), certificate.EmailAddresses...)
		for _, address := range certificate.IPAddresses {
			names = append(names, address.String())
		}
		for _, uri := range certificate.URIs {
			names = append(names, uri.String())
		}
	}
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Without drops the certificates that other has too. What is left of a chain or a bundle is what a write replaces.
func (m Material) Without(other Material) Material {
	m.Certificates = slices.DeleteFunc(slices.Clone(m.Certificates), func(certificate *x509.Certificate) bool {
		return slices.ContainsFunc(other.Certificates, certificate.Equal)
	})
	return m
}

// FirstDue is the certificate that is to be renewed first, or nil.
func (m Material) FirstDue() *x509.Certificate {
	if len(m.Certificates) == 0 {
		return nil
	}
	return slices.MinFunc(m.Certificates, func(a, b *x509.Certificate) int { return RenewAt(a).Compare(RenewAt(b)) })
}
