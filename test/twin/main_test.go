// Package twin plays the same deploys, scalings and mishaps in two namespaces, one of which has
// syncgov turned off. What that twin ends up with is the expectation: the two may differ only by a
// count that an autoscaler owns, and by values that syncgov.io/keep names.
//
// It sees syncgov from outside alone: the chart, two pods and a real API server.
//
//	go test ./test/twin -v -timeout=0 -random -seeds=200    # new seeds, which it prints
//	go test ./test/twin -seed=17 -seeds=1                   # one of them again
//	go test ./test/twin -release=69ebda8 -patience=10s      # a released chart and binary
package twin

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

const (
	defaultSeeds, defaultRounds = 21, 12
	// batchSize is how many plans advance together, and share each restart. A round must take well under sameDeploy.
	batchSize = 40
	// refusedName is the field manager and the image that the cluster's policy refuses.
	refusedName = "refused"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the first seed")
	seedCount  = flag.Uint64("seeds", defaultSeeds, "how many seeds to play")
	randomSeed = flag.Bool("random", false, "draw the first seed, and print it")
	roundCount = flag.Int("rounds", defaultRounds, "the rounds of each seed, of one to three steps")
	patience   = flag.Duration("patience", time.Minute, "how long a round may take to settle")
	released   = flag.String("release", "", "test the chart and binary of this commit")
)

var (
	shared *cluster.Release
	// controller acts as a ServiceAccount. All else is done as the admin, whom the API server never throttles.
	controller *cluster.Cluster
)

// The long times keep a busy machine from looking like an outage.
const values = "{replicaCount: 2, leaderElection: {leaseDuration: 5m}, api: {timeout: 1m}}"

func TestMain(m *testing.M) {
	flag.Parse()
	os.Exit(cluster.Main(func(t cluster.T) {
		c := cluster.Start(t, cluster.Options{Bare: true, APIServerFlags: []string{"--feature-gates=HPAScaleToZero=true"}})
		c.InstallCRDs(tools.RolloutCRDs, tools.KEDACRDs)
		options := cluster.InstallOptions{Values: values}
		if *released != "" {
			options.Chart = c.UseRelease(tools.Release(*released))
		}
		shared = c.Install(options)
		reviewer, controller = newReviewer(t), c.AsController("flux")
		extendTimeouts(t)
		addPolicy(c)
		if m.Run() != 0 {
			t.FailNow()
		}
	}))
}

func extendTimeouts(t cluster.T) {
	for i := range shared.Get(cluster.MutatingWebhooks, cluster.ReleaseName).Get("webhooks.#").Int() {
		_, err := shared.Do(http.MethodPatch, shared.Path(cluster.MutatingWebhooks, cluster.ReleaseName), "application/json-patch+json",
			fmt.Sprintf(`[{"op":"replace","path":"/webhooks/%d/timeoutSeconds","value":30}]`, i))
		require.NoError(t, err)
	}
}

// addPolicy has the API server refuse some writes after syncgov has seen them.
func addPolicy(c *cluster.Cluster) {
	const group = "/apis/admissionregistration.k8s.io/v1/"
	c.In("").Create(group+"validatingadmissionpolicies", fmt.Sprintf(`{metadata: {name: refuse}, spec: {
  matchConstraints: {resourceRules: [{operations: [UPDATE], apiGroups: ["*"], apiVersions: ["*"], resources: [deployments, statefulsets, rollouts]}]},
  validations: [{expression: "request.options.?fieldManager.orValue('') != '%[1]s' && object.spec.template.spec.containers[0].image != '%[1]s'"}]}}`, refusedName))
	c.In("").Create(group+"validatingadmissionpolicybindings", `{metadata: {name: refuse}, spec: {policyName: refuse, validationActions: [Deny]}}`)
	c.Create(cluster.Deployments, manifests.Workload{}.String())
	c.Await("the policy is in force", func() bool {
		_, err := c.TryPatch(cluster.Deployments, "web?fieldManager="+refusedName, "{}")
		return err != nil
	})
}

func TestTwinsDifferOnlyByWhatSyncgovOwns(t *testing.T) {
	if *randomSeed {
		*firstSeed = rand.Uint64N(1 << 40)
		fmt.Fprintf(os.Stderr, "To play these seeds again: go test ./test/twin -timeout=0 -seed=%d -seeds=%d\n", *firstSeed, *seedCount)
	}
	plans := scripted(t)
	for i := range *seedCount {
		plans = append(plans, newPlan(*firstSeed+i, *roundCount))
	}
	sentinels := newSentinels(shared.For(t))
	for batch := range slices.Chunk(plans, batchSize) {
		var unequal, late int
		passed := playBatch(t, batch, sentinels)
		for _, p := range passed {
			unequal, late = unequal+p.counts.unequal, late+p.counts.late
		}
		t.Logf("%d of %d plans passed, up to %s. Their counts differed after %d rounds, of which %d were too slow to be judged in full.",
			len(passed), len(batch), batch[len(batch)-1].name, unequal, late)
	}
}

// playBatch returns the pairs that reached their end.
func playBatch(t *testing.T, plans []*plan, sentinels *sentinels) []*pair {
	var pairs []*pair
	var rounds int
	for _, plan := range plans {
		pairs, rounds = append(pairs, newPair(shared.For(t), plan)), max(rounds, len(plan.rounds))
	}
	for round := range rounds {
		if availabilityIn(round) == away {
			crash()
		}
		pairs = advance(t, pairs, round, "play", (*pair).play)
		if availabilityIn(round) == crashes {
			crash()
		}
		if len(shared.Pods) == 0 {
			shared.StartPods(2)
			shared.AwaitReachable()
		}
		sentinels.await(t)
		pairs = advance(t, pairs, round, "settle", (*pair).settle)
	}
	return pairs
}

// advance does one part of a round in every pair, and returns those in which it went well.
func advance(t *testing.T, pairs []*pair, round int, part string, do func(*pair, *testing.T, int)) []*pair {
	var group errgroup.Group
	group.SetLimit(8)
	for n, p := range pairs {
		if round >= len(p.rounds) {
			continue
		}
		group.Go(func() error {
			if !t.Run(fmt.Sprintf("%s round %d %s", p.name, round+1, part), func(t *testing.T) {
				p.ours.Cluster, p.stock.Cluster = p.ours.For(t), p.stock.For(t)
				do(p, t, round)
			}) {
				t.Errorf("%s fails. %s", p.name, p.describe(round+1))
				pairs[n] = nil
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
	return slices.DeleteFunc(pairs, func(p *pair) bool { return p == nil })
}

// crash ends all pods at one moment.
func crash() {
	for _, pod := range shared.Pods {
		pod.Freeze()
	}
	for len(shared.Pods) > 0 {
		shared.Pods[0].Kill()
	}
	if shared.Get(cluster.Leases, cluster.ReleaseName).Exists() { // The next leader need not wait for it to run out.
		shared.Delete(cluster.Leases, cluster.ReleaseName)
	}
}
