package main

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/recorded"
	"github.com/syncgov/syncgov/test/tools"
)

const injected = `{"syncgov.io/syncTimeout":"1h","syncgov.io/onSyncTimeout":"waitForUpdate",` +
	`"syncgov.io/injected":"{\"syncTimeout\":\"1h\",\"onSyncTimeout\":\"waitForUpdate\"}"}`

var restingParts = sync.OnceValue(func() string {
	parts := gjson.Get(recorded.Application(20<<10), "{spec,status}").Raw
	return strings.Replace(parts[1:], `"phase":"Running"`, `"phase":"Succeeded"`, 1)
})

// restingApplication has 20 KiB once the API server has added its managedFields.
func restingApplication(name string) string {
	return fmt.Sprintf(`{"apiVersion":"argoproj.io/v1alpha1","kind":"Application","metadata":{"name":%q,`+
		`"labels":{"team":"shop","app.kubernetes.io/name":%[1]q},"annotations":%s},%s`, name, injected, restingParts())
}

func statusWrite(i int) string {
	return fmt.Sprintf(`{"status":{"reconciledAt":%q}}`, time.Unix(int64(i), 0).UTC().Format(time.RFC3339))
}

// fleet is a cluster with many Applications and HPAs.
type fleet struct {
	*cluster.Cluster
	t       cluster.T
	scale   scale
	size    int
	syncgov *cluster.Release
}

func measureFleet(t cluster.T, s scale, results *report) {
	f := &fleet{Cluster: cluster.Start(t, cluster.Options{Bare: true}), t: t, scale: s}
	f.InstallCRDs(tools.ApplicationCRD())
	f.syncgov = f.Install(cluster.InstallOptions{NoPods: true, Values: "webhook: {shutdownDelay: 0}"})

	var last footprint
	for _, size := range s.fleets {
		f.grow(size)
		// The feature gate makes the client list, as it does where the server cannot stream.
		last = footprint{size, f.measureStart(), f.measureStart("KUBE_FEATURE_WatchListClient=false"), f.measureUnstructured()}
		results.growth = append(results.growth, last)
	}
	memory := func(name string, ours, theirs, target float64) {
		results.add(fmt.Sprintf("Memory at %d Applications and HPAs, %s", f.size, name), fmt.Sprintf("%.0f MiB", ours),
			fmt.Sprintf("%.0f MiB, unstructured cache", theirs), fmt.Sprintf("%.0f× less", theirs/ours), against(fmt.Sprint(target, " MiB"), ours <= target))
	}
	memory("settled", last.streamed.settled, last.generic.settled, 64)
	memory("peak", last.streamed.peak, last.generic.peak, 96)
	memory("peak with a list", last.listed.peak, last.generic.peak, 128)

	f.measureIdle(results)
	f.measureDeadlines(results)
}

func (f *fleet) grow(size int) {
	log.Printf("Growing to %d Applications and HPAs", size)
	first := f.size
	f.Each(size-first, func(i int) error {
		name := fmt.Sprint("app-", first+i)
		_, appErr := f.TryCreate(cluster.Applications, restingApplication(name))
		_, hpaErr := f.TryCreate(cluster.HPAs, fmt.Sprintf(
			`{"metadata":{"name":%q},"spec":{"maxReplicas":9,"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":%[1]q}}}`, name))
		return errors.Join(appErr, hpaErr)
	})
	f.size = size
}

// measureStart times a pod from its launch until it is ready and governs every Application.
func (f *fleet) measureStart(env ...string) (measured usage) {
	f.syncgov.Env = env
	defer func() { f.syncgov.Env = nil }()
	pod, start := f.syncgov.Launch(1)[0], time.Now()
	defer pod.Stop()
	pod.AwaitReady()
	f.Await("the pod has every Application", func() bool { return int(pod.Metric("syncgov_applications")) == f.size })
	return f.readUsage(pod.PID(), start)
}

func (f *fleet) measureUnstructured() usage {
	pid, output, kill := f.Spawn(self(f.t), "unstructured-cache")
	defer kill()
	start := time.Now()
	f.Await(cacheFilled, func() bool { return strings.Contains(output(), cacheFilled) })
	return f.readUsage(pid, start)
}

func (f *fleet) readUsage(pid int, start time.Time) usage {
	took := time.Since(start)
	time.Sleep(f.scale.settle)
	return usage{start: took, peak: mebibytes(pid, peakResident), settled: mebibytes(pid, resident)}
}

// idleness is what two replicas cost while nothing happens. CPU and memory are the leader's.
type idleness struct{ millicores, mebibytes, bytesPerHour float64 }

func (f *fleet) measureIdle(results *report) {
	proxy := f.NewProxy()
	f.syncgov.Uninstall()
	f.syncgov = f.Install(cluster.InstallOptions{Via: proxy, Values: "webhook: {shutdownDelay: 0}"})
	leader := f.syncgov.Leader()
	time.Sleep(f.scale.settle)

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
