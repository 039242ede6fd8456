package sidecar

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/sidecar/fit"
)

var initContainersAt = rawjson.Pointer{"spec", "initContainers"}

// Options vary what Add does.
type Options struct {
	Image policy.Image
	// Resources are laid over the sidecar's defaults, and then fitted to Room.
	Resources corev1.ResourceRequirements
	Room      fit.Room
	// MountToken is for a manifest, whose containers the API server has yet to give their token.
	MountToken bool
	// Renew replaces a sidecar that the pod has already.
	Renew bool
}

// Change is a patch to a pod or a pod template, and the words for it.
type Change struct {
	Patch rawjson.Patch
	// Added names what is new, and Caveats are sentences on what was left out.
	Added, Caveats []string
	// refused is true where the pod must go without the sidecar.
	refused bool
	// lists are those that the patch has created.
	lists []string
}

// Has says whether a pod or a pod template has the sidecar.
func Has(pod *object.Object) bool {
	return named(pod.Spec.Get("initContainers"), Name).Exists() || named(pod.Spec.Get("containers"), Name).Exists()
}

// Add gives a pod or a pod template the sidecar, and sends its containers' API calls there. On one
// that has it, Add does the same for the containers that came later.
func Add(pod *object.Object, options Options) (Change, error) {
	var change Change
	at := position(pod.Spec.Get("initContainers"), Name)
	if ours := at >= 0 && named(pod.Spec.Get("volumes"), stateVolume).Exists(); Has(pod) && !ours {
		return change, nil // Whoever wrote that sidecar has wired it too.
	}
	settings, err := policy.ReadProxy(pod.Annotations)
	if err == nil {
		err = unfit(pod)
	}
	var size size
	if err == nil && (options.Renew || !written(pod)) {
		size, err = measure(pod, &options)
	}
	if err != nil {
		return change, err
	}

	// The sidecar goes first, since init containers may call the API too.
	sidecar := named(pod.Spec.Get("initContainers"), Name)
	text, fresh := sidecar.Raw, at < 0 || options.Renew
	if fresh {
		text = encode(container(pod, options.Image, settings, size))
		change.Added = append(change.Added, describe(settings))
		change.addPullSecrets(pod, options.Image)
	}
	if fresh || at > 0 {
		if at >= 0 {
			change.Patch.Remove(initContainersAt.Child(strconv.Itoa(at)))
		}
		change.ensureList(pod.Spec.Get("initContainers"), initContainersAt)
		change.Patch.Add(initContainersAt.Child("0"), text)
	}
	if !fresh && size.changed {
		change.resize(sidecar, size)
	}
	redirected, needsToken := change.redirect(pod, options.MountToken)
	if !redirected && len(change.Caveats) == 0 {
		change.Caveats = append(change.Caveats, "No container mounts a ServiceAccount token, so only the tunnel is in use.")
	}
	change.addVolumes(pod, needsToken)
	return change, nil
}

func (c *Change) addPullSecrets(pod *object.Object, image policy.Image) {
	for _, secret := range image.PullSecrets {
		if !named(pod.Spec.Get("imagePullSecrets"), secret).Exists() {
			c.push(pod, rawjson.Pointer{"spec", "imagePullSecrets"}, encode(corev1.LocalObjectReference{Name: secret}))
		}
	}
}

func describe(settings policy.Proxy) string {
	text := fmt.Sprintf("the sidecar %s with callTimeout %s", Name, policy.FormatLimit(settings.CallTimeout))
	var narrowed []string
	for _, selector := range settings.Selectors {
		narrowed = append(narrowed, fmt.Sprintf("%s with %s", selector.Resource, selector.Labels))
	}
	if len(narrowed) > 0 {
		text += " (lists and watches show only " + strings.Join(narrowed, "; ") + ")"
	}
	return text
}

func (c *Change) push(pod *object.Object, list rawjson.Pointer, element string) {
	c.ensureList(list.In(pod.Document), list)
	c.Patch.Add(list.Child("-"), element)
}

func (c *Change) ensureList(current rawjson.Value, at rawjson.Pointer) {
	if !current.IsArray() && !slices.Contains(c.lists, at.String()) {
		c.Patch.Add(at, "[]")
		c.lists = append(c.lists, at.String())
	}
}

func named(list rawjson.Value, name string) rawjson.Value {
	for _, element := range list.Array() {
		if element.Get("name").Str == name {
			return element
		}
	}
	return rawjson.Value{}
}

func position(list rawjson.Value, name string) int {
	return slices.IndexFunc(list.Array(), func(element rawjson.Value) bool { return element.Get("name").Str == name })
}

type podPart interface {
	corev1.Container | corev1.Volume | corev1.VolumeMount | corev1.EnvVar | corev1.ResourceRequirements | corev1.LocalObjectReference
}

func encode[T podPart](value T) string {
	text, _ := json.Marshal(value) //nolint:errchkjson // These types always encode.
	return string(text)
}
