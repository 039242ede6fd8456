package replicas

import (
	"strconv"

	"github.com/syncgov/syncgov/internal/policy"
)

// Write is a change of the count through the workload itself, not through /scale.
type Write struct {
	Live, Wanted int64
	// Removed is true when the field visibly left the manifest, so Wanted is only the default.
	Removed bool
	// Owner is nil when nothing else owns the count.
	Owner *Autoscaler
}

// Keep says whether the live count stays. It never pins an outage.
func (w Write) Keep() bool {
	switch {
	case w.Live == w.Wanted:
		return false
	case w.Owner == nil:
		return w.Removed && w.Live > 0 // The HPA of the same commit is on its way.
	case w.Wanted == 0: // A shutdown, or Flagger at work. Only KEDA would undo it.
		return w.Owner.Kind == ScaledObject && w.Owner.State < Paused
	}
	switch w.Owner.State {
	case Paused: // Helm 4 may own the count only because we left it the owner, and would now drop it to 1.
		return w.Removed && w.Live > 0
	case Failing, Disabled:
		return w.Wanted < w.Live
	case NoMetrics:
		return w.Wanted < w.Live || w.Live == 0
	case PausedAtCount: // KEDA sets that count once, and would not restart what a deploy has stopped.
		return w.Live > 0
	default:
		return w.Live > 0 || w.Owner.ToZero
	}
}

// contested is true for fewer replicas than the autoscaler would put up with. Without syncgov, it
// would have raised them again within a minute, which it gives no sign of while its count is kept.
func (w Write) contested() bool {
	return w.Wanted < w.Live && (w.Owner.Active && w.Owner.State == Working || w.Wanted < int64(w.Owner.Minimum))
}

// messages explains a kept write, as enforced and as audited.
func (w Write) messages(field Field) (enforced, audited string) {
	var cause string
	switch {
	case w.Owner == nil:
		cause = "the field left the manifest, and no autoscaler has arrived yet"
	case w.Owner.State == Paused:
		cause = "the field left the manifest while " + w.Owner.String() + " is paused"
	case w.Owner.Kind == Rollout:
		cause = w.Owner.String() + " has taken this Deployment over"
	case w.Owner.Kind == Manager:
		cause = w.Owner.String() + " owns it (" + policy.AnnotationScaledBy + ")"
	default:
		cause = w.Owner.String() + " owns it"
	}
	path, rest := field.Path(), strconv.FormatInt(w.Live, 10)+", not "+strconv.FormatInt(w.Wanted, 10)+": "+cause+". Use kubectl scale to override."
	return path + " stays " + rest, path + " would stay " + rest
}
