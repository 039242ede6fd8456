package helm

import (
	"crypto/sha256"
	"encoding/base64"

	"k8s.io/apimachinery/pkg/util/validation"
)

// IsReleaseName says whether Helm could have a release of that name.
func IsReleaseName(name string) bool {
	return len(validation.IsDNS1123Subdomain(name)) == 0 && len(validation.IsValidLabelValue(name)) == 0
}

// SecretDigests has a digest of each value of a Secret, by its key.
type SecretDigests map[string][sha256.Size]byte

// Secrets gives the Secrets that the chart rendered, by name.
func (r Release) Secrets() map[string]SecretDigests {
	secrets := map[string]SecretDigests{}
	for rendered := range r.Objects() {
		if rendered.Kind != "Secret" {
			continue
		}
		digests := SecretDigests{}
		for key, value := range rendered.Document.Get("data").All() {
			digests[key.Str] = sha256.Sum256([]byte(value.Str))
		}
		for key, value := range rendered.Document.Get("stringData").All() {
			digests[key.Str] = sha256.Sum256(base64.StdEncoding.AppendEncode(nil, []byte(value.Str)))
		}
		secrets[rendered.Name] = digests
	}
	return secrets
}
