package twin

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/test/manifests"
)

type action string

const (
	deploy       action = "deploy"
	rollBack     action = "roll back"
	correctDrift action = "deploy again until the count is Git's, as Fleet does"
	autoscale    action = "the autoscaler scales"
	surge        action = "the autoscaler scales back to where it was, after a surge"
	breakScaler  action = "the autoscaler breaks"
	deleteScaler action = "kubectl delete the autoscaler"
	pauseScaler  action = "kubectl annotate KEDA as paused"
	scaleByHand  action = "kubectl scale"
	canary       action = "Flagger scales to 0, and then"
	// The rest store nothing.
	refused      action = "a policy refuses a write that asks for more"
	refusedImage action = "a policy refuses the image of a write that asks for more"
	negative     action = "a write asks for -1"
	dryRun       action = "a dry run under Flux's field manager asks for more"
	review       action = "a pod posts a review that asks for more"
)

var actions = slices.Concat(
	slices.Repeat([]action{deploy}, 12), slices.Repeat([]action{autoscale}, 6), slices.Repeat([]action{deleteScaler}, 4),
	slices.Repeat([]action{rollBack, breakScaler, pauseScaler, surge}, 2),
	[]action{correctDrift, scaleByHand, canary, refused, refusedImage, negative, dryRun, review})

type availability string

const (
	up      availability = ""
	crashes availability = " (every pod dies right after)"
	away    availability = " (syncgov is away)"
)

// availabilityIn does not depend on the seed, since all plans share one syncgov.
func availabilityIn(round int) availability {
	return [...]availability{up, up, up, crashes, up, away}[round%6]
}

type step struct {
	action   action
	manifest manifest
	// count is the one to scale to.
	count int
	// keeps is true for a deploy whose generated values are not meant to go live.
	keeps bool
}

func (s step) String() string {
	switch s.action {
	case deploy, rollBack:
		return fmt.Sprintf("%s to %s", s.action, s.manifest)
	case autoscale, surge, scaleByHand, canary:
		return fmt.Sprintf("%s to %d", s.action, s.count)
	default:
		return string(s.action)
	}
}

// plan is what happens to both twins. It knows nothing of the counts that result.
type plan struct {
	name string
	tool deployTool
	kind manifests.Kind
	// The steps of a round have no pause between them. The twins are compared after each round.
	rounds [][]step

	history   []manifest
	scaler    scalerKind
	rotations []string
	// rotationUnseen is set while the rotate value is one that came while syncgov was away.
	rotationUnseen bool
}

// newPlan gives the same first rounds for a seed, whatever their number.
func newPlan(seed uint64, rounds int) *plan {
	random := rand.New(rand.NewPCG(seed, 0))
	p := &plan{name: fmt.Sprint("seed ", seed), tool: deployTools[seed%uint64(len(deployTools))]}
	p.kind = pick(random, manifests.Deployment, manifests.Deployment, manifests.StatefulSet, manifests.Rollout)
	if p.tool.isHelm() && p.kind == manifests.Rollout { // Helm 3 does not look at a live custom resource.
		p.kind = manifests.Deployment
	}
	for round, serial := 0, 0; round < rounds; round++ {
		p.rounds = append(p.rounds, nil)
		for steps := pick(random, 1, 1, 1, 2, 2, 3); len(p.rounds[round]) < steps; {
			if p.add(p.propose(random, serial)) {
				serial++
			}
		}
	}
	return p
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// propose gives each step a count of its own, so that a fault shows where the count came from.
func (p *plan) propose(random *rand.Rand, serial int) step {
	st := step{action: pick(random, actions...), count: 100 + serial}
	switch {
	case len(p.history) == 0:
		st.action, st.manifest = deploy, manifest{replicas: 2, keep: random.IntN(3) > 0, host: "shop", life: pick(random, fresh, aging, expired)}
		st.manifest.scaler.kind = pick(random, hpa, hpaFromZero, scaledObject)
	case st.action == deploy:
		st.manifest = edit(random, p.history[len(p.history)-1], serial)
	case st.action == rollBack:
		st.manifest = p.history[max(0, len(p.history)-2-random.IntN(3))]
	case st.action == autoscale:
		st.count = pick(random, 0, st.count, st.count)
	}
	return st
}

// edit changes any number of things at once, and sometimes only renders again.
func edit(random *rand.Rand, m manifest, serial int) manifest {
	m.life = pick(random, fresh, fresh, fresh, aging, expired)
	if random.IntN(6) == 0 {
		return m
	}
	if random.IntN(2) == 0 {
		m.version = serial
	}
	if random.IntN(2) == 0 {
		m.replicas = pick(random, noCount, 0, 2, 3, 3, 900)
	}
	switch m.scalerFirst = random.IntN(4) == 0; {
	case m.scaler.kind == scaledObject && random.IntN(3) == 0:
		m.scaler = pick(random, autoscaler{}, autoscaler{paused: true}, autoscaler{pausedAt: 500 + serial})
		m.scaler.kind = scaledObject
	case m.scaler.kind == noScaler || random.IntN(3) == 0:
		m.scaler = autoscaler{kind: pick(random, noScaler, noScaler, hpa, hpa, hpaFromZero, scaledObject, scaledObject)}
	}
	switch random.IntN(12) {
	case 0:
		m.keep, m.rotate = !m.keep, ""
	case 1, 2:
		m.keep, m.rotate = true, fmt.Sprint("r", serial)
	case 3:
		m.host = fmt.Sprint("shop-", serial)
	}
	return m
}

// add appends a step to the last round, unless it cannot happen there.
func (p *plan) add(st step) bool {
	round := len(p.rounds) - 1
	isAway, possible := availabilityIn(round) == away, true
	switch st.action {
	case deploy, rollBack:
		possible = p.commit(&st, isAway)
	case autoscale, surge, breakScaler, deleteScaler:
		possible = p.scaler != noScaler
	case pauseScaler:
		possible = p.scaler == scaledObject
	case correctDrift:
		git := p.history[len(p.history)-1] // While syncgov is away, it would be a deploy that replaces kept values.
		possible = p.tool == helm3 && git.replicas != noCount && (!isAway || !git.keep)
	case canary:
		possible = p.kind == manifests.Deployment
	case review:
		possible = !isAway
	default:
	}
	if !possible {
		return false
	}
	if p.rounds[round] = append(p.rounds[round], st); st.action == deleteScaler {
		p.scaler = noScaler
	}
	return true
}

// commit adds a revision to the history. It leaves out what docs/replicas.md and docs/keep.md give as limits.
func (p *plan) commit(st *step, isAway bool) bool {
	next, last := &st.manifest, manifest{}
	if len(p.history) > 0 {
		last = p.history[len(p.history)-1]
	}
	recent := p.history[max(0, len(p.history)-4):]
	switch {
	case len(recent) == 4 && !slices.ContainsFunc(recent, func(m manifest) bool { return m.version != next.version }):
		return false // So many deploys that change nothing look like a loop.
	case isAway && next.replicas == noCount && last.replicas != noCount && p.tool.isHelm() && p.tool.serverSide:
		return false // The price of the hook on /scale.
	case st.action == rollBack && next.version == last.version && next.replicas != last.replicas && !p.tool.serverSide:
		return false // If it asks for the live count, no write is sent.
	case p.rotationUnseen && (isAway || !next.keep) && next.rotate != last.rotate:
		return false // syncgov cannot know of a value that came and went without it.
	}
	if st.action == deploy {
		next.revision = len(p.history) + 1
	}
	rotates := next.rotate != "" && !slices.Contains(p.rotations, next.rotate)
	st.keeps = next.keep && len(p.history) > 0 && !isAway && (!rotates || !last.keep)
	p.rotationUnseen = isAway && (rotates || p.rotationUnseen)
	p.history, p.rotations, p.scaler = append(p.history, *next), append(p.rotations, next.rotate), next.scaler.kind
	return true
}

func (p *plan) describe(rounds int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "A %s, deployed by %s:\n", p.kind.Name, p.tool.name)
	for i, round := range p.rounds[:min(rounds, len(p.rounds))] {
		fmt.Fprintf(&text, "Round %d%s\n", i+1, availabilityIn(i))
		for _, st := range round {
			fmt.Fprintf(&text, "    %s\n", st)
		}
	}
	return text.String()
}
