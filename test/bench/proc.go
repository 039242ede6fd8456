package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// cpuTime is what a process has used, to the nanosecond.
func cpuTime(pid int) (used time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var running time.Duration
		text, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(text), &running)
		used += running
	}
	return used
}

// Fields of /proc/PID/status. All but the first count the pages of the binary itself.
const (
	anonymous    = "RssAnon:"
	resident     = "VmRSS:"
	peakResident = "VmHWM:"
)

func mebibytes(pid int, field string) float64 {
	var kibibytes float64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(text), field)
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024
}

func percentile(samples []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(samples))[(len(samples)*p+99)/100-1]
}

func micros(d time.Duration) string {
	return fmt.Sprintf("%d µs", d.Round(time.Microsecond).Microseconds())
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }
