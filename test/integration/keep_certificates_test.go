package integration

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// certificateChart generates all of its Secret, unless values give it a certificate to start with.
const certificateChart = `
{{- $ca := genCA "ca" 365 }}
{{- $pair := genSignedCert .Values.host nil (list .Values.host) 365 $ca }}
apiVersion: v1
kind: Secret
metadata:
  name: web
  annotations: {syncgov.io/keep: "/data/ca.crt,/data/tls.crt,/data/tls.key,/data/password"}
data:
  ca.crt: {{ default $ca.Cert .Values.ca | b64enc }}
  tls.crt: {{ default $pair.Cert .Values.cert | b64enc }}
  tls.key: {{ default $pair.Key .Values.key | b64enc }}
  password: {{ randAlphaNum 24 | b64enc }}
`

// pinCertificate returns the flag that gives a chart a certificate of some age for the host web.
func pinCertificate(t *testing.T, c *cluster.Cluster, life pkitest.Days) string {
	ca := pkitest.CA(t, "ca", life)
	pair := ca.Issue(t, life, "web")
	return "--values=" + c.WriteFile(c.Unique("values"), fmt.Sprintf("{host: web, ca: %q, cert: %q, key: %q}", ca.Cert, pair.Cert, pair.Key))
}

// requireServes does what a client and a server would do with the Secret.
func requireServes(t *testing.T, c *cluster.Cluster, host string) {
	data := c.Get(cluster.Secrets, "web").Get("data").Map()
	pair, err := tls.X509KeyPair([]byte(cluster.Decode(data["tls.crt"].Str)), []byte(cluster.Decode(data["tls.key"].Str)))
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(cluster.Decode(data["ca.crt"].Str)))
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
	require.NoError(t, err)
}

func TestADeployRenewsAKeptCertificate(t *testing.T) {
	t.Parallel()
	for name, helm := range helms {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			chart := c.WriteChart(certificateChart)
			c.Helm(helm, "install", "web", chart, pinCertificate(t, c, pkitest.Days{From: -366, To: -1}))
			passwords, certificates := c.Record(cluster.Secrets, "web", "data.password"), c.Record(cluster.Secrets, "web", `data.tls\.crt`)
			for i, step := range []struct {
				host, says string
				renewals   int
			}{
				{"web", "because the live certificate expired", 1},
				{"web", "Kept the live value of /data/ca.crt", 1},
				{"www", "has other names", 2},
			} {
				assert.Contains(t, c.Helm(helm, "upgrade", "web", chart, "--set=host="+step.host), step.says)
				assert.Len(t, certificates(), 1+step.renewals, i)
				requireServes(t, c, step.host)
			}

			t.Log("A rollback does not bring the expired one back")
			c.Helm(helm, "rollback", "web", "1")
			requireServes(t, c, "www")
			assert.Len(t, passwords(), 1)
		})
	}
}

const webhookChart = `
{{- $ca := genCA "ca" 365 }}
{{- $pair := genSignedCert "web" nil (list "web") 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: web, annotations: {{ toJson .Values.annotations }}}
data:
  tls.crt: {{ default $pair.Cert .Values.cert | b64enc }}
  tls.key: {{ default $pair.Key .Values.key | b64enc }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}}
webhooks:
  - name: no-rules.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: web, namespace: {{ .Release.Namespace }}}, caBundle: {{ default $ca.Cert .Values.ca | b64enc }}}
`

func TestACertificateWhoseCAIsInAWebhookConfiguration(t *testing.T) {
	c := begin(t)
	chart := c.WriteChart(webhookChart)
	render := func(flags ...string) string {
		return c.WriteFile(c.Unique("render"), c.Helm(tools.Helm4, append([]string{"template", "web", chart}, flags...)...))
	}
	compared := c.Syncgov("check", "--compare", render(), render(), "-o", "json").Stdout
	assert.Equal(t, "[]", gjson.Get(compared, "findings.#.keep").Raw)
	require.Contains(t, compared, "Set them in the chart's values")

	keep := "--values=" + c.WriteFile(c.Unique("values"), `{annotations: {syncgov.io/keep: "/data/tls.crt,/data/tls.key"}}`)
	refused := c.Syncgov("check", render(keep))
	assert.Equal(t, 1, refused.Code)
	assert.Contains(t, refused.Stdout, "keep neither")

	pinned := pinCertificate(t, c, pkitest.Fresh)
	assert.Zero(t, c.Syncgov("check", "--compare", render(pinned), render(pinned)).Code)

	t.Log("doctor finds the two once they have parted, and its cure joins them again")
	t.Cleanup(func() { c.Delete(cluster.ValidatingWebhooks, c.Namespace) })
	for range 2 {
		c.Helm(tools.Helm4, "upgrade", "--install", "web", chart, keep)
	}
	findings := doctorOn(c, "keep")
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Get("message").Str, "does not match the caBundle")
	for range 2 {
		c.Helm(tools.Helm4, "upgrade", "web", chart, pinned)
	}
	assert.Empty(t, doctorOn(c, "keep"))
}

func TestDoctorsCureForACertificateNearItsEnd(t *testing.T) {
	c := begin(t)
	chart, life := c.WriteChart(manifests.KeptCertificateChart), pkitest.Days{From: -300, To: 65}
	c.Helm(tools.Helm3, "install", "web", chart)
	old := pkitest.CA(t, "ca", life).Issue(t, life, "web")
	c.Patch(cluster.Secrets, "web", manifests.Aged(old.Cert, old.Key))
	findings := doctorOn(c, "keep")
	require.Len(t, findings, 1)
	require.Contains(t, findings[0].Get("message").Str, "expires on ")

	c.Helm(tools.Helm3, strings.Fields(strings.Replace(findings[0].Get("fix").Str, "CHART", chart, 1))[1:]...)
	assert.Empty(t, doctorOn(c, "keep"))
}
