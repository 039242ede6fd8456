package webhook

import (
	"bytes"
	"fmt"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/clock"
	testclock "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/test/recorded"
)

// handlersWithCache follow a fake API server.
func handlersWithCache(t *testing.T, server *apitest.Server) *handlers {
	cfg, err := config.Parse(nil)
	require.NoError(t, err)
	stopped := testclock.NewFakePassiveClock(clock.RealClock{}.Now())
	runtime := host.New(cfg, server.Client, logr.Discard(), stopped)
	h, cache := newHandlers(runtime), runtime.Scaling
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { cache.Run(t.Context()) })
	server.Await("the cache is filled", func() bool { return cache.HasSynced() && cache.AllCurrent() })
	return h
}

func TestAReviewAloneMakesNoCall(t *testing.T) {
	server := apitest.New(t)
	server.Put(apiclient.HPAs, `{metadata: {namespace: shop, name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	mux := handlersWithCache(t, server).mux(nil)
	_, admitted := admit(t, mux, "/mutate/objects", update("apps", "deployments", recorded.Deployment, recorded.DeploymentReapplied))
	assert.Contains(t, admitted, `"syncgov.io/deferred"`)
	assert.Empty(t, server.Calls(func(call apitest.Call) bool { return call.Verb != "watch" }))
}

func TestOnlyTheNamedScalerLeavesHelm4TheOwner(t *testing.T) {
	server := apitest.New(t)
	server.Put(apiclient.Deployments, `{metadata: {namespace: shop, name: web, annotations: {syncgov.io/scaledBy: downscaler}}}`)
	mux := handlersWithCache(t, server).mux(nil)
	scale := func(count int, manager, operation string) string {
		return fmt.Sprintf(`{"metadata":{"namespace":"shop","name":"web","managedFields":[{"manager":%q,"operation":%q,"fieldsV1":{"f:spec":{"f:replicas":{}}}}]},"spec":{"replicas":%d}}`,
			manager, operation, count)
	}
	leavesHelm := func(writer string) bool {
		review := bytes.Replace(update("apps", "deployments", scale(3, "helm", "Apply"), scale(1, writer, "Update")),
			[]byte(`"fieldManager":"kustomize-controller"}`), []byte(`"fieldManager":""},"subResource":"scale"`), 1)
		return bytes.Contains(post(mux, "/mutate/scale", review).Body.Bytes(), []byte(`"patch"`))
	}
	server.Await("the named scaler does", func() bool { return leavesHelm("downscaler") })
	assert.False(t, leavesHelm("someone"))
}
