package node

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"

	"github.com/syncgov/syncgov/internal/rules/sidecar"
	"github.com/syncgov/syncgov/test/cluster"
)

// startMesh runs the stand-in's webhook, and returns a function that registers it for one namespace.
// Inbound traffic to the sidecar's port leads to the mesh's proxy from a pod's first moment, as under
// a mesh's CNI plugin. The other tests reach that port from inside their pods.
func startMesh(t *testing.T, c *cluster.Cluster) (register func(name string, in *cluster.Cluster)) {
	image := c.LoadProgram("./test/node/mesh")
	cert, key, err := certutil.GenerateSelfSignedCertKey("mesh."+c.Namespace+".svc", nil, nil)
	require.NoError(t, err)
	c.Create(cluster.Services, "{metadata: {name: mesh}, spec: {selector: {app: mesh}, ports: [{port: 443, targetPort: 15006}]}}")
	runPod(c, "mesh", "labels: {app: mesh}", fmt.Sprintf("containers: [{name: main, image: %[1]q, args: [inject, %[1]q], env: [{name: CERT, value: %q}, {name: KEY, value: %q}]}]", image, cert, key))

	redirect := c.OnNode("nft", fmt.Sprintf("table ip mesh { chain inbound { type nat hook output priority -100; tcp dport %d dnat to :15006; }; }", sidecar.MetricsPort))
	require.Zero(t, redirect.Code, redirect.String())
	return func(name string, in *cluster.Cluster) {
		in.In("").Create(cluster.MutatingWebhooks, fmt.Sprintf(`{metadata: {name: %s-%s}, webhooks: [{name: mesh.example.com, sideEffects: None, admissionReviewVersions: [v1],
			clientConfig: {service: {namespace: %s, name: mesh}, caBundle: %s}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}},
			rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]}`, name, in.Namespace, c.Namespace, cluster.Encode(string(cert))))
		in.Await("the mesh injects", func() bool {
			pod, _ := in.Do(http.MethodPost, in.Path(cluster.Pods, "")+"?dryRun=All", "application/json",
				cluster.ToJSON("{metadata: {name: p}, spec: {"+quickPod+", containers: [{name: main, image: app, resources: {limits: {memory: 1Mi}}}]}}"))
			return pod.Get("spec.initContainers").Exists()
		})
	}
}

func TestAPodStartsInAMeshInEitherOrderOfInjection(t *testing.T) {
	register := startMesh(t, beginWithClient(t))
	main := "containers: [" + user("main", "watch", "resources: {limits: {memory: 100Mi}}") + "]"
	// The API server calls webhooks in the order of their configurations' names.
	for _, name := range []string{"before-syncgov", "then-after-syncgov"} {
		t.Run(name, func(t *testing.T) {
			c := beginWithClient(t)
			register(name, c)
			assert.JSONEq(t, `["syncgov-proxy","mesh-proxy"]`, runPod(c, "client", asksForSidecar, main).Get("spec.initContainers.#.name").Raw)
			inside(c, "client", "main", "get")
			assert.Contains(t, inside(c, "client", "main", "metrics"), countedLists)
			c.Await("inbound traffic reaches the mesh", func() bool {
				return c.TryKubectl("", "get", "--raw", c.Path(cluster.Pods, fmt.Sprintf("client:%d/proxy/healthz", sidecar.MetricsPort))).Stdout == "mesh"
			})
		})
	}
	t.Run("a mesh that comes later takes the sidecar's quota", func(t *testing.T) {
		c := beginWithClient(t)
		register("then-after-syncgov", c)
		setMemoryQuota(c, "200Mi")
		assert.JSONEq(t, `["mesh-proxy"]`, runPod(c, "client", asksForSidecar, main).Get("spec.initContainers.#.name").Raw)
		inside(c, "client", "main", "get")
		assert.Contains(t, c.AwaitEvent("client", "InvalidSetting"), "ResourceQuota/team leaves too little memory")
	})
}
