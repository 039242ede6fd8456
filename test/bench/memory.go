package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/test/cluster"
)

const (
	rival = "informer with a Transform"
	// plainList makes client-go list, as it does where the server cannot stream.
	plainList = "KUBE_FEATURE_WatchListClient=false"
)

// usage is what a process takes to hold the fleet.
type usage struct {
	start, cpu    time.Duration
	peak, settled float64
	// own is settled, without the pages of the binary.
	own float64
}

func (f *fleet) measureMemory(results *report) {
	f.syncgov = f.Install(cluster.InstallOptions{NoPods: true, Values: "webhook: {shutdownDelay: 0}"})
	defer f.uninstall()
	for i, size := range f.scale.fleets {
		f.grow(size)
		name := fmt.Sprintf(" at %d Applications and HPAs", size)
		memory := func(measure string, ours, theirs float64) {
			results.add(measure+name, fmt.Sprintf("%.0f MiB", ours), fmt.Sprintf("%.0f MiB, %s", theirs, rival), fmt.Sprintf("%.2f×", ours/theirs))
		}
		ours, theirs := f.measureStart(), f.measureInformers()
		memory("Settled memory", ours.settled, theirs.settled)
		memory("Settled memory without the binary", ours.own, theirs.own)
		if i < len(f.scale.fleets)-1 {
			continue
		}
		memory("Peak memory", ours.peak, theirs.peak)
		memory("Peak memory with a plain list", f.measureStart(plainList).peak, f.measureInformers(plainList).peak)
		results.add("CPU to start"+name, fmt.Sprintf("%.1f s, ready after %.0f s", ours.cpu.Seconds(), ours.start.Seconds()),
			fmt.Sprintf("%.1f s, ready after %.0f s, %s", theirs.cpu.Seconds(), theirs.start.Seconds(), rival), fmt.Sprintf("%.1f× less", ratio(theirs.cpu, ours.cpu)))
	}
}

// measureStart times a pod from its launch until it is ready and governs every Application.
func (f *fleet) measureStart(env ...string) (measured usage) {
	f.syncgov.Env = env
	defer func() { f.syncgov.Env = nil }()
	pod, start := f.syncgov.Launch(1)[0], time.Now()
	defer pod.Stop()
	pod.AwaitReady()
	f.Await("the pod has every Application", func() bool {
		time.Sleep(time.Second / 2) // Each scrape costs the pod CPU.
		return int(pod.Metric("syncgov_applications")) == f.size
	})
	return f.readUsage(pod.PID(), start)
}

func (f *fleet) measureInformers(env ...string) usage {
	start := time.Now()
	pid, kill := f.startContender(env, "informer")
	defer kill()
	return f.readUsage(pid, start)
}

func (f *fleet) startContender(env []string, command ...string) (pid int, kill func()) {
	pid, output, kill := f.Spawn("env", slices.Concat(env, []string{self(f.t)}, command)...)
	f.Await(cacheFilled, func() bool { return strings.Contains(output(), cacheFilled) })
	return pid, kill
}

func (f *fleet) readUsage(pid int, start time.Time) usage {
	took, cpu := time.Since(start), cpuTime(pid)
	time.Sleep(f.scale.settle)
	return usage{start: took, cpu: cpu, peak: mebibytes(pid, peakResident), settled: mebibytes(pid, resident), own: mebibytes(pid, anonymous)}
}
