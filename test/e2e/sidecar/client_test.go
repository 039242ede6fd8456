package sidecar

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/syncgov/syncgov/internal/rules/sidecar"
	"github.com/syncgov/syncgov/test/cluster"
)

func TestTheCredentialIsTheClientsAlone(t *testing.T) {
	c := begin(t)
	pod := c.RunPod(client().String(), nil)
	assert.NoFileExists(t, filepath.Join(pod.AccountDir(sidecar.Name), "token"))
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(pod.AccountDir("main"), name))
		require.NoError(t, err)
		return string(content)
	}
	assert.Equal(t, c.Namespace, read("namespace"))

	_, err := coreclient.NewForConfigOrDie(rest.AnonymousClientConfig(pod.Config("main"))).Secrets("").List(t.Context(), metav1.ListOptions{})
	assert.True(t, apierrors.IsForbidden(err), err)
	require.ErrorContains(t, err, "system:anonymous")

	assert.Contains(t, pod.Inside("main").Kubectl("auth", "whoami"), c.Namespace+":controller")
	assert.NotContains(t, pod.Sidecar.Log(), read("token"))
}

// startKubelet registers a node whose log has a line for each one sent, and whose exec and
// port-forward echo.
func startKubelet(t *testing.T, c *cluster.Cluster, lines <-chan string) (node string) {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if r.Header.Get("Upgrade") == "" {
			_ = control.Flush()
			select {
			case line := <-lines:
				_, _ = io.WriteString(w, line)
			case <-r.Context().Done():
			}
		} else if connection, buffered, err := control.Hijack(); err == nil {
			defer connection.Close()
			_, _ = io.WriteString(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n")
			_, _ = io.Copy(connection, buffered)
		}
	}))
	t.Cleanup(kubelet.Close)
	host, port, _ := net.SplitHostPort(kubelet.Listener.Addr().String())
	c.In("").Create("/api/v1/nodes", fmt.Sprintf(`{metadata: {name: %s},
  status: {addresses: [{type: InternalIP, address: %q}], daemonEndpoints: {kubeletEndpoint: {Port: %s}}}}`, c.Namespace, host, port))
	return c.Namespace
}

func TestExecPortForwardAndFollowedLogsOutlastTheTimeout(t *testing.T) {
	c, lines := begin(t), make(chan string, 1)
	manifest := client("syncgov.io/callTimeout=1s")
	manifest.Spec = "nodeName: " + startKubelet(t, c, lines)
	pod := c.RunPod(manifest.String(), nil)
	config := pod.Config("main")

	logs, err := coreclient.NewForConfigOrDie(config).Pods(c.Namespace).GetLogs("client", &corev1.PodLogOptions{Container: "main", Follow: true}).Stream(t.Context())
	require.NoError(t, err)
	defer logs.Close()

	config.NextProtos = []string{"http/1.1"}
	transport, err := rest.TransportFor(config)
	require.NoError(t, err)
	var sessions []io.ReadWriter
	for _, path := range []string{"client/exec?container=main&command=cat&stdin=true&stdout=true", "client/portforward?ports=80"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, config.Host+c.Path(cluster.Pods, path), nil)
		require.NoError(t, err)
		request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}}
		response, err := transport.RoundTrip(request)
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusSwitchingProtocols, response.StatusCode)
		sessions = append(sessions, response.Body.(io.ReadWriter))
	}

	c.Throughout(3*time.Second, "no deadline is hit", func() bool { return pod.Sidecar.Metric("syncgov_proxy_deadlines_exceeded_total") == 0 })
	lines <- "late\n"
	streams := []io.Reader{logs}
	for _, session := range sessions {
		_, err := io.Copy(session, strings.NewReader("late\n"))
		require.NoError(t, err)
		streams = append(streams, session)
	}
	for _, stream := range streams {
		line, err := bufio.NewReader(stream).ReadString('\n')
		require.NoError(t, err)
		assert.Equal(t, "late\n", line)
	}
}
