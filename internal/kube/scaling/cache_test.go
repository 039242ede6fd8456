package scaling

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	testclock "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

const hpa = `{metadata: {namespace: shop, name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`

const collectorCRD = `{metadata: {name: collectors.example.com}, spec: {group: example.com, scope: Namespaced,
  names: {kind: Collector, plural: collectors}, versions: [{name: v1, served: true, subresources: {scale: {specReplicasPath: .spec.size}}}]}}`

var (
	noon   = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	webRef = object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web", UID: "u1"}
	web    = replicas.TargetOf(webRef)
)

func settings(t *testing.T) *config.Config {
	cfg, err := config.Parse([]byte(`replicas: {kinds: [{apiGroup: example.com, resource: collectors}, {apiGroup: apps, resource: replicasets}]}`))
	require.NoError(t, err)
	return cfg
}

// start runs the cache of one more replica.
func start(t *testing.T, server *apitest.Server) *Cache {
	cache := New(server.Client, settings(t), logr.Discard())
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { cache.Run(t.Context()) })
	require.True(t, cache.WaitForSync(t.Context()))
	return cache
}

func TestTheWatchShowsEachNewRecordAndWhenItsWorkloadLastChanged(t *testing.T) {
	server, heard, clock := apitest.New(t), make(chan replicas.Target, 10), testclock.NewFakePassiveClock(noon)
	deferrals := NewDeferrals(server.Client, start(t, server), clock, func(workload replicas.Target) { heard <- workload })
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { deferrals.Run(t.Context()) })
	withRecord := fmt.Sprintf(`{metadata: {namespace: shop, name: web, uid: u1, generation: 1, labels: {syncgov.io/hasDeferred: "true"},
  annotations: {syncgov.io/deferred: %q}}}`, deferral.Record{Count: 3, UID: "u1", At: noon}.Encode())
	server.Put(apiclient.Deployments, withRecord)
	assert.Equal(t, web, <-heard)

	clock.SetTime(noon.Add(time.Minute))
	at := apiclient.Deployments.Named("shop", "web")
	server.Patch(at, `metadata: {generation: 2}`)
	server.Await("it is seen to change", func() bool { return deferrals.Get(web).Now == 2 })
	assert.Equal(t, clock.Now(), deferrals.Get(web).Since)
	server.Patch(at, `metadata: {labels: null}`)
	server.Await("it is gone", func() bool { return deferrals.Get(web).Record == nil })

	server.Put(apiclient.Resource{Group: "example.com", Version: "v1", Resource: "collectors"}, withRecord)
	server.Put(apiclient.CRDs, collectorCRD)
	assert.Equal(t, "Collector", (<-heard).Kind, "a kind is watched once its CRD comes")
}

func TestTheListenerHearsOnlyOfWhatMatters(t *testing.T) {
	server, heard := apitest.New(t), make(chan string, 10)
	start(t, server).Listen(func(workload replicas.Target, _ *replicas.Autoscaler, gone bool) {
		heard <- fmt.Sprint(workload.Name, " ", gone)
	})
	server.Put(apiclient.HPAs, hpa)
	for _, patch := range []string{
		`status: {currentReplicas: 4}`,
		`status: {conditions: [{type: ScalingActive, status: "False"}]}`,
		`spec: {scaleTargetRef: {name: api}}`,
		`metadata: {deletionTimestamp: "2026-03-01T12:00:00Z"}`,
	} {
		server.Patch(apiclient.HPAs.Named("shop", "web"), patch)
	}
	for _, want := range []string{"web false", "web false", "web true", "api false", "api true"} {
		assert.Equal(t, want, <-heard)
	}
}

func TestAKindComesAndGoesWithItsCRD(t *testing.T) {
	server := apitest.New(t)
	cache := start(t, server)
	known := func(group, kind string) bool {
		_, found := cache.Kinds.OfKind(schema.GroupKind{Group: group, Kind: kind})
		return found
	}
	assert.True(t, known("apps", "ReplicaSet"))
	server.Put(apiclient.CRDs, collectorCRD)
	server.Await("it is known", func() bool { return known("example.com", "Collector") })
	server.Delete(apiclient.CRDs.Named("", "collectors.example.com"))
	server.Await("it is gone", func() bool { return !known("example.com", "Collector") })
}
