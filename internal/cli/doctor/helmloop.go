package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/storm"
)

const (
	// loopEndsAfter is how long a release must have rested for a loop to be over.
	loopEndsAfter = time.Hour
	// manyRevisions is too many for people, if they have come once in storms.window on average.
	// A number that is ten times as high is too many at a tenth of that pace.
	manyRevisions = 20
)

// deeds word what the revisions of a loop were.
var deeds = map[storm.Loop]string{
	storm.RandomLoop:    "from the same chart and values",
	storm.IdenticalLoop: "from the same chart and values",
	storm.RollbackLoop:  "from one upgrade that is rolled back each time",
	storm.DriftLoop:     "from one rollback after another",
}

func (e *examination) looping(ctx context.Context, r *release) Finding {
	loop, evidence := r.loop(e.Config.Storms.HelmRepeats, e.Config.Storms.Window)
	finding := Finding{Level: Warning, Message: evidence}
	switch loop {
	case storm.NoLoop:
		return Finding{}
	case storm.DriftLoop:
		return e.driftLoop(ctx, r, evidence)
	case storm.RollbackLoop:
		finding.Message += fmt.Sprintf(" Correct what makes it fail, which helm history %s -n %s shows.", r.Name, r.Namespace)
	default:
		if r.byFlux { // It does not loop over random values.
			return Finding{}
		}
		finding.Message += " If its chart renders a random value, pin that."
	}
	if !r.byFlux && policy.ResolveStorms(e.Scope(r.Namespace).Namespace) != policy.StormsThrottle {
		finding.Message += " To cut the loop:"
		finding.Fix = fmt.Sprintf("kubectl label --overwrite namespace %s %s=%s", r.Namespace, policy.LabelStorms, policy.StormsThrottle)
	}
	return finding
}

// loop counts as the webhook does, and then again at a pace that is too slow for the webhook to cut.
func (r *release) loop(repeats int, window time.Duration) (loop storm.Loop, evidence string) {
	history, stored := r.recent, r.stored
	if len(history) > 0 && history[len(history)-1].Number == r.last.Number && r.last.IsPending() {
		history, stored = history[:len(history)-1], stored-1
	}
	slow := storm.Replay(history, loopEndsAfter)
	if slow.Times == 0 || r.last.IsUninstalled() {
		return storm.NoLoop, ""
	}
	last := history[len(history)-1]
	if quick := storm.Replay(history, window); quick.Reaches(repeats) {
		return quick.Loop, fmt.Sprintf("Its last %d revisions, up to %d, came in quick succession %s.", quick.Revisions(), last.Number, deeds[quick.Loop])
	}
	age, number := last.Began.Sub(r.firstDeployed), float64(last.Number)
	many := last.Number >= manyRevisions && age.Seconds()/number <= window.Seconds()*number/manyRevisions
	revisions := min(slow.Revisions(), len(history))
	switch {
	case slow.Times >= 2*repeats || slow.Reaches(repeats) && (many || revisions > 2*repeats):
		pace := last.Began.Sub(history[len(history)-revisions].Began) / time.Duration(max(revisions-1, 1))
		return slow.Loop, fmt.Sprintf("Its last %d revisions, up to %d, came %s, one every %s.", revisions, last.Number, deeds[slow.Loop], formatLength(pace.Round(time.Second)))
	case revisions == stored && many && (slow.Loop != storm.RollbackLoop || slow.Times > 1):
		// Operators keep little history, and then only the number tells.
		return slow.Loop, fmt.Sprintf("It has reached revision %d in %s.", last.Number, formatLength(age.Round(time.Second)))
	default:
		return storm.NoLoop, ""
	}
}
