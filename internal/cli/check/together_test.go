package check

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/internal/policy"
)

const (
	withWebhook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: web}, webhooks: [{clientConfig: {caBundle: CA64}}]}"
	withHook    = "{apiVersion: v1, kind: Secret, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}, data: {ca.crt: CA64}}"
	withCopy    = "{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: CATEXT}}"
	keptCopy    = "{apiVersion: v1, kind: ConfigMap, metadata: {name: ca, annotations: {syncgov.io/keep: /data}}, data: {ca.crt: CATEXT}}"
	keptPair    = "/data/tls.crt,/data/tls.key,/data/password"
)

// renderTLS writes a Secret with a new certificate and password, and another object with the CA.
func renderTLS(t *testing.T, ca pkitest.Pair, keep, other string) string {
	pair, encode := ca.Issue(t, pkitest.Fresh, "web"), func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	if keep != "" {
		keep = fmt.Sprintf("syncgov.io/keep: %q", keep)
	}
	file := filepath.Join(t.TempDir(), "render.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "---\n{apiVersion: v1, kind: Secret, metadata: {name: tls, annotations: {%s}}, data: {tls.crt: %s, password: %s}, stringData: {tls.key: %q}}\n---\n%s",
		keep, encode(pair.Cert), encode(file), pair.Key, strings.NewReplacer("CA64", encode(ca.Cert), "CATEXT", fmt.Sprintf("%q", ca.Cert)).Replace(other)), 0o600))
	return file
}

func TestAKeepThatWouldPartACertificateFromItsCA(t *testing.T) {
	generatedCA, fixedCA := pkitest.CA(t, "ca", pkitest.Fresh), pkitest.CA(t, "ca", pkitest.Days{From: -30, To: 3650})
	for name, test := range map[string]struct {
		ca                pkitest.Pair
		keep, other, want string
	}{
		"a webhook configuration": {generatedCA, keptPair, withWebhook, "names /data/tls.crt but not /webhooks/0/clientConfig/caBundle of Validating.*keep neither"},
		"a hook":                  {generatedCA, "/data,/data/tls.key", withHook, "but not /data/ca.crt of Secret/hook.*a hook is created anew"},
		"a copy":                  {generatedCA, keptPair, withCopy, "but not /data/ca.crt of ConfigMap/ca.*Keep both"},
		"its own key":             {generatedCA, "/data/tls.crt", "", "but not /data/tls.key of Secret/tls.*Keep both"},
		"a kept copy":             {generatedCA, keptPair, keptCopy, ""},
		"the password alone":      {generatedCA, "/data/password", withWebhook, ""},
		"a fixed CA":              {fixedCA, keptPair, withWebhook, ""},
	} {
		result, err := Paths([]string{renderTLS(t, test.ca, test.keep, test.other)}, nil, policy.Coverage{})
		require.NoError(t, err)
		if test.want == "" {
			assert.Empty(t, result.Findings, name)
		} else if assert.Len(t, result.Findings, 1, name) {
			assert.Regexp(t, "render.yaml:2: Secret/tls: .*"+test.want, result.Findings[0].String(), name)
		}
	}
}

func TestCompareKeepsAllOfAGroupOrNone(t *testing.T) {
	for name, test := range map[string]struct {
		keep, other string
		// want has the keep that each finding advises, and then what they say.
		want []string
		says string
	}{
		"a webhook configuration": {"", withWebhook, []string{"", "/data/password", ""}, "/data/tls.crt, /data/tls.key. Do not keep that: it belongs with /webhooks/0/clientConfig/caBundle"},
		"which is kept already":   {keptPair, withWebhook, []string{"", ""}, "Do not keep that"},
		"a hook":                  {"", withHook, []string{"", "/data/password", ""}, "belongs with /data/ca.crt of Secret/hook"},
		"a copy":                  {"", withCopy, []string{"/data/tls.crt,/data/password,/data/tls.key", "/data/ca.crt"}, "only a render through syncgov helm renews two objects together"},
	} {
		render := func() string { return renderTLS(t, pkitest.CA(t, "ca", pkitest.Fresh), test.keep, test.other) }
		result, err := Compare(render(), render(), nil, policy.Coverage{})
		require.NoError(t, err)
		var advised []string
		for _, finding := range result.Findings {
			advised = append(advised, finding.Keep)
		}
		assert.Equal(t, test.want, advised, name)
		assert.Contains(t, result.Findings[0].Message, test.says, name)
	}
}
