package inventory

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/replicas"
)

// FromUntracked is why a workload that no deploy tool has labelled is left alone.
const FromUntracked policy.Origin = "no deploy tool's label"

// Autoscalers are the HPAs, the ScaledObjects, and the Rollouts that scale a Deployment down.
type Autoscalers struct {
	replicas.Index
	All []*replicas.Autoscaler
}

// Autoscalers reads those of one namespace, or of all.
func (s *Inventory) Autoscalers(ctx context.Context, namespace string) (*Autoscalers, error) {
	found := new(Autoscalers)
	for _, resource := range []apiclient.Resource{apiclient.HPAs, apiclient.ScaledObjects, apiclient.Rollouts} {
		_, err := s.Client.List(ctx, resource.In(namespace), func(o *object.Object) {
			if scaler := replicas.DecodeAutoscaler(o, s.Config.Selector); scaler != nil {
				found.Replace(nil, scaler)
				found.All = append(found.All, scaler)
			}
		})
		if err != nil && !s.NotServed(schema.GroupVersionResource(resource).GroupResource(), err) {
			return nil, err
		}
	}
	return found, nil
}

// WorkloadKind finds where a resource keeps its count. It is false for one without a /scale.
func (s *Inventory) WorkloadKind(ctx context.Context, resource schema.GroupResource) (replicas.Workload, bool, error) {
	if kind, builtin := replicas.WithoutCRD(resource); builtin {
		return kind, true, nil
	}
	crd, err := s.Lookup(ctx, apiclient.CRDs.Named("", resource.String()))
	if versions := replicas.DecodeCRD(&crd); len(versions) > 0 {
		return versions[0], true, nil
	}
	return replicas.Workload{}, false, err
}

// Scalable lists the resources whose counts syncgov keeps.
func (s *Inventory) Scalable() (resources []schema.GroupResource) {
	for _, kind := range replicas.Workloads {
		resources = append(resources, kind.Resource.GroupResource())
	}
	for _, listed := range s.Config.Replicas.Kinds {
		if !slices.Contains(resources, listed) {
			resources = append(resources, listed)
		}
	}
	return resources
}

// Workload is an object with a count.
type Workload struct {
	object.Object
	Resource schema.GroupResource
	Field    replicas.Field
	// Autoscaler is what owns the count, or nil.
	Autoscaler *replicas.Autoscaler
}

// Workload finds what owns an object's count.
func (a *Autoscalers) Workload(kind replicas.Workload, o *object.Object) *Workload {
	return &Workload{Object: *o, Resource: kind.Resource.GroupResource(), Field: kind.Field, Autoscaler: a.Holder(kind.Field, o)}
}

// Count is the live count.
func (w *Workload) Count() int64 { return w.Field.Count(&w.Object) }

// Difference describes the kept count to Argo CD.
func (w *Workload) Difference() argocd.Difference {
	difference := w.Field.Difference(&w.Object)
	// KEDA and its HPA take turns, and managedFields shows only the one that scaled last.
	if w.Autoscaler != nil && w.Autoscaler.Kind == replicas.ScaledObject && !slices.Contains(difference.Managers, fieldmanager.KEDA) {
		difference.Managers = append(difference.Managers, fieldmanager.KEDA)
	}
	return difference
}

// CountMode is the mode for a workload's count, with the setting that decides it.
func (s *Inventory) CountMode(w *Workload) (policy.Mode, policy.Origin) {
	mode, origin := s.ModeOf(policy.Replicas, w.Resource, &w.Object)
	if mode != policy.Off && !replicas.Covered(&w.Object, s.Scope(w.Namespace).Namespace) {
		return policy.Off, FromUntracked
	}
	return mode, origin
}
