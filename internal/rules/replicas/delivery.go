package replicas

import (
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// Verdict is what a deferred count needs now.
type Verdict int

// The verdicts.
const (
	// StillHeld means that the reason for holding the count stands.
	StillHeld Verdict = iota
	// Due means that the count is to be set.
	Due
	// Settled means that the workload has the count, or has been given another since.
	Settled
	// Lapsed means that the autoscaler outlasted the deploy.
	Lapsed
)

// Deferred is a deferred count beside the present state of its workload.
type Deferred struct {
	Record   *deferral.Record
	Field    Field
	Workload *object.Object
	// Holder is nil when nothing owns the count.
	Holder *Autoscaler
	// FreedAt is when the autoscaler went, paused or broke. If Unseen, that was while syncgov was
	// down, and FreedAt is the earliest that it can have been.
	FreedAt time.Time
	Unseen  bool
	// LeftByScaler is true if the workload is as an autoscaler that scales to 0 was just seen to leave it.
	LeftByScaler bool
	// InOperation is true when the operation of Argo CD that made the write is not over.
	InOperation bool
}

// Judge delivers a count only if a cluster without syncgov would have it now. There, an autoscaler
// that acts after the deploy overwrites it. The one exception is a workload that would stay at 0.
func (d Deferred) Judge(now time.Time) Verdict {
	record, live := d.Record, d.Field.Count(d.Workload)
	stranded := live == 0 && record.ToZero && d.LeftByScaler
	switch age := now.Sub(record.At); {
	case live == record.Count || record.Overtaken(d.Workload, live) && !stranded:
		return Settled
	case Write{Live: live, Wanted: record.Count, Owner: d.Holder}.Keep():
		return StillHeld
	// Flux asks for its count on every reconcile, though only its first request is stored.
	case d.InOperation && age < deferral.LongestDelay || stranded && fieldmanager.Is(record.Writer, fieldmanager.DryRunsFirst):
		return Due
	case d.FreedAt.Before(record.Until) && (age < deferral.Window || d.Unseen && record.Count > live && age < deferral.LongestDelay):
		return Due
	default:
		return Lapsed
	}
}

// FromLease gives the count that an earlier release has deferred for a workload, or nil.
func (f Field) FromLease(lease *deferral.Lease, workload *object.Object) *deferral.Record {
	if applied := f.LastApplied(workload); lease.LastApplied && workload.Annotations.Has(object.LastApplied) && (!applied.Exists() || applied.Int() != lease.Count) {
		return nil
	}
	for _, owner := range f.owners(workload.Entries) {
		if !slices.Contains(lease.Owners, owner.Name) && !fieldmanager.Is(owner.Name, fieldmanager.Autoscales) {
			return nil // A person or another tool has had a say since.
		}
	}
	return lease.Record(workload)
}

// InOperation says whether an Application's operation made a held write, and is running or has only just ended.
func InOperation(app *object.Object, record *deferral.Record, now time.Time) bool {
	state := app.Status.Get("operationState")
	startedAt := state.Get("startedAt").Time()
	return !startedAt.IsZero() && startedAt.Before(record.At.Add(deferral.RenewAfter)) &&
		(!argocd.Phase(state.Get("phase").Str).Finished() || now.Sub(state.Get("finishedAt").Time()) < time.Minute)
}

// HasStaleClaim says whether managedFields gives a count to syncgov, or to an autoscaler though the
// workload has none.
func HasStaleClaim(workload *object.Object, holder *Autoscaler) bool {
	return slices.ContainsFunc(workload.Entries, func(entry object.ManagedFieldsEntry) bool {
		return isScalersClaim(entry) && (holder == nil || entry.Name == OwnManager)
	})
}
