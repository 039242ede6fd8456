package governor

import (
	"context"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

const (
	// lookAgain is the wait for a broken watch.
	lookAgain = 3 * time.Second
	// maxReleases bounds the tries at freeing a count, which needs the webhook. They take four minutes.
	maxReleases = 8
)

// scaled is a workload as the API server has it now.
type scaled struct {
	object.Object
	kind   replicas.Workload
	target replicas.Target
	// holder is nil when nothing owns the count.
	holder *replicas.Autoscaler
}

// settle does what a workload needs after a held write, or after its autoscaler has changed.
func (d *deliverer) settle(ctx context.Context, target replicas.Target) (time.Duration, error) {
	handingOver := d.handovers.Contains(target)
	switch {
	case !handingOver && !d.mayBeDue(target):
		return 0, nil
	case !d.cache.AllCurrent():
		return lookAgain, nil
	}
	workload, err := d.read(ctx, target)
	if err != nil {
		return 0, err
	}
	if workload == nil {
		d.handovers.Remove(target)
		return 0, nil
	}
	deferred, err := d.deferred(ctx, workload)
	if err != nil {
		return 0, err
	}
	if record := deferred.Record; record != nil {
		switch deferred.Judge(d.clock.Now()) {
		case replicas.StillHeld:
			d.handovers.Remove(target)
			return 0, nil
		case replicas.Due:
			return d.deliver(ctx, workload, record)
		case replicas.Lapsed:
			if workload.holder == nil {
				d.recorder.State(lapsedNotice(workload, record, d.clock.Now()))
				progress, _ := d.handovers.Peek(target)
				d.handovers.Add(target, handover{at: d.clock.Now(), tries: progress.tries})
			}
		case replicas.Settled:
		}
	}
	d.leases.Remove(target)
	return d.handOver(ctx, workload)
}

// read returns nil for a workload that is gone, or is not ours to change.
func (d *deliverer) read(ctx context.Context, target replicas.Target) (*scaled, error) {
	kind, protected := d.cache.Kinds.OfKind(target.GroupKind)
	// The workload's own labels are not known yet, and the chart's selector is about those.
	subject := config.Subject{Namespace: target.Namespace, NamespaceLabels: d.namespaces.Labels(target.Namespace)}
	if !protected || d.config.LeftOut(policy.Replicas, subject) != "" || d.config.Scope(subject.NamespaceLabels).Mode(policy.Feature{}, nil) == policy.Off {
		return nil, nil
	}
	workload, err := d.client.Get(ctx, apiclient.Resource(kind.Resource).Named(target.Namespace, target.Name))
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s/%s: %w", target.Kind, target.Name, err)
	}
	mode, _ := d.config.ModeOf(policy.Replicas, config.SubjectOf(kind.Resource.GroupResource(), &workload, subject.NamespaceLabels))
	if workload.Deleting || mode != policy.Enforce || !replicas.Covered(&workload, subject.NamespaceLabels) {
		return nil, nil
	}
	return &scaled{Object: workload, kind: kind, target: target, holder: d.cache.Autoscalers.Holder(kind.Field, &workload)}, nil
}

func (d *deliverer) deliver(ctx context.Context, workload *scaled, record *deferral.Record) (time.Duration, error) {
	if err := d.scale(ctx, workload, record.Count); err != nil {
		if !apiclient.IsStale(err) && (apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)) {
			d.recorder.State(refusedNotice(workload, record, err))
		}
		return 0, fmt.Errorf("delivering %d replicas: %w", record.Count, err)
	}
	d.recorder.Action(deliveredNotice(workload, record))
	d.leases.Remove(workload.target)
	// The next pass finds the record settled, and sees to it that the count has not become ours.
	d.handovers.Add(workload.target, handover{at: d.clock.Now()})
	return time.Nanosecond, nil
}

// handOver frees the count of an autoscaler's claim, under which Argo CD would overlook it for ever.
func (d *deliverer) handOver(ctx context.Context, workload *scaled) (time.Duration, error) {
	progress, _ := d.handovers.Peek(workload.target)
	claimed, live := replicas.HasStaleClaim(&workload.Object, workload.holder), workload.kind.Count(&workload.Object)
	if progress.gone != "" && workload.holder == nil && (claimed || live == 0) {
		d.recorder.State(removedNotice(workload, progress.gone))
	}
	if !claimed || progress.tries == maxReleases {
		d.handovers.Remove(workload.target)
		if progress.tries == 0 {
			return 0, nil
		}
		return 0, d.refreshApplication(ctx, workload)
	}
	if err := d.scale(ctx, workload, live); apiclient.IsStale(err) {
		return 0, err
	} else if err != nil {
		d.log.Error(err, "Cannot hand a count back to its deploy tool", "namespace", workload.Namespace, "name", workload.String())
	}
	d.handovers.Add(workload.target, handover{at: progress.at, tries: progress.tries + 1})
	return time.Second << progress.tries, nil
}

// scale writes a count through /scale, where the webhook then sorts out its owners.
func (d *deliverer) scale(ctx context.Context, workload *scaled, count int64) error {
	target := apiclient.Resource(workload.kind.Resource).Named(workload.Namespace, workload.Name)
	target.Subresource = "scale"
	var patch rawjson.Patch
	patch.Test(object.ResourceVersionAt, rawjson.Quote(workload.ResourceVersion))
	patch.Add(replicas.SpecReplicas.At, strconv.FormatInt(count, 10))
	return d.client.Patch(ctx, target, &patch)
}
