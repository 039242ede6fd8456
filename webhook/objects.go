package webhook

import (
	"slices"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/replicas"
)

// holdValues runs the rules that put live values back: replicas and keep. They share one call,
// because only together can they tell that a write has nothing left to store. It validates as
// well, since each further webhook entry slows every Secret write in the cluster.
func (h *hooks) holdValues(req *request, v *verdict) {
	mode := h.mode(req)
	if mode == policy.Off || req.subresource != "" {
		return
	}
	if h.validateMarks(req, v, mode); v.refusal != nil {
		return
	}

	held := h.keepValues(req, v, mode)
	var displaced *replicas.Ownership
	if workload, isWorkload := replicas.WorkloadOf(req.resource); isWorkload && req.isUpdate() {
		var kept bool
		if kept, displaced = h.keepReplicas(req, v, mode, workload); kept {
			held = append(held, replicas.At)
		}
	}
	if len(held) == 0 {
		return
	}

	switch held = slices.Concat(held, dropEmptyMarks(req, v), keepRevision(req, v)); {
	case len(req.before.Entries) == 0 || len(req.after.Entries) == 0:
	case sameObject(req, held) && sameClaims(req, displaced != nil):
		// managedFields changed before admission. With that undone, nothing is stored and no watch fires.
		v.patch.Replace(object.ManagedFieldsAt, req.before.ManagedFields.Raw)
	case displaced != nil:
		displaced.Restore(&v.patch)
	}
}

// dropEmptyMarks removes a manifest's `labels: {}` or `annotations: {}`. A custom resource stores
// them and reads back without, so each apply would count as a change.
func dropEmptyMarks(req *request, v *verdict) (dropped []rawjson.Pointer) {
	if len(req.after.Labels) == 0 && len(req.before.Labels) == 0 && req.after.Labels != nil {
		dropped = append(dropped, object.LabelsAt)
	}
	if len(req.after.Annotations) == 0 && len(req.before.Annotations) == 0 && req.after.Annotations != nil {
		dropped = append(dropped, object.AnnotationsAt)
	}
	for _, at := range dropped {
		v.patch.Remove(at)
	}
	return dropped
}

// keepRevision puts back the Deployment controller's annotation, which a replace drops. The
// controller would do so a moment later, after two stored writes.
func keepRevision(req *request, v *verdict) []rawjson.Pointer {
	revision, stamped := req.before.Annotations.Lookup(object.DeploymentRevision)
	if !stamped || req.after.Annotations.Has(object.DeploymentRevision) {
		return nil
	}
	at := object.AnnotationsAt.Child(object.DeploymentRevision)
	v.patch.Set(req.after.Document, at, rawjson.Quote(revision))
	return []rawjson.Pointer{at}
}

// sameObject says whether the write changes nothing but the held values.
func sameObject(req *request, held []rawjson.Pointer) bool {
	ignored := slices.Concat(held, object.ServerOwned)
	// Most real changes are in the spec, which is the cheapest part to compare.
	return rawjson.Same(rawjson.Pointer{"spec"}, req.before.Spec, req.after.Spec, ignored) &&
		rawjson.Same(nil, req.before.Document, req.after.Document, ignored)
}

// sameClaims is false when a server-side apply claims other fields than last time. That has to be
// stored even with no value changed, or the applier could not remove those fields later.
func sameClaims(req *request, exceptReplicas bool) bool {
	before, after := object.Find(req.before.Entries, req.applier()), object.Find(req.after.Entries, req.applier())
	if before == nil || after == nil {
		return before == after
	}
	var ignored []rawjson.Pointer
	if exceptReplicas {
		ignored = append(ignored, replicas.FieldAt)
	}
	return rawjson.Same(nil, rawjson.ParseString(before.Fields), rawjson.ParseString(after.Fields), ignored)
}
