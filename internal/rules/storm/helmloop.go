package storm

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/syncgov/syncgov/internal/gitops/helm"
)

const (
	// MaxTrackedReleases caps the memory of HelmLoops.
	MaxTrackedReleases = 4096
	// RepairInterval is how often a looping release may still upgrade, so that drift is repaired.
	RepairInterval = 10 * time.Minute
	// RetryInterval is how often an upgrade that keeps being rolled back may be tried.
	RetryInterval = time.Minute
	// forgetLoopAfter outlasts the longest backoff of an operator that is being refused.
	forgetLoopAfter = 2 * RepairInterval
)

// Revision is a revision of a release, with what went into it and what came out.
type Revision struct {
	helm.Revision
	Of     helm.Installation
	Inputs helm.Inputs
	Output helm.Output
	// Rollback is true if one made the revision.
	Rollback bool
	// ByPerson is true for anything that no ServiceAccount does.
	ByPerson bool
	// Began is when Helm started on it.
	Began time.Time
}

// ReadRevision takes what tells a loop from an unpacked release.
func ReadRevision(namespace string, labels helm.Revision, release helm.Release) Revision {
	return Revision{
		Revision: labels, Of: release.Installation(namespace, labels.Release), Inputs: release.Inputs(), Output: release.Output(),
		Rollback: labels.IsRollback() || release.IsRollback(), Began: release.LastDeployed(),
	}
}

// HelmLoops finds releases that are upgraded again and again from the same chart and values, or
// rolled back again and again.
//
// It counts the outcomes that it has seen, and not the tries. So a replica that misses a failure,
// because Helm's write went to another, still does not take the retry for a loop.
type HelmLoops struct {
	repeats int
	window  time.Duration

	mu       sync.Mutex
	releases *simplelru.LRU[helm.Installation, *streak]
}

// NewHelmLoops returns a tracker that allows repeats equal revisions, each within window of the last.
func NewHelmLoops(repeats int, window time.Duration) *HelmLoops {
	releases, _ := simplelru.NewLRU[helm.Installation, *streak](MaxTrackedReleases, nil) // Fails only on a size below 1.
	return &HelmLoops{repeats: repeats, window: window, releases: releases}
}

// Replay gives what the webhook would have counted, had it seen a release's stored revisions, oldest first.
func Replay(history []Revision, window time.Duration) Repetition {
	h := NewHelmLoops(math.MaxInt, window)
	for _, stored := range history {
		stored.Of = helm.Installation{}
		begun := stored
		begun.Status = helm.PendingUpgrade
		if h.Begin(&begun, stored.Began); !stored.Rollback && !stored.IsPending() {
			h.End(&stored)
		}
	}
	if run, known := h.releases.Get(helm.Installation{}); known {
		return run.repetition()
	}
	return Repetition{}
}

// Begin records the start of an install, an upgrade or a rollback, and says whether it is one too many.
func (h *HelmLoops) Begin(revision *Revision, now time.Time) Loop {
	h.mu.Lock()
	defer h.mu.Unlock()
	if revision.Rollback {
		return h.rollBack(revision, now)
	}
	run, known := h.releases.Get(revision.Of)
	if !known || revision.ByPerson || !revision.IsUpgrade() || run.differs(revision) || h.lapsed(run, now) {
		h.releases.Add(revision.Of, &streak{inputs: revision.Inputs, output: revision.Output, tries: 1, triedAt: now, passedAt: now})
		return NoLoop
	}

	loop, interval := h.judge(run, revision.Number)
	run.triedAt, run.looping = now, loop != NoLoop
	if now.Sub(run.passedAt) < interval {
		return loop
	}
	run.try(revision, now)
	return NoLoop
}

func (h *HelmLoops) rollBack(revision *Revision, now time.Time) Loop {
	if revision.ByPerson {
		h.releases.Remove(revision.Of)
		return NoLoop
	}
	run, known := h.releases.Get(revision.Of)
	if !known {
		run = new(streak)
		h.releases.Add(revision.Of, run)
	}
	run.rollBack(now, h.window)
	if repetition := run.repetition(); repetition.Loop == DriftLoop && repetition.Reaches(h.repeats) {
		return DriftLoop
	}
	return NoLoop
}

// End records how an install or an upgrade ended.
func (h *HelmLoops) End(revision *Revision) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if run, known := h.releases.Get(revision.Of); known && run.inputs == revision.Inputs {
		run.end(revision)
	} else { // A real change began at another replica.
		h.releases.Remove(revision.Of)
	}
}

// judge gives the loop that an upgrade would continue, and how long it must wait after the last try.
func (h *HelmLoops) judge(run *streak, number int) (Loop, time.Duration) {
	switch repetition := run.repetition(); {
	case !repetition.Reaches(h.repeats) || repetition.Loop == DriftLoop || run.outcome == failed:
		return NoLoop, 0
	case run.outcome != deployed || run.number != number-1: // The last one may have failed.
		return repetition.Loop, RetryInterval
	default:
		return repetition.Loop, RepairInterval
	}
}

func (h *HelmLoops) lapsed(run *streak, now time.Time) bool {
	if run.looping {
		return now.Sub(run.triedAt) > forgetLoopAfter
	}
	return now.Sub(run.triedAt) > h.window
}
