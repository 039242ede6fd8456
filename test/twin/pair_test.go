package twin

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// twin is one of the two namespaces.
type twin struct {
	*cluster.Cluster
	kind manifests.Kind
}

func (c twin) count() int {
	if count := c.Get(c.kind.Resource, "web").Get("spec.replicas"); count.Exists() {
		return int(count.Int())
	}
	return 1 // A Rollout's default is in its controller, not in its CRD.
}

func (c twin) scale(count int, manager string) {
	c.Patch(c.kind.Resource, "web/scale?fieldManager="+manager, fmt.Sprintf(`{"spec":{"replicas":%d}}`, count))
}

// pair plays one plan in a namespace with syncgov, and in one where it is off.
type pair struct {
	*plan
	ours, stock twin

	git     manifest
	applied []document
	live    autoscaler
	tls     map[int]pkitest.Pair
	// calm is true at the start of a round in which syncgov is up, when it knows of every autoscaler.
	calm bool
	// loops is set once the tool has gone round in a loop, after which its counts may pass.
	loops bool
	// heldAtZero is true if the last deploy was. That gave Helm 4 a count of which the twin's API server
	// tracks no owner once it is 0 again, so a scaling that the hook misses makes a conflict in ours alone.
	heldAtZero bool

	counts counts
	// The revisions whose generated values ours has.
	keptPassword, keptCertificate manifest
	announced                     []string
}

func newPair(c *cluster.Cluster, p *plan) *pair {
	return &pair{plan: p, ours: twin{c.NewNamespace(), p.kind}, stock: twin{c.NewNamespace("syncgov.io/mode=off"), p.kind}, tls: map[int]pkitest.Pair{}}
}

func (p *pair) both(do func(twin)) {
	do(p.stock)
	do(p.ours)
}

// play does the steps of a round, with no pause between them.
func (p *pair) play(t *testing.T, round int) {
	p.calm, p.announced = availabilityIn(round) != away, nil
	scaler := p.live
	for _, st := range p.rounds[round] {
		p.do(t, st)
		p.calm = p.calm && p.live == scaler
	}
	p.counts.scalerChanged = !p.calm
}

func (p *pair) do(t *testing.T, st step) {
	switch st.action {
	case deploy, rollBack:
		p.deploy(t, st)
	case correctDrift:
		p.correctDrift(t)
	case autoscale, surge:
		p.autoscale(st)
	case breakScaler:
		p.live.broken = true
		p.both(func(c twin) { c.writeStatus(p.live) })
	case deleteScaler:
		p.both(func(c twin) { c.Delete(p.live.kind.resource(), string(p.live.kind)) })
		p.live = autoscaler{}
	case pauseScaler:
		p.both(func(c twin) {
			c.Patch(cluster.KEDAScaledObjects, "keda?fieldManager=kubectl-annotate", `{metadata: {annotations: {`+pausedKey+`: "true"}}}`)
		})
		p.live.paused = true
	case scaleByHand:
		p.both(func(c twin) { c.scale(st.count, "kubectl") })
		p.counts.setInBoth()
	case canary:
		for _, count := range []int{0, st.count} {
			p.both(func(c twin) {
				c.Patch(c.kind.Resource, "web?fieldManager=flagger", fmt.Sprintf(`{"spec":{"replicas":%d}}`, count))
			})
		}
		assert.Equal(t, st.count, p.ours.count(), "Flagger does not get its count")
		p.counts.setInBoth()
	case refused:
		p.refuseInBoth(t, "web?fieldManager="+refusedName, `{spec: {replicas: 950}}`)
	case refusedImage:
		p.refuseInBoth(t, "web?fieldManager="+p.tool.manager, `{spec: {replicas: 951, template: {spec: {containers: [{name: web, image: `+refusedName+`}]}}}}`)
	case negative:
		if p.kind != manifests.Rollout { // Its CRD takes any number.
			p.refuseInBoth(t, "web?fieldManager="+p.tool.manager, `{spec: {replicas: -1}}`)
		}
	case dryRun:
		asking := p.git
		asking.replicas = 940
		p.both(func(c twin) {
			_, err := controller.Do(http.MethodPatch, c.Path(c.kind.Resource, "web")+"?dryRun=All&force=true&fieldManager="+flux.manager, "application/apply-patch+yaml", asking.workload(p.kind).text)
			require.NoError(t, err)
		})
	case review:
		for _, pod := range shared.Pods {
			p.ours.review(t, pod, 960, false)
		}
	}
}

func (p *pair) refuseInBoth(t *testing.T, target, patch string) {
	p.both(func(c twin) {
		_, err := c.TryPatch(c.kind.Resource, target, patch)
		assert.True(t, hasCode(err, http.StatusUnprocessableEntity), "%s is not refused in %s: %v", patch, c.Namespace, err)
	})
}

func (p *pair) autoscale(st step) {
	if p.live.paused || p.live.pausedAt > 0 {
		return
	}
	p.live.broken = false
	p.both(func(c twin) { c.writeStatus(p.live) })
	before := p.ours.count()
	if p.act(st.count); st.action == surge {
		p.act(before)
	}
}

// act has the autoscaler want one count in both twins.
func (p *pair) act(wanted int) {
	inStock, inOurs := p.live.act(p.stock, wanted), p.live.act(p.ours, wanted)
	p.counts.autoscaled(wanted, inOurs, inStock, p.git.replicas)
}

func (p *pair) deploy(t *testing.T, st step) {
	next, revision := st.manifest, 0
	if st.action == rollBack {
		revision = next.revision
	} else {
		p.tls[next.revision] = pkitest.Pair{}.Issue(t, days[next.life], next.host)
	}
	documents, scaler := next.render(p.kind, p.tls[next.revision]), p.live
	before, inStock, secret := p.ours.count(), p.stock.count(), p.ours.Version(cluster.Secrets, "web")
	p.counts.deploying(before, inStock, time.Now())
	if !p.tool.serverSide && !p.calm && before == next.replicas {
		p.counts.excuse(inStock) // A delivery can come between the tool's read and its write, which then lacks the count.
	}

	said := p.runInBoth(t, documents, revision)
	after := p.ours.count()
	if p.calm && scaler.follows() && next.scaler == p.git.scaler && before > 0 && next.replicas != 0 && !p.loops {
		assert.Equal(t, before, after, "a deploy has changed a count that the autoscaler owns")
	}
	if after == before && after != next.replicas && next.replicas != noCount {
		assert.Contains(t, said, "spec.replicas", "the writer is not told that its count was held")
		p.announced = append(p.announced, p.kind.Name+" ReplicasKept")
	}
	p.checkKept(t, st, said, secret)

	p.heldAtZero = after == 0 && next.replicas != 0
	p.git, p.applied, p.live = next, documents, p.stock.readScaler(next.scaler.kind)
	if p.live.pausedAt > 0 && p.live.pausedAt != scaler.pausedAt {
		p.act(p.live.pausedAt)
	}
}

// runInBoth returns the warnings in ours.
func (p *pair) runInBoth(t *testing.T, documents []document, revision int) string {
	ours, stock := &rollout{twin: p.ours, tool: p.tool, previous: p.applied}, &rollout{twin: p.stock, tool: p.tool, previous: p.applied}
	// A person adds --force-conflicts where Helm 4 needs it. With syncgov, it may be needed only where it is without.
	workload := find(documents, document{resource: p.kind.Resource, name: "web"})
	stock.force = stock.conflicts(workload)
	ours.force = (stock.force || p.heldAtZero) && ours.conflicts(workload)
	require.NoError(t, stock.run(documents, revision), "the deploy fails without syncgov")
	require.NoError(t, ours.run(documents, revision), "the deploy succeeds without syncgov, and fails with it")
	return ours.said
}

// reapply runs the tool once more, on the workload alone.
func (p *pair) reapply(t *testing.T) {
	p.counts.deploying(p.ours.count(), p.stock.count(), time.Now())
	p.both(func(c twin) {
		require.NoError(t, (&rollout{twin: c, tool: p.tool, previous: p.applied}).apply(p.git.workload(p.kind)))
	})
}

func (p *pair) correctDrift(t *testing.T) {
	const tooMany = 40
	drifted := func(c twin) bool { return c.count() != p.git.replicas }
	for passes := 0; slices.ContainsFunc([]twin{p.ours, p.stock}, drifted); passes++ {
		require.Less(t, passes, tooMany, "the tool corrects drift without end, and needs one pass without syncgov")
		p.reapply(t)
		p.loops = true
	}
}
