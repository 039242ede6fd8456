package generated

import (
	"crypto/x509"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/policy"
)

// renewalsPerLifetime makes a period so short that a certificate which the webhook finds worth
// keeping, with a third of its life left, outlasts it.
const renewalsPerLifetime = 3

var lineBreak = regexp.MustCompile(`^(\s|\\[nr])*`)

// describe fills in what each object's mark says of the group.
func (g *group) describe(now time.Time) {
	var purposes []string
	var lifetime time.Duration
	var certified []*object
	for _, a := range g.atoms {
		f := a.outer.field
		member := f.object.member()
		if a.computed {
			member = mark.Computed(member, f.pointer())
		}
		g.With = append(g.With, member)
		purposes = append(purposes, a.purposes...)
		if a.kind != pemBlock {
			continue
		}
		purposes = append(purposes, layoutOf(a.texts[0]))
		for i, certificate := range a.material.Certificates {
			other := readPEM(a.texts[1]).Certificates
			if i >= len(other) || subjectOf(other[i]) != subjectOf(certificate) {
				f.left = "the certificate's names are generated"
				continue
			}
			purposes = append(purposes, subjectOf(certificate)+givenKeys(certificate, other[i]))
			if certified = append(certified, f.object); lifetime == 0 || lifetimeOf(certificate) < lifetime {
				lifetime = max(lifetimeOf(certificate), time.Hour)
			}
		}
	}
	g.With = sortedSet(g.With)

	objects := g.objects()
	for _, o := range objects {
		if own := o.annotation(policy.AnnotationRotate); own != "" && len(objects) > 1 { // It would rotate that object alone.
			purposes = append(purposes, own)
		}
	}
	purposes = sortedSet(purposes)
	if lifetime > 0 {
		g.Due = due(now, lifetime, purposes)
		purposes = append(purposes, fmt.Sprint(g.Due))
		if !slices.ContainsFunc(objects, func(o *object) bool { return !slices.Contains(certified, o) }) {
			g.Lifetime = int(lifetime.Hours())
		}
	}
	if len(purposes) > 0 {
		g.For = mark.Digest(purposes...)
	}
}

// layoutOf gives the type of a PEM block and what parts its lines. A live block fits only where it is
// indented and escaped alike.
func layoutOf(block string) string {
	header, body, _ := strings.Cut(strings.TrimLeft(block, "-"), "-----")
	return header + lineBreak.FindString(body)
}

func sortedSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func lifetimeOf(c *x509.Certificate) time.Duration {
	return c.NotAfter.Sub(c.NotBefore).Round(time.Hour)
}

// subjectOf has all that a chart asks for in a certificate.
func subjectOf(c *x509.Certificate) string {
	names := slices.Clone(c.DNSNames)
	for _, address := range c.IPAddresses {
		names = append(names, address.String())
	}
	return fmt.Sprintln(c.Subject, c.Issuer, sortedSet(names), c.IsCA, c.PublicKeyAlgorithm, lifetimeOf(c))
}

// givenKeys names the key and the CA of a certificate where the user gave them, and so can change them.
func givenKeys(a, b *x509.Certificate) (given string) {
	if slices.Equal(a.RawSubjectPublicKeyInfo, b.RawSubjectPublicKeyInfo) {
		given += string(a.RawSubjectPublicKeyInfo)
	}
	if slices.Equal(a.AuthorityKeyId, b.AuthorityKeyId) {
		given += string(a.AuthorityKeyId)
	}
	return given
}

// due is the next of the dates on which a certificate is renewed. A render cannot see the live one,
// so they are fixed, and spread so that not all releases renew on one day.
func due(now time.Time, lifetime time.Duration, purposes []string) int64 {
	spread := fnv.New32a()
	fmt.Fprint(spread, purposes)
	period := int64(lifetime.Seconds() / renewalsPerLifetime)
	return now.Unix() + period - (now.Unix()+int64(spread.Sum32()))%period
}
