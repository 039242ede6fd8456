// Package clitest sets up an in-memory cluster for the tests of commands.
package clitest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Now is the time of every test.
var Now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// Ago writes a time before Now, quoted for YAML.
func Ago(age time.Duration) string { return rawjson.Quote(Now.Add(-age).Format(time.RFC3339)) }

// Collectors is a custom resource that keeps its count at spec.pool.size.
var Collectors = apiclient.Resource{Group: "example.com", Version: "v1", Resource: "collectors"}

// Cluster has the namespace shop, and no syncgov.
type Cluster struct {
	*apitest.Server
	// Address also answers discovery.
	Address *rest.Config

	tb testing.TB
}

// New starts a cluster, which stops when the test ends.
func New(tb testing.TB) *Cluster {
	tb.Helper()
	server := apitest.New(tb)
	c := &Cluster{Server: server, tb: tb, Address: server.WithDiscovery(metav1.APIResource{Group: Collectors.Group, Version: Collectors.Version, Name: Collectors.Resource, Kind: "Collector"})}
	c.Label("shop", "")
	c.Put(apiclient.CRDs, `{metadata: {name: collectors.example.com}, spec: {group: example.com, scope: Namespaced, names: {kind: Collector, plural: collectors},
		versions: [{name: v1, served: true, storage: true, subresources: {scale: {specReplicasPath: .spec.pool.size}}}]}}`)
	return c
}

// Label stores a namespace with the labels of a YAML flow mapping.
func (c *Cluster) Label(namespace, labels string) {
	c.Put(apiclient.Namespaces, fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}`, namespace, labels))
}

// Install stores what the chart and a running leader leave in a cluster.
func (c *Cluster) Install(configuration string) {
	c.Put(apiclient.ConfigMaps, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, data: {config.yaml: %q},
		metadata: {name: syncgov, namespace: syncgov-system, labels: {app.kubernetes.io/name: syncgov, app.kubernetes.io/component: config}}}`, configuration))
	c.Put(apiclient.MutatingWebhooks, `{metadata: {name: syncgov, labels: {app.kubernetes.io/name: syncgov}}, webhooks: [{clientConfig: {service: {namespace: syncgov-system}}}]}`)
	c.Put(apiclient.ValidatingWebhooks, `{metadata: {name: syncgov}, webhooks: [{clientConfig: {caBundle: Y2E=}}]}`)
	c.Put(apiclient.Leases, `{metadata: {name: syncgov, namespace: syncgov-system}, spec: {holderIdentity: a, leaseDurationSeconds: 30, renewTime: `+Ago(0)+`}}`)
}

// Forbid refuses every call on some resources.
func (c *Cluster) Forbid(resources ...apiclient.Resource) {
	c.Fail(func(call apitest.Call) *apierrors.StatusError {
		if slices.Contains(resources, call.Resource) {
			return Refusal(call)
		}
		return nil
	})
}

// Refusal is RBAC's answer to a call.
func Refusal(call apitest.Call) *apierrors.StatusError {
	return apierrors.NewForbidden(schema.GroupVersionResource(call.Resource).GroupResource(), call.Name, errors.New("no right"))
}

// Open looks at the cluster, with planned values unless they are empty.
func (c *Cluster) Open(planned string) *inventory.Inventory {
	c.tb.Helper()
	var values *config.Config
	var err error
	if planned != "" {
		values, err = config.Parse([]byte(planned))
		require.NoError(c.tb, err)
	}
	opened, err := inventory.Open(c.tb.Context(), c.Address, values)
	require.NoError(c.tb, err)
	return opened
}

// Revision is one revision of the Helm release web in shop.
type Revision struct {
	Number           int
	Status, Manifest string
	Age              time.Duration
	InConfigMap      bool
}

// PutRevision stores a revision as Helm does, and returns where.
func (c *Cluster) PutRevision(r Revision) apiclient.Target {
	c.tb.Helper()
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := fmt.Fprintf(writer, `{"name":"web","version":%d,"chart":{"metadata":{"name":"web"}},"config":{"id":9007199254740993},"info":{"status":%q,"last_deployed":%s},"manifest":%s}`,
		r.Number, r.Status, Ago(r.Age), rawjson.Quote(r.Manifest))
	require.NoError(c.tb, errors.Join(err, writer.Close()))
	resource, kind, packed := apiclient.ConfigMaps, "ConfigMap", base64.StdEncoding.EncodeToString(compressed.Bytes())
	if !r.InConfigMap {
		resource, kind, packed = apiclient.Secrets, "Secret", base64.StdEncoding.EncodeToString([]byte(packed))
	}
	target := resource.Named("shop", fmt.Sprintf("sh.helm.release.v1.web.v%d", r.Number))
	c.Put(resource, fmt.Sprintf(`{apiVersion: v1, kind: %s, data: {release: %s},
		metadata: {name: %s, namespace: shop, creationTimestamp: %s, labels: {owner: helm, name: web, version: "%d", status: %s}}}`,
		kind, packed, target.Name, Ago(r.Age), r.Number, r.Status))
	return target
}

// PutWeb stores the Deployment web in shop. Its metadata is further members of a YAML flow mapping.
func (c *Cluster) PutWeb(replicas int, metadata ...string) {
	c.Put(apiclient.Deployments, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, spec: {replicas: %d}, metadata: {name: web, namespace: shop, %s}}`,
		replicas, strings.Join(metadata, ", ")))
}

// PutHPA stores an HPA for an object named web in shop.
func (c *Cluster) PutHPA(apiVersion, kind, status string) {
	c.Put(apiclient.HPAs, fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: shop},
		spec: {scaleTargetRef: {apiVersion: %s, kind: %s, name: web}}, status: {%s}}`, apiVersion, kind, status))
}

// PutApplication stores an Application in argocd. Its metadata and the rest are members of YAML flow mappings.
func (c *Cluster) PutApplication(name, metadata, rest string) {
	c.Put(apiclient.Applications, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, namespace: argocd, %s}, %s}`, name, metadata, rest))
}

// Syncing is the rest of an Application whose sync waits for a hook.
func Syncing(age time.Duration) string {
	return `operation: {sync: {revision: 9964e4e}}, status: {operationState: {phase: Running, startedAt: ` + Ago(age) +
		`, message: "waiting for completion of hook batch/Job/db-migrate", operation: {sync: {revision: 9964e4e}}}}`
}
