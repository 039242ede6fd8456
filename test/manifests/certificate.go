package manifests

import "fmt"

// KeptCertificateChart generates a certificate for the host web, and keeps it.
const KeptCertificateChart = `
{{- $pair := genSelfSignedCert "web" nil (list "web") 365 }}
apiVersion: v1
kind: Secret
metadata: {name: web, annotations: {syncgov.io/keep: "/data/tls.crt,/data/tls.key"}}
data: {tls.crt: {{ b64enc $pair.Cert }}, tls.key: {{ b64enc $pair.Key }}}
`

// Aged is a patch for that chart's Secret. With an old certificate, it stands for the months since the deploy.
func Aged(certificate, key string) string {
	return fmt.Sprintf(`{metadata: {annotations: {syncgov.io/rotate: aged}}, stringData: {tls.crt: %q, tls.key: %q}}`, certificate, key)
}
