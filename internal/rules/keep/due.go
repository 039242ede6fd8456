package keep

import (
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/pki"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// judgeCertificates looks at live certificates that no mark may have seen made, as when the marks are new.
//
// All objects of a group must agree, and one may hold the CA alone. So the CA decides where there is
// one, by when it was made, which is when its certificates were. Where others would decide otherwise,
// the write is refused.
func judgeCertificates(group *mark.Group, parts []*part, now time.Time) (renewed, refusal string) {
	var due, stale *part
	var why string
	hasCA := slices.ContainsFunc(parts, func(p *part) bool { return slices.ContainsFunc(pki.Read(p.live).Certificates, isCA) })
	for _, p := range parts {
		live := pki.Read(p.live)
		for _, certificate := range live.Certificates {
			if !isDue(certificate, group, p.was == nil, now) || p.live == p.wanted {
				continue
			}
			stale, why = p, "the live certificate is near its end"
			if certificate.IsCA || !hasCA {
				due = p
			}
		}
		if stale == nil && p.was == nil && len(live.Certificates) > 0 && !slices.Equal(live.Names(), pki.Read(p.wanted).Names()) {
			stale, why = p, "the new certificate has other names than the live one"
		}
	}
	switch {
	case stale == nil:
		return "", ""
	case !group.Shared() || due != nil && group.Lifetime > 0:
		return why, ""
	default:
		return "", fmt.Sprintf("Cannot keep %s, as %s, nor renew it without its CA in other objects", list([]rawjson.Pointer{stale.of.at}), why)
	}
}

func isCA(certificate *x509.Certificate) bool { return certificate.IsCA }

// isDue is true for a certificate that would not last until its group's date. One that is marked for
// the first time is due in the last third of its life too, since the pods roll in that deploy.
func isDue(certificate *x509.Certificate, group *mark.Group, unmarked bool, now time.Time) bool {
	shortened := *certificate
	if end := certificate.NotBefore.Add(time.Duration(group.Lifetime) * time.Hour); group.Lifetime > 0 && end.Before(certificate.NotAfter) {
		shortened.NotAfter = end
	}
	return shortened.NotAfter.Unix() <= group.Due || unmarked && !now.Before(pki.RenewAt(&shortened))
}
