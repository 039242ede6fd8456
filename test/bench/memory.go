package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/syncgov/syncgov/test/cluster"
)

func (f *fleet) measureMemory(results *report) {
	f.syncgov = f.Install(cluster.InstallOptions{NoPods: true, Values: "webhook: {shutdownDelay: 0}"})
	defer f.uninstall()
	var last footprint
	for _, size := range f.scale.fleets {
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
