package replicas

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Owns says whether an entry, which may be nil, owns the count. The search for the text spares most
// entries a walk through all their fields.
func (f Field) Owns(entry *object.ManagedFieldsEntry) bool {
	return entry != nil && strings.Contains(entry.Fields, f.FieldAt[len(f.FieldAt)-1]) && gjson.Get(entry.Fields, f.claimPath).Exists()
}

// Owns is Field.Owns for spec.replicas.
func Owns(entry *object.ManagedFieldsEntry) bool { return SpecReplicas.Owns(entry) }

func (f Field) owners(entries []object.ManagedFieldsEntry) []object.ManagedFieldsEntry {
	var found []object.ManagedFieldsEntry
	for i := range entries {
		if f.Owns(&entries[i]) {
			found = append(found, entries[i])
		}
	}
	return found
}

// Ownership is who owned the count before a write, and whom the API server gave it to, which
// happens before admission.
type Ownership struct {
	field   Field
	entries []object.ManagedFieldsEntry
	// owned and owns are the owners' entries, before and after.
	owned, owns []object.ManagedFieldsEntry
	applier     object.Manager
}

// ReadOwnership compares the managedFields of a write. The applier is the writer's entry, should
// the write be a server-side apply.
func (f Field) ReadOwnership(before, after *object.Object, applier object.Manager) *Ownership {
	return &Ownership{field: f, entries: after.Entries, owned: f.owners(before.Entries), owns: f.owners(after.Entries), applier: applier}
}

// writer is the field manager of a write that changes the count. A client need not name one, but
// the API server has made it the only owner.
func (o *Ownership) writer() string {
	if o.applier.Name == "" && len(o.owns) == 1 {
		return o.owns[0].Name
	}
	return o.applier.Name
}

// GivenUp is true when the applier left the field out.
func (o *Ownership) GivenUp() bool { return len(o.owns) == 0 && object.Find(o.owned, o.applier) != nil }

// TakenByHelm is true when Helm 4 has applied the field.
func (o *Ownership) TakenByHelm() bool { return object.Find(o.owns, HelmApplier) != nil }

// Restore gives the count back to its owners. Were the writer to keep it, dropping the field
// from the manifest while syncgov is away would scale the workload to 1.
func (o *Ownership) Restore(patch *rawjson.Patch) { o.giveTo(o.owned, patch) }

// Share is Restore, but that a server-side applier stays an owner too.
func (o *Ownership) Share(patch *rawjson.Patch) {
	appliers := slices.DeleteFunc(slices.Clone(o.owns), func(entry object.ManagedFieldsEntry) bool { return !entry.Applies })
	o.giveTo(append(appliers, o.owned...), patch)
}

func (o *Ownership) giveTo(owners []object.ManagedFieldsEntry, patch *rawjson.Patch) {
	if len(o.entries) == 0 { // The writer has cleared managedFields.
		return
	}
	entries, path, only := slices.Clone(o.entries), o.field.FieldAt, o.field.only
	for i, entry := range slices.Backward(o.entries) {
		switch owns, gets := object.Find(o.owns, entry.Manager) != nil, object.Find(owners, entry.Manager) != nil; {
		case owns == gets:
		case gets:
			depth := 1
			for path[:depth].In(rawjson.ParseString(entry.Fields)).Exists() {
				depth++
			}
			patch.Add(entryAt(i).Child("fieldsV1").Child(path[:depth]...), only[depth])
		case entry.Fields == only[0]:
			patch.Remove(entryAt(i))
			entries = slices.Delete(entries, i, i+1)
		default:
			patch.Remove(entryAt(i).Child("fieldsV1").Child(path[:o.field.soleDepth(entry.Fields)]...))
		}
	}
	for _, owner := range owners {
		if object.Find(o.entries, owner.Manager) == nil {
			i, _ := slices.BinarySearchFunc(entries, owner, storedOrder)
			entries = slices.Insert(entries, i, owner)
			// Any other field that the write took from it is rightly gone.
			patch.Add(entryAt(i), strings.Replace(owner.Text, owner.Fields, only[0], 1))
		}
	}
}

// soleDepth finds the outermost part of FieldAt that holds nothing else. Left behind empty, it would
// mean owning that part itself.
func (f Field) soleDepth(fields string) int {
	for depth := 1; depth < len(f.FieldAt); depth++ {
		if rest := f.only[depth]; strings.Contains(fields, rest) && f.FieldAt[:depth].In(rawjson.ParseString(fields)).Raw == rest {
			return depth
		}
	}
	return len(f.FieldAt)
}

func entryAt(i int) rawjson.Pointer { return object.ManagedFieldsAt.Child(strconv.Itoa(i)) }

// storedOrder is the API server's. Any other would make the next write a change.
func storedOrder(a, b object.ManagedFieldsEntry) int {
	if a.Applies != b.Applies {
		if a.Applies {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Subresource, b.Subresource))
}
