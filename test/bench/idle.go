package main

import (
	"fmt"
	"log"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
)

// idleness is what two replicas cost while nothing happens. CPU and memory are the leader's.
type idleness struct{ millicores, mebibytes, bytesPerHour float64 }

func (f *fleet) measureIdle(results *report) {
	proxy := f.NewProxy()
	leader := f.installOnFullFleet(proxy)
	defer f.uninstall()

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
		return idleness{1000 * ratio(cpuTime(leader.PID())-cpu, took), mebibytes(leader.PID(), resident), float64(proxy.Bytes.Load()-bytes) / took.Hours()}
	}
	log.Print("Idling")
	before := watch()
	log.Printf("Adding %d Secrets", f.scale.secrets)
	f.Each(f.scale.secrets, func(i int) error {
		_, err := f.TryCreate(cluster.Secrets, fmt.Sprintf(`{"metadata":{"name":"secret-%d"},"stringData":{"password":"not a real one"}}`, i))
		return err
	})
	after := watch()

	name := fmt.Sprintf(" after adding %d Secrets", f.scale.secrets)
	results.add("Memory"+name, fmt.Sprintf("%.0f MiB", after.mebibytes), fmt.Sprintf("%.0f MiB before", before.mebibytes),
		fmt.Sprintf("%.2f×", after.mebibytes/before.mebibytes), against("no growth", after.mebibytes <= 1.05*before.mebibytes))
	results.add("Idle CPU"+name, fmt.Sprintf("%.2f millicores", after.millicores), fmt.Sprintf("%.2f before", before.millicores),
		fmt.Sprintf("%.2f×", after.millicores/before.millicores), against("1 millicore", after.millicores < 1))

	polled := float64(len(f.Get(cluster.Applications, "").Raw)) * 60
	ours := max(before.bytesPerHour, after.bytesPerHour)
	results.add("API bytes in an idle hour, two replicas", fmt.Sprintf("%.2f MiB", ours/(1<<20)), fmt.Sprintf("%.0f MiB, a list each minute", polled/(1<<20)),
		fmt.Sprintf("%.0f× less", polled/ours), against("10000×", polled/ours >= 10000))
}
