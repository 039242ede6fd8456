package policy

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ExtraKinds are the resources that the chart's keep.kinds, storms.kinds and replicas.kinds add.
type ExtraKinds struct{ Keep, Storms, Replicas []schema.GroupResource }

// role is a set of the things that a resource is to syncgov.
type role uint16

const (
	isNamespace role = 1 << iota
	isApplication
	isWorkload
	isAutoscaler
	isPod
	hasKeep
	hasStorms
	// groupsApplications is for what looks as if Applications inherited from it. They do not.
	groupsApplications
	// isFlux is for what looks as if the objects that it deploys inherited from it. They do not.
	isFlux
	isOther
)

// Resources with a part of their own in coverage.
var (
	Pods       = schema.GroupResource{Resource: "pods"}
	Namespaces = schema.GroupResource{Resource: "namespaces"}
)

var (
	helmReleases    = schema.GroupResource{Group: "helm.toolkit.fluxcd.io", Resource: "helmreleases"}
	kustomizations  = schema.GroupResource{Group: "kustomize.toolkit.fluxcd.io", Resource: "kustomizations"}
	applications    = schema.GroupResource{Group: "argoproj.io", Resource: "applications"}
	applicationSets = schema.GroupResource{Group: "argoproj.io", Resource: "applicationsets"}
	appProjects     = schema.GroupResource{Group: "argoproj.io", Resource: "appprojects"}
)

const workloadRoles = isWorkload | hasKeep | hasStorms

// builtinRoles must agree with the chart's webhook rules.
var builtinRoles = map[schema.GroupResource]role{
	helmReleases:             isFlux,
	kustomizations:           isFlux,
	Pods:                     isPod,
	applications:             isApplication | hasStorms,
	applicationSets:          groupsApplications,
	appProjects:              groupsApplications,
	Namespaces:               isNamespace | hasKeep,
	{Resource: "secrets"}:    hasKeep | hasStorms,
	{Resource: "configmaps"}: hasKeep | hasStorms,

	{Group: "apps", Resource: "deployments"}:                     workloadRoles,
	{Group: "apps", Resource: "statefulsets"}:                    workloadRoles,
	{Group: "argoproj.io", Resource: "rollouts"}:                 workloadRoles,
	{Group: "apps", Resource: "daemonsets"}:                      hasKeep,
	{Group: "batch", Resource: "cronjobs"}:                       hasKeep,
	{Group: "apiregistration.k8s.io", Resource: "apiservices"}:   hasKeep,
	{Group: "autoscaling", Resource: "horizontalpodautoscalers"}: isAutoscaler,
	{Group: "keda.sh", Resource: "scaledobjects"}:                isAutoscaler,
}

func (x *ExtraKinds) roles(resource schema.GroupResource) role {
	roles, builtin := builtinRoles[resource]
	if !builtin {
		roles = isOther
	}
	if slices.Contains(x.Keep, resource) {
		roles |= hasKeep
	}
	if slices.Contains(x.Storms, resource) {
		roles |= hasStorms
	}
	if slices.Contains(x.Replicas, resource) {
		roles |= workloadRoles
	}
	return roles
}

// Works says whether a key does anything on a resource.
func (x *ExtraKinds) Works(key string, resource schema.GroupResource) bool {
	roles := lookUp(key).reach.roles
	return roles == 0 || roles&x.roles(resource) != 0
}

// Narrowed is true for the kinds that the chart's selector applies to: Applications and workloads.
func (x *ExtraKinds) Narrowed(resource schema.GroupResource) bool {
	return x.roles(resource)&(isApplication|isWorkload) != 0
}

// GroupOf finds the API group of a resource that syncgov knows by that name.
func (x *ExtraKinds) GroupOf(resource string) (group string, known bool) {
	for _, each := range slices.Concat(slices.Collect(maps.Keys(builtinRoles)), slices.Collect(maps.Keys(templates)), x.Keep, x.Storms, x.Replicas) {
		if each.Resource == resource {
			return each.Group, true
		}
	}
	return "", false
}

// KindEntry writes a resource as an entry of one of the chart's lists of kinds.
func KindEntry(resource schema.GroupResource) string {
	group := resource.Group
	if group == "" {
		group = `""`
	}
	return fmt.Sprintf("{apiGroup: %s, resource: %s}", group, resource.Resource)
}
