package integration

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// steadyLoad makes writes that need the webhook, until the returned function checks that all went well.
func steadyLoad(t *testing.T, c *cluster.Cluster) (finish func()) {
	name := c.Unique("load")
	c.Create(cluster.ConfigMaps, manifests.ConfigMap(name, "live", "syncgov.io/keep=/data/value"))
	var calls atomic.Int64
	var writers sync.WaitGroup
	stop, failures := make(chan struct{}), make([]error, 3)
	for i := range failures {
		writers.Go(func() {
			for pace := time.Tick(20 * time.Millisecond); failures[i] == nil; calls.Add(1) {
				select {
				case <-stop:
					return
				case <-pace:
				}
				answer, err := c.TryPatch(cluster.ConfigMaps, name+"?dryRun=All", `{"data":{"value":"other"}}`)
				if failures[i] = err; err == nil && answer.Get("data.value").Str != "live" {
					failures[i] = errors.New("a write passed unjudged")
				}
			}
		})
	}
	return func() {
		close(stop)
		writers.Wait()
		require.NoError(t, errors.Join(failures...))
		require.Greater(t, calls.Load(), int64(20))
	}
}

// trustAsAPIServer verifies a pod's certificate as the API server does.
func trustAsAPIServer(c *cluster.Cluster) *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(caBundle(c)))
	return &tls.Config{RootCAs: roots, ServerName: "syncgov.syncgov-system.svc", MinVersion: tls.VersionTLS13}
}

func caBundle(c *cluster.Cluster) string {
	return cluster.Decode(c.Get(cluster.MutatingWebhooks, "syncgov").Get("webhooks.0.clientConfig.caBundle").Str)
}

func TestTwoReplicas(t *testing.T) {
	c := ownCluster(t)
	syncgov := c.Install(cluster.InstallOptions{Values: "{webhook: {failurePolicy: Fail, shutdownDelay: 2s}, leaderElection: {leaseDuration: 6s}}"})
	require.Len(t, syncgov.Pods, 2)

	t.Log("A rolling restart drops no call")
	finish := steadyLoad(t, c)
	syncgov.Roll()
	syncgov.Roll()
	finish()

	t.Log("The leader dies just before a deadline")
	leader := syncgov.Leader()
	startSync(c, manifests.Application{Name: "app", Annotations: []string{"syncgov.io/syncTimeout=1m"}}, 57*time.Second)
	leader.Kill()
	require.Equal(t, "Running", phase(c, "app"))
	c.AwaitField(cluster.Applications, "app", manifests.Phase, "Terminating")
	c.AwaitEvent("app", "SyncTimedOut")
	assert.Equal(t, 1, c.Writes(cluster.SyncgovUser, "app"))
	governs(c) // The survivor admits as well.
}

func TestItFailsOpenAndSaysSo(t *testing.T) {
	c := ownCluster(t)
	syncgov := c.Install(cluster.InstallOptions{Values: "{webhook: {selfCheckInterval: 1s}, leaderElection: {leaseDuration: 3m}}"})
	leader := syncgov.Leader()
	c.Await("the self-check passes", func() bool { return leader.Metric("syncgov_webhook_reachable") == 1 })
	assert.Contains(t, c.Syncgov("doctor").Stdout, "The API server reaches the webhook.")
	c.Create(cluster.ConfigMaps, manifests.ConfigMap("kept", "live", "syncgov.io/keep=/data/value"))

	passesUnjudged := func(value string) {
		answer, err := c.TryPatch(cluster.ConfigMaps, "kept?timeout=5s", `{data: {value: `+value+`}}`)
		require.NoError(t, err, "the write must pass before the client gives up")
		assert.Equal(t, value, answer.Get("data.value").Str)
	}
	for _, pod := range syncgov.Pods {
		pod.Freeze()
	}
	passesUnjudged("frozen")
	for _, pod := range syncgov.Pods {
		pod.Thaw()
	}

	c.Delete(cluster.ValidatingWebhooks, "syncgov")
	c.Await("doctor misses the validating half", func() bool { return strings.Contains(c.Syncgov("doctor").Stdout, "It is missing or has no CA") })

	t.Log("The pods are fine, but the API server cannot get to them")
	c.Kubectl("patch", "mutatingwebhookconfiguration", "syncgov", "--type=json", `--patch=[{"op":"replace","path":"/webhooks/0/clientConfig/service/name","value":"missing"}]`)
	c.Await("the self-check fails", func() bool { return strings.Contains(leader.Scrape(), "\nsyncgov_webhook_reachable 0") })
	doctor := c.Syncgov("doctor")
	assert.Contains(t, doctor.Stdout, "does not reach the webhook")
	assert.Equal(t, 1, doctor.Code)

	for _, pod := range slices.Clone(syncgov.Pods) {
		pod.Kill()
	}
	passesUnjudged("down")
}

func TestHostileRequestsGetAQuickRefusal(t *testing.T) {
	c := begin(t)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trustAsAPIServer(c), ExpectContinueTimeout: time.Minute}}
	for body, want := range map[string]int{
		"":                              http.StatusBadRequest,
		`{"request":{"uid":"cut short"`: http.StatusBadRequest,
		`{"request":{"uid":"deep","object":` + strings.Repeat("[", 3<<20) + strings.Repeat("]", 3<<20) + "}}": http.StatusBadRequest,
		strings.Repeat(" ", 8<<20): http.StatusRequestEntityTooLarge,
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, fmt.Sprintf("https://%s/mutate/objects", shared.Pods[0].Address("webhook")), strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Expect", "100-continue")
		response, err := client.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, want, response.StatusCode)
	}
	governs(c)
}

func TestAPodIsNotReadyBeforeItsCachesAreFilled(t *testing.T) {
	c := ownCluster(t)
	proxy := c.NewProxy()
	proxy.Withhold(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/horizontalpodautoscalers") })
	pod := c.Install(cluster.InstallOptions{Via: proxy, NoPods: true}).Launch(1)[0]
	c.Await("all else is ready", func() bool {
		checks, _ := pod.Fetch("health", "/readyz?verbose")
		return strings.Contains(checks, "[+]certificate ok") && proxy.Holding.Load() > 0
	})
	c.Throughout(calm, "the pod is not ready", func() bool { return !pod.Ready() })
	proxy.Withhold(nil)
	proxy.Cut()
	pod.AwaitReady()
}
