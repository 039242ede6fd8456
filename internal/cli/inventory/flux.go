package inventory

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/gitops/flux"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
)

// Flux is the HelmReleases and Kustomizations of a cluster, with their sources.
type Flux struct {
	*flux.Set
	// Read has the collections that were listed, by kind. Unread has a sentence for each that could not be.
	Read   map[string]apiclient.Target
	Unread []string
	// Sources has the collections of sources that were listed.
	Sources []apiclient.Target
}

// Served is false for a cluster without Flux's CRDs.
func (f *Flux) Served() bool { return len(f.Read)+len(f.Unread) > 0 }

// Flux reads all namespaces, since a chain of dependencies can lead anywhere. A tenant gets the given one.
// It has no error, so that what cannot be read here hides nothing of Argo CD's.
func (s *Inventory) Flux(ctx context.Context, namespace string) *Flux {
	found := &Flux{Set: flux.NewSet(), Read: map[string]apiclient.Target{}}
	kinds, err := s.Kinds()
	if err != nil {
		found.Unread = []string{fmt.Sprintf("Flux was not looked at: %v.", err)}
	}
	for _, wanted := range flux.Kinds {
		kind, served := kinds.Of(wanted)
		if !served {
			continue
		}
		switch target, err := s.listFlux(ctx, found.Set, kind, namespace); {
		case apierrors.IsForbidden(err):
			found.Unread = append(found.Unread, fmt.Sprintf("You may not list Flux's %ss, so they were not looked at.", kind.Kind))
		case err != nil:
			found.Unread = append(found.Unread, fmt.Sprintf("Flux's %ss were not looked at: %v.", kind.Kind, err))
		default:
			found.Read[kind.Kind] = target
		}
	}
	for _, name := range flux.SourceKinds {
		if kind, served := kinds.Of(schema.GroupKind{Group: flux.SourceGroup, Kind: name}); !served {
			found.Limit(name, "")
		} else if target, err := s.listFlux(ctx, found.Set, kind, namespace); err == nil {
			found.Sources = append(found.Sources, target)
		}
	}
	if unread := found.UnreadSources(namespace); unread != "" {
		found.Unread = append(found.Unread, "These sources were not looked at, and what deploys from them is ready even if they fetch nothing new: "+unread+".")
	}
	return found
}

func (s *Inventory) listFlux(ctx context.Context, into *flux.Set, kind Kind, namespace string) (apiclient.Target, error) {
	target, add := kind.Resource.In(""), func(o *object.Object) { into.Add(flux.Decode(o)) }
	_, err := s.Client.List(ctx, target, add)
	if apierrors.IsForbidden(err) && namespace != "" {
		target.Namespace = namespace
		into.Limit(kind.Kind, namespace)
		_, err = s.Client.List(ctx, target, add)
	}
	if err != nil {
		into.Limit(kind.Kind, "")
	}
	return target, err
}
