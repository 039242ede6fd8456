// Package noop keeps a write from being stored when all that it changed has been put back.
package noop

import (
	"slices"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules"
)

// Restore undoes the bookkeeping of a write, so that the API server stores nothing and no watch fires.
// It comes last on its route, since only all the earlier rules together can tell that nothing is left.
func Restore(req *rules.Request) (result rules.Result) {
	if undo(req, nil, &result.Patch) && len(req.Before.Entries) > 0 && len(req.After.Entries) > 0 {
		// The API server changes managedFields before admission.
		result.Patch.Replace(object.ManagedFieldsAt, req.Before.ManagedFields.Raw)
	}
	return result
}

// Undone says whether the rules so far have put back all that a write changes, outside the places given.
func Undone(req *rules.Request, outside ...rawjson.Pointer) bool {
	return undo(req, outside, new(rawjson.Patch))
}

func undo(req *rules.Request, outside []rawjson.Pointer, patch *rawjson.Patch) bool {
	if len(req.Restored.Values)+len(outside) == 0 || req.Restored.Adds {
		return false
	}
	restored := slices.Concat(req.Restored.Values, outside, dropEmptyMaps(req, patch), keepRevision(req, patch))
	return req.Restored.All || sameObject(req, restored) && sameClaims(req)
}

// dropEmptyMaps removes a manifest's `labels: {}` or `annotations: {}`. A custom resource stores
// them and reads back without, so each apply would count as a change.
func dropEmptyMaps(req *rules.Request, patch *rawjson.Patch) (dropped []rawjson.Pointer) {
	if len(req.After.Labels) == 0 && len(req.Before.Labels) == 0 && req.After.Labels != nil {
		dropped = append(dropped, object.LabelsAt)
	}
	if len(req.After.Annotations) == 0 && len(req.Before.Annotations) == 0 && req.After.Annotations != nil {
		dropped = append(dropped, object.AnnotationsAt)
	}
	for _, at := range dropped {
		patch.Remove(at)
	}
	return dropped
}

// keepRevision puts back the Deployment controller's annotation, which a replace drops. The
// controller would do so a moment later, after two stored writes.
func keepRevision(req *rules.Request, patch *rawjson.Patch) []rawjson.Pointer {
	revision, stamped := req.Before.Annotations.Lookup(object.DeploymentRevision)
	if !stamped || req.After.Annotations.Has(object.DeploymentRevision) {
		return nil
	}
	at := object.AnnotationsAt.Child(object.DeploymentRevision)
	patch.Set(req.After.Document, at, rawjson.Quote(revision))
	return []rawjson.Pointer{at}
}

// sameObject says whether the write changes nothing but the restored values.
func sameObject(req *rules.Request, restored []rawjson.Pointer) bool {
	ignored := slices.Concat(restored, object.ServerOwned)
	// Most real changes are in the spec, which is the cheapest part to compare.
	return rawjson.Same(rawjson.Pointer{"spec"}, req.Before.Spec, req.After.Spec, ignored) &&
		rawjson.Same(nil, req.Before.Document, req.After.Document, ignored)
}

// sameClaims is false when a server-side apply claims other fields than last time. That has to be
// stored even with no value changed, or the applier could not remove those fields later.
func sameClaims(req *rules.Request) bool {
	before, after := object.Find(req.Before.Entries, req.Applier()), object.Find(req.After.Entries, req.Applier())
	if before == nil || after == nil {
		return before == after
	}
	return rawjson.Same(nil, rawjson.ParseString(before.Fields), rawjson.ParseString(after.Fields), req.Restored.Claims)
}
