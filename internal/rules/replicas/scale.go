package replicas

import (
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
)

// Scaled names the workload behind a write to /scale.
func (r *Rule) Scaled(req *rules.Request) (kind Workload, workload object.Ref, found bool) {
	if kind, found = r.Kinds.OfResource(req.Resource); !found || !req.IsUpdate() || req.Subresource != "scale" {
		return kind, workload, false
	}
	workload = req.Before.Ref
	workload.APIVersion, workload.Kind = kind.Resource.GroupVersion().String(), kind.Kind.Kind
	return kind, workload, true
}

// MayBeNamedScaler says whether ByNamedScaler is worth a read of the workload. A write of 0 is not:
// the API server gives that count no owner, so it cannot conflict with Helm.
func MayBeNamedScaler(req *rules.Request) bool {
	return req.After.Spec.Get("replicas").Int() > 0 && req.Before.ManagedFields.Raw != req.After.ManagedFields.Raw
}

// ByNamedScaler says whether a write to /scale comes from a manager that the workload names in syncgov.io/scaledBy.
func ByNamedScaler(req *rules.Request, workload *object.Object) bool {
	return slices.Contains(policy.ScaledBy(workload.Annotations), scaleWriter(req))
}

func scaleWriter(req *rules.Request) string {
	return SpecReplicas.ReadOwnership(&req.Before, &req.After, req.Applier()).writer()
}

// AssignScale says who owns the count after a write to /scale. Only admission can: the API server
// ignores the managedFields that a client sends to a subresource.
func (r *Rule) AssignScale(req *rules.Request) (result rules.Result) {
	changed := req.Before.Spec.Get("replicas").Int() != req.After.Spec.Get("replicas").Int()
	switch {
	case req.FieldManager == OwnManager:
		// The count is the deploy tool's again. A claim of ours would conflict with Helm 4's next
		// apply, and one of the autoscaler would hide the count from Argo CD.
		var kept []string
		for _, entry := range req.Before.Entries {
			if !isScalersClaim(entry) && (!changed || entry.Applies) {
				kept = append(kept, entry.Text)
			}
		}
		result.Patch.Add(object.ManagedFieldsAt, "["+strings.Join(kept, ",")+"]")

	case req.After.Spec.Get("replicas").Int() == 0:
		// The API server gives a 0 no owner, and then tracks no later scaling, so Helm 4 meets no conflict.
		// Were Helm to stay the owner, a scaling that this hook misses would make one.

	case r.HelmScaleHook && Owns(object.Find(req.Before.Entries, HelmApplier)) && req.Before.ManagedFields.Raw != req.After.ManagedFields.Raw:
		// Otherwise Helm 4's next apply would fail with a conflict, before any webhook is asked.
		result.Patch.Add(object.ManagedFieldsAt, req.Before.ManagedFields.Raw)
	}
	return result
}
