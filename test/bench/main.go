// Command bench measures syncgov beside its alternatives, on the local cluster, and prints Markdown.
// docs/performance.md explains each measure.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/test/cluster"
)

// scale is how much of everything a run does.
type scale struct {
	handlerRounds, writes int
	// fleets are the numbers of Applications, and of HPAs, at which memory is read.
	fleets  []int
	secrets int
	// argoSecrets exist while Argo CD is measured, and selectedSecrets have the label that a sidecar selects.
	argoSecrets, selectedSecrets int
	// settle is the time from start to the reading of settled memory.
	settle, idle, pollPeriod time.Duration
	deadlines                int
}

var scales = map[string]scale{
	"full": {
		handlerRounds: 7, writes: 1000, fleets: []int{1000, 10000}, secrets: 88000, argoSecrets: 20000, selectedSecrets: 100,
		settle: 15 * time.Second, idle: time.Minute, pollPeriod: time.Minute, deadlines: 200,
	},
	"small": {
		handlerRounds: 1, writes: 150, fleets: []int{100, 300}, secrets: 1000, argoSecrets: 300, selectedSecrets: 5,
		settle: time.Second, idle: 7 * time.Second, pollPeriod: 5 * time.Second, deadlines: 10,
	},
}

func main() {
	size := flag.String("scale", "full", "full or small")
	only := flag.String("only", "handler,writes,sidecar,floods,helm,rewrites,memory,deadlines,idle", "the parts to run")
	flag.Parse()
	if contender, isContender := contenders[flag.Arg(0)]; isContender {
		if err := contender(flag.Args()[1:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	s, known := scales[*size]
	if !known {
		log.Fatalf("-scale is %q; write full or small", *size)
	}

	var results report
	parts := strings.Split(*only, ",")
	run := func(measure func(cluster.T)) {
		if code := cluster.Main(measure); code != 0 {
			os.Exit(code)
		}
	}
	if slices.Contains(parts, "handler") {
		run(func(t cluster.T) { measureHandler(t, s, &results) })
	}
	if slices.Contains(parts, "writes") {
		run(func(t cluster.T) { measureWrites(t, s, &results) })
	}
	if slices.Contains(parts, "sidecar") {
		run(func(t cluster.T) { measureSidecar(t, s, &results) })
	}
	if slices.Contains(parts, "floods") {
		run(func(t cluster.T) { startSidecarBench(t, s, &results).measureFloods() })
	}
	if slices.Contains(parts, "helm") {
		run(func(t cluster.T) { measureHelm(t, s, &results) })
	}
	if slices.Contains(parts, "rewrites") {
		run(func(t cluster.T) { measureRewrites(t, s, &results) })
	}
	// The other parts share a cluster, which takes minutes to fill.
	var onFleet []func(*fleet, *report)
	for _, part := range []struct {
		name    string
		measure func(*fleet, *report)
	}{{"memory", (*fleet).measureMemory}, {"deadlines", (*fleet).measureDeadlines}, {"idle", (*fleet).measureIdle}} {
		if slices.Contains(parts, part.name) {
			onFleet = append(onFleet, part.measure)
		}
	}
	if len(onFleet) > 0 {
		run(func(t cluster.T) {
			f := startFleet(t, s)
			for _, measure := range onFleet {
				measure(f, &results)
			}
		})
	}
	fmt.Print(results.markdown())
}
