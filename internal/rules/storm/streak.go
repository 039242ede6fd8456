package storm

import (
	"time"

	"github.com/syncgov/syncgov/internal/gitops/helm"
)

// Loop is what a release does again and again.
type Loop int

// The loops. All but the last are upgrades from the same chart and values.
const (
	NoLoop Loop = iota
	// RandomLoop succeeds with another manifest each time.
	RandomLoop
	// IdenticalLoop succeeds with the same manifest.
	IdenticalLoop
	// RollbackLoop is rolled back each time.
	RollbackLoop
	// DriftLoop is rollbacks with no upgrade between them, which is how tools such as Fleet correct drift.
	DriftLoop
)

// Repetition is how often a release has done the same.
type Repetition struct {
	Loop  Loop
	Times int
}

// Revisions is how many the repetition has made.
func (r Repetition) Revisions() int {
	if r.Loop == RollbackLoop {
		return 2 * r.Times
	}
	return r.Times
}

// Reaches says whether there are enough repeats for a loop. The first of a row of rollbacks may undo an upgrade.
func (r Repetition) Reaches(repeats int) bool {
	return r.Times > repeats || r.Times == repeats && r.Loop != DriftLoop
}

// streak is the latest tries of one release that share their inputs.
type streak struct {
	inputs helm.Inputs
	output helm.Output
	// tries counts those that were let through, and random says whether their manifests differed.
	tries  int
	random bool

	// successes counts the latest upgrades that stood, undone those that were rolled back, and
	// rollbacks the ones since the last upgrade.
	successes, undone, rollbacks int
	// outcome is the last one seen, and number its revision.
	outcome outcome
	number  int

	looping                         bool
	triedAt, passedAt, rolledBackAt time.Time
}

type outcome int

const (
	unknown outcome = iota
	deployed
	failed
	rolledBack
)

// differs also notices a change of a subchart or a post-renderer, which Helm does not store, as long
// as the chart has been seen to render the same each time.
func (s *streak) differs(revision *Revision) bool {
	return s.inputs != revision.Inputs || s.tries > 1 && !s.random && s.output != revision.Output
}

func (s *streak) try(revision *Revision, now time.Time) {
	if s.outcome == deployed {
		s.undone = 0
	}
	s.random = s.random || s.output != revision.Output
	s.tries, s.rollbacks, s.outcome, s.passedAt = s.tries+1, 0, unknown, now
}

func (s *streak) end(revision *Revision) {
	if revision.IsFailed() {
		s.outcome, s.successes = failed, 0
	} else if s.outcome != deployed || s.number != revision.Number {
		s.outcome, s.number, s.successes = deployed, revision.Number, s.successes+1
	}
}

func (s *streak) rollBack(now time.Time, window time.Duration) {
	if s.outcome != rolledBack && s.tries > 0 {
		s.undone++
	}
	if now.Sub(s.rolledBackAt) > window {
		s.rollbacks = 0
	}
	s.outcome, s.successes, s.rollbacks, s.rolledBackAt = rolledBack, 0, s.rollbacks+1, now
}

func (s *streak) repetition() Repetition {
	switch {
	case s.rollbacks > s.undone:
		return Repetition{DriftLoop, s.rollbacks}
	case s.undone > 0 && s.outcome != deployed:
		return Repetition{RollbackLoop, s.undone}
	case s.random:
		return Repetition{RandomLoop, s.successes}
	default:
		return Repetition{IdenticalLoop, s.successes}
	}
}
