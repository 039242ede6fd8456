package sidecar

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/sidecar/fit"
)

const heapVariable = "GOMEMLIMIT"

// sizing picks from a pod's spec what decides the sidecar's resources.
const sizing = `{"containers":containers.#.{name,resources},"initContainers":initContainers.#.{name,resources,restartPolicy},` +
	`resources,overhead,activeDeadlineSeconds,priorityClassName}`

// size is the sidecar's resources in one pod.
type size struct {
	resources corev1.ResourceRequirements
	// heap is the value of heapVariable.
	heap string
	// changed is true where the pod has a sidecar with other resources.
	changed bool
}

// measure starts from the resources of the sidecar that the pod has, unless that is to be renewed.
func measure(pod *object.Object, options *Options) (size, error) {
	var others corev1.Pod
	if err := json.Unmarshal([]byte(pod.Spec.Get(sizing).Raw), &others.Spec); err != nil {
		return size{}, fmt.Errorf("its resources cannot be read: %w", err)
	}
	wish := fit.Wish(&others, options.Resources)
	if i := slices.IndexFunc(others.Spec.InitContainers, func(each corev1.Container) bool { return each.Name == Name }); i >= 0 {
		if !options.Renew {
			wish = others.Spec.InitContainers[i].Resources
		}
		others.Spec.InitContainers = slices.Delete(others.Spec.InitContainers, i, i+1)
	}
	resources, err := fit.Resources(&others, wish, options.Room)
	// The rest of the limit is for the binary's pages and the sockets' buffers: 200 MiB of 256.
	heap := strconv.FormatInt(fit.Memory(&others, resources)>>20*25/32, 10) + "MiB"
	return size{resources, heap, !equality.Semantic.DeepEqual(resources, wish)}, err
}

// resize is for the sidecar once it is the first init container.
func (c *Change) resize(sidecar rawjson.Value, to size) {
	at := initContainersAt.Child("0")
	c.Patch.Add(at.Child("resources"), encode(to.resources))
	if i := position(sidecar.Get("env"), heapVariable); i >= 0 {
		c.Patch.Replace(at.Child("env", strconv.Itoa(i)), encode(corev1.EnvVar{Name: heapVariable, Value: to.heap}))
	}
}
