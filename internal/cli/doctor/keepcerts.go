package doctor

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/pki"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

const (
	// maxChain tells a certificate's chain from a bundle of roots, in which some are always old.
	maxChain = 5

	setInValues = "Set the certificate, its key and its CA in the chart's values, or let cert-manager issue them if the chart offers that."
)

// certificate is a value that holds one.
type certificate struct {
	pki.Material
	in *holder
	at rawjson.Pointer
}

// webhookCA is a caBundle that syncgov cannot keep, since admission never sees a webhook configuration.
type webhookCA struct {
	pki.Material
	in object.Ref
	// namespace is that of the webhook's Service.
	namespace string
}

func (e *examination) webhookCAs(ctx context.Context) (found []webhookCA, err error) {
	for _, resource := range []apiclient.Resource{apiclient.MutatingWebhooks, apiclient.ValidatingWebhooks} {
		_, listErr := e.Client.List(ctx, resource.In(""), func(o *object.Object) {
			for _, client := range o.Document.Get("webhooks.#.clientConfig").Array() {
				found = append(found, webhookCA{pki.Read(client.Get("caBundle").Str), o.Clone(), rawjson.Text(client.Get("service.namespace"))})
			}
		})
		err = cmp.Or(err, listErr)
	}
	return found, err
}

// certificatesIn finds those among some of an object's values.
func (e *examination) certificatesIn(ctx context.Context, h *holder, pointers []rawjson.Pointer) (found []certificate, err error) {
	whole, err := e.Lookup(ctx, h.target)
	for _, field := range []string{"data", "binaryData"} {
		for key, value := range rawjson.Member(whole.Document, field).All() {
			if at := (rawjson.Pointer{field, rawjson.Text(key)}); slices.ContainsFunc(pointers, at.Within) {
				if material := pki.Read(value.Str); len(material.Certificates) > 0 && len(material.Certificates) <= maxChain {
					found = append(found, certificate{material, h, at})
				}
			}
		}
	}
	return found, err
}

// keptCertificates gives at most one finding for each object.
func (e *examination) keptCertificates(ctx context.Context, kept []*holder, webhooks []webhookCA) (findings []Finding, err error) {
	all, err := inParallel(kept, func(h *holder) ([]certificate, error) {
		if h.Annotations.Has("cert-manager.io/certificate-name") { // keep yields to its renewals.
			return nil, nil
		}
		return e.certificatesIn(ctx, h, h.kept)
	})
	slices.SortStableFunc(all, func(a, b certificate) int { return a.FirstDue().NotAfter.Compare(b.FirstDue().NotAfter) })
	reported := map[*holder]bool{}
	for _, c := range all {
		if finding := cmp.Or(c.partedFromWebhook(webhooks), c.partedFromCopy(all), c.nearItsEnd(e.now)); finding.Message != "" && !reported[c.in] {
			finding.Level, finding.Object, reported[c.in] = Warning, named(c.in.Ref), true
			findings = append(findings, finding)
		}
	}
	return findings, err
}

func (c *certificate) nearItsEnd(now time.Time) Finding {
	due, ends := c.FirstDue(), "expires"
	if now.Before(pki.RenewAt(due)) {
		return Finding{}
	} else if now.After(due.NotAfter) {
		ends = "expired"
	}
	return Finding{Fix: deployerOf(&c.in.Object).redeploy(), Message: fmt.Sprintf(
		"The kept certificate in %s %s on %s. A deploy that brings a newer one renews it, with its key and CA; then restart the pods that read it, unless they roll.",
		c.at, ends, due.NotAfter.Format(time.DateOnly))}
}

// generatedWith finds a webhook configuration whose CA was made along with the certificate.
func (c *certificate) generatedWith(webhooks []webhookCA) *webhookCA {
	for i, webhook := range webhooks {
		if ca := webhook.FirstDue(); ca != nil && webhook.BelongsWith(c.Material) && pki.MadeTogether(c.FirstDue(), ca) {
			return &webhooks[i]
		}
	}
	return nil
}

// namesakeOfIssuer is true for a CA that has the name of the certificate's issuer, and did not issue it.
func (c *certificate) namesakeOfIssuer(ca pki.Material) bool {
	return len(ca.Certificates) > 0 && bytes.Equal(ca.Certificates[0].RawSubject, c.Certificates[0].RawIssuer) && !ca.BelongsWith(c.Material)
}

func (c *certificate) partedFromWebhook(webhooks []webhookCA) Finding {
	const fix = "Take the certificate, its key and its CA out of " + policy.AnnotationKeep + ", and deploy. To stop them from changing: " + setInValues
	if webhook := c.generatedWith(webhooks); webhook != nil {
		return Finding{Fix: fix, Message: fmt.Sprintf(
			"The CA of the kept certificate in %s is also in %s, which cannot be kept. If the chart generates them, the next deploy breaks that webhook.", c.at, webhook.in)}
	}
	trusted := slices.ContainsFunc(webhooks, func(webhook webhookCA) bool { return webhook.BelongsWith(c.Material) })
	for _, webhook := range webhooks {
		if !trusted && webhook.namespace == c.in.Namespace && c.namesakeOfIssuer(webhook.Material) {
			return Finding{Fix: fix, Message: fmt.Sprintf("The kept certificate in %s does not match the caBundle of %s, which cannot be kept.", c.at, webhook.in)}
		}
	}
	return Finding{}
}

// partedFromCopy finds a kept CA that has stayed behind, while the certificate in another object was renewed.
func (c *certificate) partedFromCopy(all []certificate) Finding {
	var renewed *certificate
	for i := range all {
		switch other := &all[i]; {
		case other.in.Namespace != c.in.Namespace || other.Certificates[0].IsCA:
		case other.BelongsWith(c.Material):
			return Finding{}
		case other.namesakeOfIssuer(c.Material) && deployerOf(&other.in.Object) == deployerOf(&c.in.Object):
			renewed = other
		}
	}
	if renewed == nil || !c.Certificates[0].IsCA {
		return Finding{}
	}
	return Finding{
		Message: fmt.Sprintf("The kept CA in %s did not issue the kept certificate in %s of %s, which names it.", c.at, renewed.at, renewed.in.Ref),
		Fix:     "Give both objects a new " + policy.AnnotationRotate + " in one deploy. That replaces their other kept values too.",
	}
}
