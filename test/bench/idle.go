package main

import (
	"fmt"
	"log"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
)

// idleness is what two replicas cost while nothing happens. CPU is the leader's.
type idleness struct{ millicores, bytesPerHour float64 }

func (f *fleet) measureIdle(results *report) {
	proxy := f.NewProxy()
	leader := f.installOnFullFleet(proxy)
	defer f.uninstall()

	var calls atomic.Int64
	proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if query := r.URL.Query(); !strings.Contains(r.URL.Path, "/leases/") && !query.Has("watch") && !query.Has("dryRun") {
			calls.Add(1)
		}
		return false
	})
	watch := func() idleness {
		cpu, bytes, start := cpuTime(leader.PID()), proxy.Bytes.Load(), time.Now()
		for i := 0; time.Since(start) < f.scale.idle; i++ { // The kubelet's probes are part of idling.
			require.True(f.t, leader.Ready())
			if i%4 == 0 {
				leader.Fetch("health", "/healthz")
			}
			time.Sleep(5 * time.Second)
		}
		took := time.Since(start)
		return idleness{
			millicores:   1000 * ratio(cpuTime(leader.PID())-cpu, took),
			bytesPerHour: float64(proxy.Bytes.Load()-bytes) / took.Hours(),
		}
	}
	log.Print("Idling")
	idle := watch()
	results.add("Idle: API calls besides the Lease, watches and the self-check", fmt.Sprint(calls.Load()), "", "")
	results.add("Idle: CPU", fmt.Sprintf("%.2f millicores", idle.millicores), "", "")

	polled := float64(len(f.Get(cluster.Applications, "").Raw)) * 60
	ours := idle.bytesPerHour
	results.add("Idle: API bytes in an hour, two pods", fmt.Sprintf("%.2f MiB", ours/(1<<20)), fmt.Sprintf("%.0f MiB, a list each minute", polled/(1<<20)),
		fmt.Sprintf("%.0f× less", polled/ours))

	const share = 5 // The status of a fifth of the fleet is written, and the bytes are scaled up to all of it.
	bytes := proxy.Bytes.Load()
	for i := range f.size / share {
		f.Patch(cluster.Applications, fmt.Sprint("app-", i), statusWrite(i))
	}
	busy := share * float64(proxy.Bytes.Load()-bytes) / refreshPeriod.Hours()
	results.add("Status rewrites: API bytes in an hour", fmt.Sprintf("%.0f MiB", busy/(1<<20)), fmt.Sprintf("%.0f MiB, a list each minute", polled/(1<<20)),
		fmt.Sprintf("%.1f× less", polled/busy))
	results.add("Status rewrites: memory", fmt.Sprintf("%.0f MiB", mebibytes(leader.PID(), resident)), "", "")
}
