package governor

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/kube/scaling"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// watchSkew is how much later than the watch on autoscalers the one on workloads may show an earlier write.
const watchSkew = 100 * time.Millisecond

// mayBeDue spares a call for the usual held write, under an autoscaler that works, and for a record
// whose deploy is long over.
func (d *deliverer) mayBeDue(target replicas.Target) bool {
	record := d.deferrals.Get(target).Record
	if record == nil {
		return d.leases.Contains(target)
	}
	owner := d.cache.Autoscalers.Owner(target)
	if owner != nil && owner.State == replicas.Working && (replicas.Write{Live: record.Live, Wanted: record.Count, Owner: owner}).Keep() {
		return false
	}
	latest, seen := d.changes.Peek(target)
	if !seen {
		return d.lastLed.Before(record.Until) || record.Writer == fieldmanager.ArgoCD && d.clock.Since(record.At) < deferral.LongestDelay
	}
	return latest.at.Before(record.Until) || record.Writer == fieldmanager.ArgoCD || fieldmanager.Is(record.Writer, fieldmanager.DryRunsFirst)
}

// deferred gathers what is known of a workload's deferred count. Its Record is nil if there is none.
func (d *deliverer) deferred(ctx context.Context, workload *scaled) (deferred replicas.Deferred, err error) {
	record := deferral.Of(&workload.Object)
	if lease, found := d.leases.Peek(workload.target); found && record == nil {
		record = workload.kind.FromLease(lease, &workload.Object)
	}
	if record == nil {
		return deferred, nil
	}
	deferred = replicas.Deferred{Record: record, Field: workload.kind.Field, Workload: &workload.Object, Holder: workload.holder, FreedAt: d.lastLed, Unseen: true}
	if latest, seen := d.changes.Peek(workload.target); seen {
		// A 0 has no owner in managedFields. Only the order shows that it is not a person's, set afterwards.
		watched := d.deferrals.Get(workload.target)
		deferred.LeftByScaler = watched.Now == workload.Generation && watched.Since.Before(latest.couldZeroUntil.Add(watchSkew))
		deferred.FreedAt, deferred.Unseen = latest.at, false
	}
	deferred.InOperation, err = d.inOperation(ctx, workload, record)
	return deferred, err
}

// readLeases takes over, once, the counts that an earlier release has deferred.
func (d *deliverer) readLeases(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, lookAgain, true, func(ctx context.Context) (done bool, _ error) { // Its error is that of ctx.
		err := scaling.ListLeases(ctx, d.client, d.config.Install, func(lease *deferral.Lease) {
			if d.clock.Since(lease.At) < deferral.LongestDelay {
				d.leases.Add(replicas.TargetOf(lease.Ref), lease)
				d.enqueue(replicas.TargetOf(lease.Ref))
			}
		})
		if err != nil && ctx.Err() == nil {
			d.log.Error(err, "Cannot read the Leases in which an earlier release deferred counts")
		}
		return err == nil || apierrors.IsForbidden(err), nil
	})
}
