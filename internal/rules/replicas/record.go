package replicas

import (
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/noop"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// Record decides which deferred count a write leaves on its workload. It follows Keep on the route.
func (r *Rule) Record(req *rules.Request) (result rules.Result) {
	kind, isWorkload := r.Kinds.Of(req.Resource, req.After.APIVersion)
	if !isWorkload || !req.IsUpdate() || req.Deferred == nil && !hasRecord(&req.Before) && !hasRecord(&req.After) {
		return result
	}
	write := &recordedWrite{Request: req, field: kind.Field, stored: deferral.Of(&req.Before), now: r.clock.Now()}
	next := write.stored
	// To most tools, a dry run that changed the record would show drift. Flux has to see it, or it would not apply.
	if !req.DryRun || fieldmanager.Is(req.FieldManager, fieldmanager.DryRunsFirst) {
		next = r.next(write)
	}
	write.patch(next, &result)
	return result
}

// recordedWrite is an update of a workload that has a deferred count, or gets one.
type recordedWrite struct {
	*rules.Request
	field Field
	// stored is nil if the workload has none yet.
	stored *deferral.Record
	now    time.Time
	// idle is true once changesNothing has been found to be.
	idle bool
}

// next returns the stored record itself wherever that will do, so that the write need not be stored for it.
func (r *Rule) next(w *recordedWrite) *deferral.Record {
	held, stored, live, wanted := w.Deferred, w.stored, w.field.Count(&w.Before), w.field.Count(&w.After)
	if held == nil && live == wanted && w.secondCall() {
		if held = deferral.In(w.After.Annotations, w.Before.UID); held == nil {
			return nil
		} else if stored != nil && held.At.Equal(stored.At) {
			held = nil
		}
	}
	switch {
	case held != nil:
		return r.afterHold(w, held)
	case stored == nil || spinning(stored, w.now):
		return stored
	case live != wanted:
		if wanted == 0 && slices.Contains(policy.ScaledBy(w.After.Annotations), w.WriterManager()) {
			return stored // As when a scaler writes through /scale.
		}
		return nil
	case w.redeploys():
		return nil
	case stored.Spent(&w.Before, live, w.now):
		if w.DryRun || w.changesNothing() && hasRecord(&w.After) {
			return stored
		}
		return nil
	case w.DryRun || w.changesNothing() || stored.Overtaken(&w.Before, live) && !w.handsBack():
		return stored
	}
	// The write leaves the count alone, so the generation that it adds is no sign of scaling.
	carried := *stored
	carried.Live, carried.Generation = live, w.Before.Generation+1
	return &carried
}

func (r *Rule) afterHold(w *recordedWrite, held *deferral.Record) *deferral.Record {
	stored := w.stored
	switch {
	case stored == nil || stored.Count != held.Count:
		return held
	case w.DryRun: // Flux would take a renewal for drift, on every reconcile.
		return stored
	}
	idle := w.changesNothing()
	if r.spins.suspects(w, held.Writer, idle) {
		counted := *held
		counted.Repeats = stored.Repeats + 1
		return &counted
	}
	if idle && !stored.Overtaken(&w.Before, held.Live) && w.now.Sub(stored.At) < deferral.RenewAfter {
		return stored
	}
	return held
}

// redeploys is true for a manifest that asks for the live count, or for none.
func (w *recordedWrite) redeploys() bool {
	switch applier := object.Find(w.After.Entries, w.Applier()); {
	case w.secondCall() || w.FieldManager == "":
		return false
	case w.FieldManager == w.stored.Writer:
		return true
	case applier != nil: // It may apply only a part of the workload.
		return w.field.Owns(applier)
	default:
		return w.ByDeployTool()
	}
}

func (w *recordedWrite) handsBack() bool {
	return w.Before.Annotations.Has(policy.AnnotationScaledBy) && !w.After.Annotations.Has(policy.AnnotationScaledBy)
}

func (w *recordedWrite) changesNothing() bool {
	w.idle = noop.Undone(w.Request, recordAt, markAt)
	return w.idle
}
