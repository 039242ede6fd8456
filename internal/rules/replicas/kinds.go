package replicas

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Workloads are the kinds that are always protected. The chart's webhook rules must agree.
var Workloads = []Workload{
	builtIn("apps", "v1", "Deployment"), builtIn("apps", "v1", "StatefulSet"), builtIn("argoproj.io", "v1alpha1", "Rollout"),
}

// withoutCRD are the other kinds with a /scale that Kubernetes itself serves.
var withoutCRD = []Workload{builtIn("apps", "v1", "ReplicaSet"), builtIn("", "v1", "ReplicationController")}

func builtIn(group, version, kind string) Workload {
	return Workload{
		Kind:     schema.GroupKind{Group: group, Kind: kind},
		Resource: schema.GroupVersionResource{Group: group, Version: version, Resource: strings.ToLower(kind) + "s"},
		Field:    SpecReplicas,
	}
}

// WithoutCRD finds a resource that replicas.kinds may list, and that needs no look at a CRD.
func WithoutCRD(resource schema.GroupResource) (Workload, bool) {
	return find(slices.Concat(Workloads, withoutCRD), resource)
}

func find(workloads []Workload, resource schema.GroupResource) (Workload, bool) {
	for _, workload := range workloads {
		if workload.Resource.GroupResource() == resource {
			return workload, true
		}
	}
	return Workload{}, false
}

// DecodeCRD returns the served versions of a CRD that have a /scale, the stored one first.
func DecodeCRD(crd *object.Object) []Workload {
	var versions []Workload
	group, names := rawjson.Text(crd.Spec.Get("group")), crd.Spec.Get("names")
	for _, version := range crd.Spec.Get("versions").Array() {
		path, scales := strings.CutPrefix(rawjson.Text(version.Get("subresources.scale.specReplicasPath")), ".spec.")
		if !scales || !version.Get("served").Bool() || crd.Spec.Get("scope").Str != "Namespaced" {
			continue
		}
		at := len(versions)
		if version.Get("storage").Bool() {
			at = 0
		}
		versions = slices.Insert(versions, at, Workload{
			Kind:     schema.GroupKind{Group: group, Kind: rawjson.Text(names.Get("kind"))},
			Resource: schema.GroupVersionResource{Group: group, Version: rawjson.Text(version.Get("name")), Resource: rawjson.Text(names.Get("plural"))},
			Field:    newField(strings.Split("spec."+path, ".")...),
		})
	}
	return versions
}

// Kinds holds Workloads, and the kinds that the chart's replicas.kinds adds. The zero Kinds is ready.
type Kinds struct {
	mu    sync.RWMutex
	added []Workload
}

// Define replaces the versions of an added resource.
func (k *Kinds) Define(resource schema.GroupResource, versions ...Workload) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.added = append(slices.DeleteFunc(k.added, func(w Workload) bool { return w.Resource.GroupResource() == resource }), versions...)
}

// Of finds the kind of an object, in the version that it is written in.
func (k *Kinds) Of(resource schema.GroupResource, apiVersion string) (Workload, bool) {
	version := apiVersion[strings.IndexByte(apiVersion, '/')+1:]
	return k.first(func(w *Workload) bool { return w.Resource == resource.WithVersion(version) })
}

// OfResource finds a resource in its preferred version.
func (k *Kinds) OfResource(resource schema.GroupResource) (Workload, bool) {
	return k.first(func(w *Workload) bool { return w.Resource.GroupResource() == resource })
}

// OfKind finds a kind in its preferred version. An autoscaler may name it in lower case.
func (k *Kinds) OfKind(kind schema.GroupKind) (Workload, bool) {
	return k.first(func(w *Workload) bool { return w.Kind.Group == kind.Group && strings.EqualFold(w.Kind.Kind, kind.Kind) })
}

// Preferred lists each kind once, in its preferred version.
func (k *Kinds) Preferred() []Workload {
	k.mu.RLock()
	defer k.mu.RUnlock()
	var kinds []Workload
	for _, kind := range slices.Concat(Workloads, k.added) {
		if _, listed := find(kinds, kind.Resource.GroupResource()); !listed {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (k *Kinds) first(matches func(*Workload) bool) (Workload, bool) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for _, workloads := range [...][]Workload{Workloads, k.added} {
		for i := range workloads {
			if matches(&workloads[i]) {
				return workloads[i], true
			}
		}
	}
	return Workload{}, false
}
