package integration

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

// served makes a new connection, which the API server seldom does, and returns the pod's certificate.
func served(t *testing.T, pod *cluster.Pod, trust *tls.Config) *x509.Certificate {
	connection, err := (&tls.Dialer{Config: trust}).DialContext(t.Context(), "tcp", pod.Address("webhook"))
	require.NoError(t, err)
	defer connection.Close()
	secured, _ := connection.(*tls.Conn)
	return secured.ConnectionState().PeerCertificates[0]
}

// issuers names the CA of each pod's certificate, and checks that the API server would trust it.
func issuers(t *testing.T, syncgov *cluster.Release) (names []string) {
	for _, pod := range syncgov.Pods {
		names = append(names, served(t, pod, trustAsAPIServer(syncgov.Cluster)).Issuer.CommonName)
	}
	return names
}

func TestLeafAndCARotateWithoutAFailedCall(t *testing.T) {
	c := ownCluster(t)
	syncgov := c.Install(cluster.InstallOptions{Values: "{webhook: {failurePolicy: Fail}, certs: {caLifetime: 30s, leafLifetime: 12s}}"})
	finish := steadyLoad(t, c)
	authorities, leaves := map[string]bool{}, map[string]bool{}
	c.Await("a third CA is in use", func() bool {
		for _, pod := range syncgov.Pods {
			leaf := served(t, pod, trustAsAPIServer(c))
			authorities[leaf.Issuer.CommonName], leaves[leaf.SerialNumber.String()] = true, true
		}
		return len(authorities) == 3
	})
	finish()
	assert.Greater(t, len(leaves), 2*len(authorities), "leaves are renewed under one CA too")
	c.Await("the old CAs have left the bundle", func() bool { return strings.Count(caBundle(c), "BEGIN") == 1 })
	assert.Positive(t, syncgov.Pods[0].Metric("syncgov_certificate_expiry_timestamp_seconds", "certificate=ca"))
}

func TestCertificatesHeal(t *testing.T) {
	c := ownCluster(t)
	const values = "{webhook: {failurePolicy: Fail, shutdownDelay: 2s}, certs: {leafLifetime: 30s}, replicaCount: 4}"
	syncgov := c.Install(cluster.InstallOptions{Values: values})
	first := issuers(t, syncgov)
	assert.Equal(t, []string{first[0], first[0], first[0], first[0]}, first, "racing first starts agree on one CA")
	assert.Equal(t, 1, strings.Count(caBundle(c), "BEGIN"))
	syncgov.Pods[0].Stop()
	syncgov.Pods[0].Stop()

	finish := steadyLoad(t, c)
	for name, damage := range map[string]func(){
		"deleted": func() { syncgov.Delete(cluster.Secrets, "syncgov-ca") },
		"corrupt": func() { syncgov.Patch(cluster.Secrets, "syncgov-ca", `{stringData: {ca.key: garbage}}`) },
	} {
		old := issuers(t, syncgov)[0]
		damage()
		c.Await("both pods use the CA that replaces the "+name+" one", func() bool {
			now := issuers(t, syncgov)
			return now[0] != old && now[0] == now[1]
		})
	}
	bundle := caBundle(c)
	syncgov.Upgrade(values)
	assert.Equal(t, bundle, caBundle(c))
	finish()

	for _, kind := range []string{"mutatingwebhookconfiguration", "validatingwebhookconfiguration"} {
		c.Kubectl("patch", kind, "syncgov", "--type=json", `--patch=[{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}]`)
	}
	c.AwaitField(cluster.ValidatingWebhooks, "syncgov", "webhooks.0.clientConfig.caBundle", cluster.Encode(bundle))
	syncgov.AwaitReachable()
}

func TestCertManager(t *testing.T) {
	c := ownCluster(t)
	c.InstallCRDs(tools.CertManagerCRDs)
	c.Apply(c.In("default").Helm(tools.Helm4, "template", "own", cluster.Chart(), "--show-only=templates/cert-manager.yaml",
		"--set=certs.mode=cert-manager,certs.issuerRef.name=corporate,certs.issuerRef.kind=ClusterIssuer"), "--validate=strict")
	assert.JSONEq(t, `[{"kind":"ClusterIssuer","name":"corporate"}]`, c.Get(cluster.Certificates, "").Get("items.#.spec.issuerRef").Raw)

	syncgov := c.Install(cluster.InstallOptions{Values: "{certs: {mode: cert-manager}, webhook: {failurePolicy: Fail}}", NoPods: true})
	assert.NotZero(t, c.TryKubectl("", "auth", "can-i", "patch", "mutatingwebhookconfigurations/syncgov", "--as="+cluster.SyncgovUser).Code)
	pod := syncgov.Launch(1)[0]
	syncgov.Patch(cluster.Certificates, "syncgov/status", `{status: {conditions: [{type: Ready, status: "False", reason: Pending, message: the issuer is not ready}]}}`)
	c.Await("the pod says why it has no certificate", func() bool {
		why, _ := pod.Fetch("health", "/readyz/certificate")
		return strings.Contains(why, "Certificate syncgov-system/syncgov is not ready (Pending): the issuer is not ready")
	})

	// The test plays cert-manager, its CA injector and the kubelet.
	spec := syncgov.Get(cluster.Certificates, "syncgov").Get("spec")
	var trusted string
	issue := func() *x509.Certificate {
		chain, key, err := certutil.GenerateSelfSignedCertKey(spec.Get("dnsNames.0").Str, nil, nil)
		require.NoError(t, err)
		trusted += string(chain)
		for kind, resource := range map[string]cluster.Resource{"mutating": cluster.MutatingWebhooks, "validating": cluster.ValidatingWebhooks} {
			configuration := c.Get(resource, "syncgov")
			require.Equal(t, "syncgov-system/syncgov", configuration.Get(`metadata.annotations.cert-manager\.io/inject-ca-from`).Str)
			var entries []string
			for _, name := range configuration.Get("webhooks.#.name").Array() {
				entries = append(entries, fmt.Sprintf(`{"name":%s,"clientConfig":{"caBundle":%q}}`, name.Raw, cluster.Encode(trusted)))
			}
			c.Kubectl("patch", kind+"webhookconfiguration", "syncgov", `--patch={"webhooks":[`+strings.Join(entries, ",")+`]}`)
		}
		syncgov.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {tls.crt: %q, tls.key: %q}}`, spec.Get("secretName").Str, chain, key))
		syncgov.ProjectVolumes()
		certificates, err := certutil.ParseCertsPEM(chain)
		require.NoError(t, err)
		return certificates[0]
	}
	issue()
	pod.AwaitReady()
	syncgov.AwaitReachable()

	renewed := issue()
	c.Await("the renewed certificate is served", func() bool { return served(t, pod, trustAsAPIServer(c)).Equal(renewed) })
	assert.InDelta(t, renewed.NotAfter.Unix(), pod.Metric("syncgov_certificate_expiry_timestamp_seconds"), 0)
}
