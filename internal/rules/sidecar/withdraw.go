package sidecar

import (
	"slices"
	"strconv"
	"strings"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// written says whether the pod's writer sent the sidecar itself. The API server fills in
// managedFields before admission, so what a webhook added is not there.
func written(pod *object.Object) bool {
	return Has(pod) && (strings.Contains(pod.ManagedFields.Raw, Name) || !named(pod.Spec.Get("volumes"), stateVolume).Exists())
}

// withdraw undoes an injection, for a pod in which a later webhook has left the sidecar no room.
// Pull Secrets stay, as the pod may have named them itself.
func (c *Change) withdraw(pod *object.Object) {
	c.remove(pod.Spec.Get("initContainers"), initContainersAt, Name)
	c.remove(pod.Spec.Get("volumes"), rawjson.Pointer{"spec", "volumes"}, stateVolume, caVolume)
	for _, each := range clientsFrom(pod, 0) {
		if each.redirected() {
			c.remove(each.Get("env"), each.at.Child("env"), HostVariable, PortVariable)
		}
		originalAt, original := each.mountAt(originalDir)
		accountAt, account := each.mountAt(AccountDir)
		switch {
		case original.Exists():
			c.Patch.Replace(originalAt.Child("mountPath"), rawjson.Quote(AccountDir))
			c.remove(each.Get("volumeMounts"), each.at.Child("volumeMounts"), stateVolume)
		case account.Get("name").Str == stateVolume: // Another injector has copied it from a neighbour.
			c.Patch.Replace(accountAt.Child("name"), rawjson.Quote(neighboursToken(pod).Get("name").Str))
		}
	}
}

func (c *Change) remove(list rawjson.Value, at rawjson.Pointer, names ...string) {
	for i, element := range slices.Backward(list.Array()) {
		if slices.Contains(names, element.Get("name").Str) {
			c.Patch.Remove(at.Child(strconv.Itoa(i)))
		}
	}
}
