package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

func TestCallsEndAtTheirTimeout(t *testing.T) {
	c := ownCluster(t)
	proxy := c.NewProxy()
	syncgov := c.Install(cluster.InstallOptions{Via: proxy, Values: "{replicaCount: 1, api: {timeout: 1s, concurrency: 4}}"})
	governs(c)
	goroutines := func() float64 { return syncgov.Metric("go_goroutines") }
	baseline, start := goroutines(), time.Now()
	require.Positive(t, baseline)

	proxy.Withhold(func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/applications/unanswered-") })
	const unanswered = 8 // Twice the workers.
	for i := range unanswered {
		startSync(c, manifests.Application{Name: fmt.Sprint("unanswered-", i)}, 2*time.Hour)
	}
	governs(c)
	c.Await("every withheld call has ended", func() bool {
		assert.LessOrEqual(t, proxy.Holding.Load(), int64(4+1), "one may be ending as the next begins")
		return syncgov.Metric("syncgov_api_calls_total", "result=timeout") >= unanswered && proxy.Holding.Load() == 0
	})
	for i := range unanswered {
		c.AwaitEvent(fmt.Sprint("unanswered-", i), "SyncTimedOut") // The write landed, though its reply did not.
	}
	const idleConnections = 2 // The API server may keep a new one to the webhook open.
	c.Await("the goroutines are back at their baseline", func() bool { return goroutines() <= baseline+idleConnections })
	assert.Empty(t, c.Calls(cluster.SyncgovUser, since(start, func(call cluster.Call) bool { return call.Verb == "watch" })), "no watch was cut")
}

func TestALateWriteCannotTouchANewerOperation(t *testing.T) {
	c := ownCluster(t)
	proxy := c.NewProxy()
	syncgov := c.Install(cluster.InstallOptions{Via: proxy, Values: "replicaCount: 1"})
	// overtake lets something else happen between the governor's next decision and its write.
	overtake := func(meanwhile string) (awaitLoss func()) {
		stale, once := syncgov.Metric("syncgov_api_calls_total", "method=PATCH", "result=stale"), make(chan string, 1)
		once <- meanwhile
		proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPatch && len(once) > 0 {
				_, err := c.TryPatch(cluster.Applications, "app", <-once)
				assert.NoError(t, err)
			}
			return false
		})
		return func() {
			c.Await("the write has failed", func() bool { return syncgov.Metric("syncgov_api_calls_total", "method=PATCH", "result=stale") > stale })
		}
	}

	lost := overtake(manifests.Syncing(time.Now()))
	startSync(c, manifests.Application{Name: "app", Annotations: []string{"syncgov.io/onSyncTimeout=retry", "syncgov.io/retryBackoff=3s"}}, 2*time.Hour)
	lost()
	c.Throughout(calm, "the newer sync runs on", func() bool { return phase(c, "app") == "Running" })

	c.Patch(cluster.Applications, "app", manifests.Syncing(time.Now().Add(-3*time.Hour)))
	c.AwaitField(cluster.Applications, "app", manifests.Phase, "Terminating")
	c.Patch(cluster.Applications, "app", manifests.Terminated(time.Now()))
	c.AwaitField(cluster.Applications, "app", manifests.Annotation("syncgov.io/record"), "")
	overtake(`{operation: {initiatedBy: {username: admin}, sync: {revision: theirs}}}`)()
	c.Throughout(calm, "the person's operation stays", func() bool {
		return c.Get(cluster.Applications, "app").Get("operation.sync.revision").Str == "theirs"
	})
}

func TestAThousandDeadlinesStayWithinTheRate(t *testing.T) {
	c := ownCluster(t)
	const count, qps, concurrency = 1000, 100, 8
	c.Each(count, func(i int) error {
		name := fmt.Sprint("app-", i)
		if _, err := c.TryCreate(cluster.Applications, manifests.Application{Name: name}.String()); err != nil {
			return err
		}
		_, err := c.TryPatch(cluster.Applications, name, manifests.Syncing(time.Now().Add(-2*time.Hour)))
		return err
	})
	syncgov := c.Install(cluster.InstallOptions{Values: fmt.Sprintf("{replicaCount: 1, sync: {terminationGrace: 1h}, api: {qps: %d, concurrency: %d}}", qps, concurrency)})
	isGovernors := func(call cluster.Call) bool {
		return call.Namespace == c.Namespace && call.IsWrite() && !call.Query.Has("dryRun")
	}
	// Only a lack of progress fails, however slow the machine is.
	awaitCount := func(what string, want float64, read func() float64) {
		for done := read(); done < want; done = read() {
			c.Await(what, func() bool { return read() >= min(done+100, want) })
		}
	}
	awaitCount("more are terminating", count, func() float64 { return syncgov.Metric("syncgov_syncs", "state=terminating") })
	awaitCount("more have their Event", count, func() float64 { return syncgov.Metric("syncgov_api_calls_total", "method=POST") })

	c.Each(count, func(i int) error {
		_, err := c.TryPatch(cluster.Applications, fmt.Sprint("app-", i), manifests.Terminated(time.Now()))
		return err
	})
	awaitCount("more have been answered", 2*count, func() float64 { return syncgov.Metric("syncgov_api_calls_total", "method=PATCH", "result=ok") })
	c.Await("all have ended with our reason", func() bool {
		return strings.Count(c.Get(cluster.Applications, "").Get("items.#."+manifests.Message).Raw, "past its 1h limit") == count
	})

	calls := c.Calls(cluster.SyncgovUser, isGovernors)
	require.Len(t, calls, 3*count, "a termination, an Event and a reason for each")
	const span = 5 // Seconds. A call may reach the log late, and so crowd a shorter span.
	for i, call := range calls[span*qps+3*concurrency:] {
		require.GreaterOrEqual(t, call.At.Sub(calls[i].At), span*time.Second)
	}
}
