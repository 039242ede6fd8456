package keep

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// maxQuantityBytes is more than any real quantity takes.
const maxQuantityBytes = 32

var podSpecAt = rawjson.Pointer{"spec", "template", "spec"}

// breaksPod says whether restoring would set fields of a pod template at odds that lie far apart.
func breaksPod(pointers []rawjson.Pointer, before, after *object.Object) bool {
	if !slices.ContainsFunc(pointers, isCoupled) {
		return false
	}
	var patch rawjson.Patch
	restore(&patch, pointers, before, after)
	restored, err := patch.Apply(after.Document.Raw)
	return err != nil || !consistent(rawjson.Member(rawjson.Parse(restored), "spec"))
}

// isCoupled spares the usual pointers, to an annotation, a variable or an image, the cost of the check.
func isCoupled(pointer rawjson.Pointer) bool {
	if last := pointer[len(pointer)-1]; last == "value" || last == "image" {
		return false
	}
	return pointer.Within(podSpecAt) || len(pointer) > 1 && podSpecAt.Within(pointer)
}

// consistent says whether each mount has its volume, and no request is over its limit.
func consistent(spec rawjson.Value) bool {
	pod, volumes := spec.Get("template.spec"), map[string]bool{}
	for volume := range pod.Get("volumes").Values() {
		volumes[volume.Get("name").Str] = true
	}
	for claim := range spec.Get("volumeClaimTemplates").Values() {
		volumes[claim.Get("metadata.name").Str] = true
	}
	for _, list := range []string{"initContainers", "containers"} {
		for container := range pod.Get(list).Values() {
			for mount := range container.Get("volumeMounts").Values() {
				if !volumes[mount.Get("name").Str] {
					return false
				}
			}
			if overLimit(container.Get("resources")) {
				return false
			}
		}
	}
	return true
}

func overLimit(resources rawjson.Value) bool {
	for _, name := range []string{"cpu", "memory", "ephemeral-storage"} {
		request, requested := quantity(resources.Get("requests." + name))
		limit, limited := quantity(resources.Get("limits." + name))
		if requested && limited && request > limit {
			return true
		}
	}
	return false
}

func quantity(value rawjson.Value) (float64, bool) {
	if len(value.Raw) > maxQuantityBytes {
		return 0, false
	}
	parsed, err := resource.ParseQuantity(value.String())
	return parsed.AsApproximateFloat64(), err == nil
}
