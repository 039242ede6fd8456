package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

const (
	statusWritesPerSecond = 200
	// statusWriters bounds the writes in flight. One that is due while all are busy is not made.
	statusWriters = 4
	limit         = time.Hour
)

// measureDeadlines spreads two equal sets of deadlines over one period of a polling job, which
// ends the syncs of the set that has opted out of syncgov.
func (f *fleet) measureDeadlines(results *report) {
	f.installOnFullFleet(nil)
	defer f.uninstall()
	log.Print("Timing deadlines under status writes")
	var mu sync.Mutex
	delays := map[string][]time.Duration{}
	f.Watch(cluster.Applications, "labelSelector=ended-by", func(app gjson.Result) {
		if now := time.Now(); app.Get(manifests.Phase).Str == "Terminating" {
			mu.Lock()
			defer mu.Unlock()
			side := app.Get("metadata.labels.ended-by").Str
			delays[side] = append(delays[side], now.Sub(app.Get(manifests.StartedAt).Time().Add(limit)))
		}
	})

	count := f.scale.deadlines
	start := time.Now().Add(3*time.Second + time.Duration(count)*50*time.Millisecond) // Time to set them up.
	f.Each(2*count, func(i int) error {
		name, labels := fmt.Sprint("app-", i), []string{`{ended-by: syncgov}`, `{ended-by: job, syncgov.io/mode: "off"}`}[i%2]
		due := start.Add(f.scale.pollPeriod * time.Duration(i/2) / time.Duration(count))
		_, err := f.TryPatch(cluster.Applications, name, "{metadata: {labels: "+labels+"}, "+strings.TrimPrefix(manifests.Syncing(due.Add(-limit)), "{"))
		return err
	})
	time.Sleep(time.Until(start.Add(-time.Second)))
	period := f.scale.pollPeriod + time.Second
	statusWrites := f.writeStatuses(2*count, period)
	f.pollOnce()
	f.Await("every sync is terminating", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(delays["syncgov"]) >= count && len(delays["job"]) >= count
	})

	mu.Lock()
	defer mu.Unlock()
	ours, theirs := percentile(delays["syncgov"], 99), percentile(delays["job"], 99)
	results.add(fmt.Sprintf("Deadline to Terminating, p99, with %.0f of %d status writes a second served", float64(len(statusWrites))/period.Seconds(), statusWritesPerSecond),
		fmt.Sprintf("%d ms (p50 %d ms)", ours.Milliseconds(), percentile(delays["syncgov"], 50).Milliseconds()),
		fmt.Sprintf("%.0f s (p50 %.0f s), polling job", theirs.Seconds(), percentile(delays["job"], 50).Seconds()),
		fmt.Sprintf("%.0f× less", ratio(theirs, ours)), against("250 ms", ours < 250*time.Millisecond))
	results.add("One of those status writes, p99", "", fmt.Sprintf("%d ms (p50 %d ms), the API server alone",
		percentile(statusWrites, 99).Milliseconds(), percentile(statusWrites, 50).Milliseconds()), "", untargeted)
}

// writeStatuses offers writes to the Applications from first on, and returns how long each took.
func (f *fleet) writeStatuses(first int, period time.Duration) []time.Duration {
	ctx, cancel := context.WithTimeout(f.t.Context(), period)
	defer cancel()
	due := time.Tick(time.Second / statusWritesPerSecond)
	var took [statusWriters][]time.Duration
	f.Each(statusWriters, func(writer int) error {
		for ctx.Err() == nil {
			name := fmt.Sprint("app-", first+rand.IntN(f.size-first)) //nolint:gosec // Any Application will do.
			patch, start := statusWrite((<-due).Nanosecond()), time.Now()
			if _, err := f.TryPatch(cluster.Applications, name, patch); err != nil {
				return err
			}
			took[writer] = append(took[writer], time.Since(start))
		}
		return nil
	})
	return slices.Concat(took[:]...)
}

// pollOnce is what a CronJob does: list everything, and terminate what is overdue.
func (f *fleet) pollOnce() {
	for app := range f.Get(cluster.Applications, "").Get("items").Values() {
		if app.Get("metadata.labels.ended-by").Str == "job" && time.Since(app.Get(manifests.StartedAt).Time()) > limit {
			f.Patch(cluster.Applications, app.Get("metadata.name").Str, `{"status":{"operationState":{"phase":"Terminating"}}}`)
		}
	}
}
