package replicas

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/helm"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// FieldAt is spec.replicas within the fieldsV1 of a managedFields entry.
var FieldAt = rawjson.Pointer{"f:spec", "f:replicas"}

// HelmApplier is how Helm 4 appears in managedFields.
var HelmApplier = object.Manager{Name: helm.FieldManager, Applies: true}

// hpaManager is the field manager of the HPA controller on most clusters.
const hpaManager = "kube-controller-manager"

// Owns says whether an entry, which may be nil, owns spec.replicas.
func Owns(entry *object.Entry) bool {
	return entry != nil && entry.Fields.Get("f:spec.f:replicas").Exists()
}

// Difference describes a kept count to Argo CD, by the field managers that autoscale the workload.
func Difference(workload object.Ref, entries []object.Entry) argocd.Difference {
	managers := []string{hpaManager}
	for _, entry := range entries {
		byPerson := strings.HasPrefix(entry.Name, "kubectl")
		if entry.Subresource == "scale" && !byPerson && !slices.Contains(managers, entry.Name) {
			managers = append(managers, strings.Clone(entry.Name))
		}
	}
	return argocd.Difference{Object: workload.Clone(), Pointers: []rawjson.Pointer{At}, Managers: managers}
}

// Ownership is who owned spec.replicas before a write, and whom the API server gave it to, which
// happens before admission.
type Ownership struct {
	Before, After []object.Entry
	// Applier is the writer's entry, should the write be a server-side apply.
	Applier object.Manager
	// HelmTakesIt lets Helm 4 become the owner, or its next apply would conflict again.
	HelmTakesIt bool
}

// givenUp is true when the applier left the field out.
func (o *Ownership) givenUp() bool {
	return Owns(object.Find(o.Before, o.Applier)) && !slices.ContainsFunc(o.After, func(entry object.Entry) bool { return Owns(&entry) })
}

// Stands says whether the new ownership is to be left as it is, although the count is kept. An
// applier that gave the field up must not get it back: its next apply would remove it again.
func (o *Ownership) Stands() bool {
	return o.givenUp() || o.HelmTakesIt && Owns(object.Find(o.After, HelmApplier))
}

// Restore gives spec.replicas back to its owners. Were the writer to keep it, dropping the field
// from the manifest while syncgov is away would scale the workload to 1.
func (o *Ownership) Restore(patch *rawjson.Patch) {
	entries := slices.Clone(o.After)
	for i, entry := range slices.Backward(o.After) {
		at := entryAt(i)
		switch owns, owned := Owns(&entry), Owns(object.Find(o.Before, entry.Manager)); {
		case owns == owned:
		case owned && entry.Fields.Get("f:spec").Exists():
			patch.Add(at.Child("fieldsV1").Child(FieldAt...), "{}")
		case owned:
			patch.Add(at.Child("fieldsV1", "f:spec"), `{"f:replicas":{}}`)
		case rawjson.Len(entry.Fields.Get("f:spec")) > 1:
			patch.Remove(at.Child("fieldsV1").Child(FieldAt...))
		case rawjson.Len(entry.Fields) > 1:
			patch.Remove(at.Child("fieldsV1", "f:spec")) // An empty f:spec would mean owning spec itself.
		default:
			patch.Remove(at)
			entries = slices.Delete(entries, i, i+1)
		}
	}
	for _, owner := range o.Before {
		if Owns(&owner) && object.Find(o.After, owner.Manager) == nil {
			i, _ := slices.BinarySearchFunc(entries, owner, storedOrder)
			entries = slices.Insert(entries, i, owner)
			patch.Add(entryAt(i), onlyReplicas(&owner))
		}
	}
}

func entryAt(i int) rawjson.Pointer { return object.ManagedFieldsAt.Child(strconv.Itoa(i)) }

// storedOrder is the API server's. Any other would make the next write a change.
func storedOrder(a, b object.Entry) int {
	if a.Applies != b.Applies {
		if a.Applies {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Subresource, b.Subresource))
}

// onlyReplicas is an entry without the other fields that the write took from it.
func onlyReplicas(entry *object.Entry) string {
	return strings.Replace(entry.Document.Raw, entry.Fields.Raw, `{"f:spec":{"f:replicas":{}}}`, 1)
}
