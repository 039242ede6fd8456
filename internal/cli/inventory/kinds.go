package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
)

// Kind is a kind of object that the cluster serves and can list, in its preferred version.
type Kind struct {
	schema.GroupKind
	Resource   apiclient.Resource
	Namespaced bool
	shortNames []string
}

// GroupResource is the kind as the chart's lists name it.
func (k Kind) GroupResource() schema.GroupResource {
	return schema.GroupVersionResource(k.Resource).GroupResource()
}

// Kinds are sorted by resource.
type Kinds []Kind

// Kinds asks the cluster once. It leaves out the groups whose aggregated API server is down.
func (s *Inventory) Kinds() (Kinds, error) {
	if s.kinds != nil {
		return s.kinds, nil
	}
	cluster := rest.CopyConfig(s.cluster)
	cluster.QPS = -1
	client, err := discovery.NewDiscoveryClientForConfig(cluster)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(client)
	s.mapper = restmapper.NewDeferredDiscoveryRESTMapper(cached)
	lists, err := cached.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("asking the cluster for its kinds: %w", err)
	}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list"}}, lists) {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // Discovery has parsed it already.
		for _, resource := range list.APIResources {
			s.kinds = append(s.kinds, Kind{
				GroupKind: version.WithKind(resource.Kind).GroupKind(), Resource: apiclient.Resource(version.WithResource(resource.Name)),
				Namespaced: resource.Namespaced, shortNames: resource.ShortNames,
			})
		}
	}
	slices.SortFunc(s.kinds, func(a, b Kind) int { return cmp.Compare(a.Resource.String(), b.Resource.String()) })
	return s.kinds, nil
}

// NotServed says whether a list failed only because the cluster has no such kind. To a caller with
// no right to it, the API server answers that with a refusal.
func (s *Inventory) NotServed(resource schema.GroupResource, listErr error) bool {
	if !apierrors.IsForbidden(listErr) {
		return apierrors.IsNotFound(listErr)
	}
	kinds, err := s.Kinds()
	return err == nil && len(kinds) > 0 && !slices.ContainsFunc(kinds, func(kind Kind) bool { return kind.GroupResource() == resource })
}

// KindNamed finds a kind as kubectl does: by its kind, plural or short name, with or without its version
// and group. Of several, it takes the built-in one or Argo's, where kubectl would take the first.
func (s *Inventory) KindNamed(typed string) (Kind, error) {
	kinds, err := s.Kinds()
	if err != nil {
		return Kind{}, err
	}
	versioned, plain := schema.ParseResourceArg(strings.ToLower(typed))
	mapped, err := s.mapper.KindsFor(plain.WithVersion(""))
	if err != nil && versioned != nil {
		mapped, _ = s.mapper.KindsFor(*versioned) // With none, the error below says so.
	}
	matches := slices.DeleteFunc(slices.Clone(kinds), func(kind Kind) bool {
		byShortName := slices.Contains(kind.shortNames, plain.Resource) && (plain.Group == "" || plain.Group == kind.Group)
		return !byShortName && !slices.ContainsFunc(mapped, func(each schema.GroupVersionKind) bool { return each.GroupKind() == kind.GroupKind })
	})
	for _, preferred := range []string{"", "apps", "batch", apiclient.Applications.Group} {
		if i := slices.IndexFunc(matches, func(kind Kind) bool { return kind.Group == preferred }); i >= 0 {
			return matches[i], nil
		}
	}
	switch len(matches) {
	case 0:
		return Kind{}, fmt.Errorf("this cluster has no kind %q; kubectl api-resources lists them", typed)
	case 1:
		return matches[0], nil
	default:
		return Kind{}, fmt.Errorf("%q names several kinds; write %s or %s", typed, matches[0].Resource, matches[1].Resource)
	}
}

// Of finds a kind as an autoscaler names it, which may be in lower case.
func (k Kinds) Of(target schema.GroupKind) (Kind, bool) {
	i := slices.IndexFunc(k, func(kind Kind) bool { return kind.Group == target.Group && strings.EqualFold(kind.Kind, target.Kind) })
	if i < 0 {
		return Kind{}, false
	}
	return k[i], true
}
