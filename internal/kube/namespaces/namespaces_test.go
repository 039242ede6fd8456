package namespaces

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/object"
)

func TestItJoinsTheWatchedLabelsAndNoOthers(t *testing.T) {
	api, changed := apitest.New(t), make(chan string, 8)
	api.Put(apiclient.Namespaces, `{metadata: {name: shop, labels: {a: "1", b: "2", c: "3"}}}`, `{metadata: {name: plain}}`)
	watched := New(api.Client, "a", "b")
	watched.Listen(func(namespace string) { changed <- namespace })
	assert.False(t, watched.HasSynced())
	var running sync.WaitGroup
	running.Go(func() { watched.Run(t.Context()) })
	t.Cleanup(running.Wait)

	require.True(t, watched.WaitForSync(t.Context()))
	assert.Equal(t, object.StringMap{{Key: "a", Value: "1"}, {Key: "b", Value: "2"}}, watched.Labels("shop"))
	assert.Empty(t, watched.Labels("plain"))
	assert.Equal(t, "shop", <-changed)

	api.Patch(apiclient.Namespaces.Named("", "shop"), `{metadata: {labels: {a: null}}}`)
	api.Await("the label has gone", func() bool { return !watched.Labels("shop").Has("a") })
}
