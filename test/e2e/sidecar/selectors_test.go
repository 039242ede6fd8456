package sidecar

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

func secret(name string, labels ...string) string {
	return fmt.Sprintf(`{metadata: {name: %s, labels: %s}}`, name, cluster.Map(labels...))
}

// filling is how an informer gets its first objects.
type filling string

const (
	byList          filling = "list"
	byPages         filling = "paged list"
	byStreamingList filling = "streaming list"
)

func (f filling) IsWatchListSemanticsUnSupported() bool { return f != byStreamingList }

// inform runs an informer on all Secrets, and returns what it has been told so far, sorted.
func inform(t *testing.T, core *coreclient.CoreV1Client, how filling) func() []string {
	var mu sync.Mutex
	var events []string
	record := func(event string) func(any) {
		return func(o any) {
			name, _ := cache.DeletionHandlingObjectToName(o)
			mu.Lock()
			defer mu.Unlock()
			events = append(events, event+" "+name.Name)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: new(corev1.Secret),
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: record("added"), DeleteFunc: record("deleted")},
		ListerWatcher: cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				if how == byPages {
					options.Limit, options.ResourceVersion = 1, ""
				}
				return core.Secrets("").List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				return core.Secrets("").Watch(ctx, options)
			},
		}, how),
	})
	go informer.RunWithContext(t.Context())
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Sorted(slices.Values(events))
	}
}

func TestAnInformerGetsOnlyTheSelectedSecrets(t *testing.T) {
	c := begin(t)
	selected := "mirror=" + c.Namespace
	c.Create(cluster.Secrets, secret("a", selected))
	c.Create(cluster.Secrets, secret("b", selected))
	c.Create(cluster.Secrets, secret("c"))
	pod := c.RunPod(client("syncgov.io/watchSelectors=secrets: "+selected).String(), nil)

	informers := map[string]func() []string{}
	for _, format := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
		config := pod.Config("main")
		config.ContentType = format
		for _, how := range []filling{byList, byPages, byStreamingList} {
			informers[string(how)+" in "+format] = inform(t, coreclient.NewForConfigOrDie(config), how)
		}
	}
	expect := func(want ...string) {
		for name, events := range informers {
			c.Await(fmt.Sprint("the informer by ", name, " has seen ", want), func() bool { return slices.Equal(events(), want) })
		}
	}
	expect("added a", "added b")

	pod.RestartSidecar()
	c.Create(cluster.Secrets, secret("d"))
	c.Patch(cluster.Secrets, "c", secret("c", selected))
	c.Patch(cluster.Secrets, "a", `{metadata: {labels: null}}`)
	expect("added a", "added b", "added c", "deleted a")

	calls := c.Calls("system:serviceaccount:"+c.Namespace+":controller", func(call cluster.Call) bool { return call.Resource == "secrets" })
	for _, call := range calls {
		assert.Equal(t, selected, call.Query.Get("labelSelector"))
	}
	for _, parameter := range []string{"continue", "sendInitialEvents"} {
		assert.True(t, slices.ContainsFunc(calls, func(call cluster.Call) bool { return call.Query.Has(parameter) }), parameter)
	}
}

func TestASelectorTouchesNothingElse(t *testing.T) {
	c := begin(t)
	pod := c.RunPod(client("syncgov.io/watchSelectors=secrets: mirror=true").String(), nil)
	inside := pod.Inside("main")
	for _, each := range []string{secret("a", "mirror=true", "tier=web"), secret("b", "mirror=true"), secret("c", "tier=web"), secret("d")} {
		c.Create(cluster.Secrets, each)
	}
	const names = "--output=jsonpath={.items[*].metadata.name}"
	assert.Equal(t, "a", inside.Kubectl("get", "secrets", "--selector=tier=web", names))
	assert.Equal(t, "secret/d\n", inside.Kubectl("get", "secret", "d", "--output=name"))
	inside.Apply(manifests.ConfigMap("settings", "1"))
	assert.Equal(t, "settings", inside.Kubectl("get", "configmaps", names))

	secrets := coreclient.NewForConfigOrDie(pod.Config("main")).Secrets(c.Namespace)
	require.NoError(t, secrets.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "tier=web"}))
	assert.Equal(t, "b d", c.Kubectl("get", "secrets", names))
	require.NoError(t, secrets.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	assert.Empty(t, c.Kubectl("get", "secrets", names))

	assert.InDelta(t, 1, pod.Sidecar.Metric("syncgov_proxy_calls_total", "verb=list", "resource=secrets"), 0)
	assert.Positive(t, pod.Sidecar.Metric("syncgov_proxy_response_bytes_total", "verb=list", "resource=configmaps"))
}

func TestAnInformerRecoversFromAWatchThatIsNeverAnswered(t *testing.T) {
	for how, fault := range map[filling]func(*cluster.Proxy, func(*http.Request) bool){byList: (*cluster.Proxy).Withhold, byStreamingList: (*cluster.Proxy).Stall} {
		t.Run(string(how), func(t *testing.T) {
			c := begin(t)
			selected, front := "mirror="+c.Namespace, c.NewProxy()
			c.Create(cluster.Secrets, secret("a", selected))
			fault(front, func(r *http.Request) bool { return r.URL.Query().Has("watch") && front.Withheld.Load() == 0 })
			pod := c.RunPod(client("syncgov.io/callTimeout=2s", "syncgov.io/watchSelectors=secrets: "+selected).String(), front)
			events := inform(t, coreclient.NewForConfigOrDie(pod.Config("main")), how)
			c.Await("the watch hangs", func() bool { return front.Withheld.Load() > 0 })
			c.Create(cluster.Secrets, secret("b", selected))
			c.Await("the informer sees both", func() bool { return slices.Equal(events(), []string{"added a", "added b"}) })
			assert.Positive(t, pod.Sidecar.Metric("syncgov_proxy_deadlines_exceeded_total", "verb=watch"))
		})
	}
}

func TestAQuietStreamingListOutlastsTheTimeout(t *testing.T) {
	if tools.KubernetesVersion() == "1.30" {
		t.Skip("Kubernetes 1.30 serves no streaming lists by default")
	}
	for _, format := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
		t.Run(format, func(t *testing.T) {
			c := begin(t)
			pod := c.RunPod(client("syncgov.io/callTimeout=2s").String(), nil)
			config := pod.Config("main")
			config.ContentType = format
			var stream watch.Interface
			c.Await("the initial events have ended", func() bool { // A busy API server may itself miss so short a limit.
				var err error
				stream, err = coreclient.NewForConfigOrDie(config).Secrets(c.Namespace).Watch(t.Context(), metav1.ListOptions{
					SendInitialEvents: new(true), AllowWatchBookmarks: true, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
				})
				return err == nil && (<-stream.ResultChan()).Type == watch.Bookmark
			})
			c.Throughout(3*time.Second, "the watch stays open", func() bool {
				select {
				case _, open := <-stream.ResultChan():
					return open
				default:
					return true
				}
			})
		})
	}
}
