package host

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/syncgov/syncgov/internal/kube/apitest"
)

func TestOneManagerHasOneRuntime(t *testing.T) {
	server := apitest.New(t)
	var found []*Runtime
	for range 2 {
		mgr, err := manager.New(server.Config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
		require.NoError(t, err)
		for range 2 {
			runtime, err := Of(mgr, nil)
			require.NoError(t, err)
			found = append(found, runtime)
		}
	}
	assert.Same(t, found[0], found[1])
	assert.NotSame(t, found[1], found[2])
}
