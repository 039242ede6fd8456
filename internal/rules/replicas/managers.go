package replicas

import (
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// OwnManager is the field manager under which the governor writes to /scale.
const OwnManager = "syncgov"

// HelmApplier is how Helm 4 appears in managedFields.
var HelmApplier = object.Manager{Name: fieldmanager.Helm, Applies: true}

func isDeployTool(manager string) bool {
	return fieldmanager.Is(manager, fieldmanager.Deploys|fieldmanager.ByHand)
}

// isScalersClaim is true for an entry that came through /scale, and not from a person.
func isScalersClaim(entry object.ManagedFieldsEntry) bool {
	return entry.Subresource == "scale" && !fieldmanager.Is(entry.Name, fieldmanager.ByHand)
}

// Difference describes a kept count to Argo CD, by the field managers that scale the workload.
func (f Field) Difference(workload *object.Object) argocd.Difference {
	managers := []string{fieldmanager.HPA}
	add := func(manager string) {
		if manager != OwnManager && !slices.Contains(managers, manager) {
			managers = append(managers, strings.Clone(manager))
		}
	}
	for _, entry := range workload.Entries {
		if isScalersClaim(entry) {
			add(entry.Name)
		}
	}
	for _, manager := range policy.ScaledBy(workload.Annotations) {
		add(manager)
	}
	return argocd.Difference{Object: workload.Clone(), Pointers: []rawjson.Pointer{f.At}, Managers: managers}
}

// KeptDifference is Difference for a count that was just kept. Until an autoscaler has scaled, at 0,
// or after kubectl scale, it does not own the field, and only a pointer makes Argo CD overlook it.
func (f Field) KeptDifference(workload *object.Object, owner *Autoscaler) argocd.Difference {
	difference := f.Difference(workload)
	if owner.Kind == ScaledObject && !slices.Contains(difference.Managers, fieldmanager.KEDA) { // It takes turns with its HPA.
		difference.Managers = append(difference.Managers, fieldmanager.KEDA)
	}
	if !slices.ContainsFunc(f.owners(workload.Entries), func(entry object.ManagedFieldsEntry) bool { return slices.Contains(difference.Managers, entry.Name) }) {
		difference.Managers = nil
	}
	return difference
}
