package webhook

import (
	"fmt"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/replicas"
	"github.com/syncgov/syncgov/internal/report"
)

// keepReplicas puts the live count back. It says whether it did, and whose ownership must be put
// back with it, if anyone's.
func (h *hooks) keepReplicas(req *request, v *verdict, mode policy.Mode, kind replicas.Workload) (kept bool, displaced *replicas.Ownership) {
	before, after := &req.before, &req.after
	write := replicas.Write{Live: replicas.Count(before), Wanted: replicas.Count(after)}
	if !h.config.Replicas.Enabled || write.Live == write.Wanted || !replicas.Managed(before) && !replicas.Managed(after) {
		return false, nil
	}
	ownership := replicas.ReadOwnership(before, after, req.applier())
	write.Owner = h.autoscalers.Owner(replicas.TargetOf(before.Ref))
	write.Removed = replicas.VisiblyRemoved(before, after, ownership)
	if !write.Keep() {
		return false, nil
	}
	h.warn(req, v, report.Notice{Reason: report.ReplicasKept, Mode: mode, Message: write.Message(mode), Occasion: fmt.Sprint(write.Wanted)})
	if mode == policy.Audit {
		return false, nil
	}

	if live := before.Spec.Get("replicas"); live.Exists() {
		v.patch.Add(replicas.At, live.Raw) // Removing the field would default it to 1.
	} else {
		v.patch.Remove(replicas.At)
	}
	if !req.dryRun && write.Owner != nil {
		h.followUps.replicasKept(before.Ref, kind, write)
		if !write.Removed {
			h.followUps.argoWrote(req, func() argocd.Difference { return replicas.KeptDifference(before) })
		}
	}
	// An applier that gave the field up must not get it back, or its next apply would remove it again.
	// Helm 4 must have it, or its next apply would conflict.
	if ownership.GivenUp() || ownership.TakenByHelm() && h.config.Replicas.HelmScaleHook {
		return true, nil
	}
	return true, ownership
}

// keepHelmOwner lets an autoscaler change the count without taking the field from Helm 4, whose
// next apply would otherwise fail with a conflict before any webhook is asked.
func (h *hooks) keepHelmOwner(req *request, v *verdict) {
	kind, isWorkload := replicas.WorkloadOf(req.resource)
	if !isWorkload || !req.isUpdate() || req.subresource != "scale" || !h.config.Replicas.HelmScaleHook {
		return
	}
	scaler := h.autoscalers.Owner(replicas.Target{GroupKind: kind.Kind, Namespace: req.before.Namespace, Name: req.before.Name})
	// Where we would not keep the count, the conflict is what saves it.
	if scaler == nil || !scaler.Enforced(h.namespaceMode(req)) {
		return
	}
	if replicas.Owns(object.Find(req.before.Entries, replicas.HelmApplier)) && req.before.ManagedFields.Raw != req.after.ManagedFields.Raw {
		v.patch.Add(object.ManagedFieldsAt, req.before.ManagedFields.Raw)
	}
}
