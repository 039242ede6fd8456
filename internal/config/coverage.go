package config

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

// This file is the one answer to "is this object covered, and in which mode", for the webhook, the
// governor and the CLI. A test on a real API server holds the chart's selectors to it.

// Chart values that switch a part off without being a mode.
const (
	FromSelector        policy.Origin = "selector"
	FromSyncEnabled     policy.Origin = "sync.enabled"
	FromReplicasEnabled policy.Origin = "replicas.enabled"
)

// Subject is an object, as far as its coverage depends on it.
type Subject struct {
	Resource                schema.GroupResource
	Namespace               string
	Labels, NamespaceLabels object.StringMap
}

// SubjectOf takes a Namespace to lie in itself, as the API server's selectors do.
func SubjectOf(resource schema.GroupResource, o *object.Object, namespaceLabels object.StringMap) Subject {
	if resource == policy.Namespaces {
		return Subject{resource, o.Name, o.Labels, o.Labels}
	}
	return Subject{resource, o.Namespace, o.Labels, namespaceLabels}
}

// ModeOf gives a part's mode for an object, with the setting that decides it. A rule in sync.rules
// can set that of deadlines, so for those ask LeftOut and then the rules.
func (c *Config) ModeOf(part policy.Part, s Subject) (policy.Mode, policy.Origin) {
	if origin := c.LeftOut(part, s); origin != "" {
		return policy.Off, origin
	}
	var feature policy.Feature
	if part == policy.Replicas {
		feature = c.Replicas.Feature
	}
	return c.Scope(s.NamespaceLabels).Explain(feature, s.Labels)
}

// LeftOut gives the setting that keeps a part away from an object whatever its mode, or nothing.
func (c *Config) LeftOut(part policy.Part, s Subject) policy.Origin {
	coverage := c.Coverage()
	switch excluded := coverage.Excludes(part, s.Namespace, s.NamespaceLabels); {
	case part == policy.Deadlines && !c.Sync.Enabled:
		return FromSyncEnabled
	case part == policy.Replicas && !c.Replicas.Enabled:
		return FromReplicasEnabled
	case excluded != "" && !c.namesPod(s):
		return excluded
	case coverage.Narrowed(s.Resource) && !c.Selector.Matches(s.Labels):
		return FromSelector
	default:
		return ""
	}
}

// namesPod is true for Argo CD's controller, where the values ask for it by name. That holds in
// any namespace that they do not exclude themselves.
func (c *Config) namesPod(s Subject) bool {
	argo := c.Proxy.ArgoCD
	return s.Resource == policy.Pods && argo.GetsAnything() && argo.Is(s.Namespace, s.Labels) && !slices.Contains(c.Webhook.ExcludeNamespaces, s.Namespace)
}

// Coverage gathers the values that say where each key works.
func (c *Config) Coverage() policy.Coverage {
	return policy.Coverage{
		ExtraKinds: c.ExtraKinds(), OwnNamespace: c.Install.Namespace,
		ExcludeNamespaces: c.Webhook.ExcludeNamespaces, IncludeKubeSystem: c.Webhook.IncludeKubeSystem,
	}
}

// ExtraKinds gathers the three lists of kinds.
func (c *Config) ExtraKinds() policy.ExtraKinds {
	return policy.ExtraKinds{Keep: c.KeepKinds, Storms: c.Storms.Kinds, Replicas: c.Replicas.Kinds}
}

// Scope is what decides the mode of the objects in a namespace with the given labels.
func (c *Config) Scope(namespaceLabels object.StringMap) policy.Scope {
	return policy.Scope{Chart: c.Mode, Namespace: namespaceLabels}
}

// Governed selects the Applications and workloads that Selector covers and that have not opted out.
func (c *Config) Governed() labels.Selector {
	notOff, err := labels.NewRequirement(policy.LabelMode, selection.NotIn, policy.OffSpellings)
	if err != nil {
		panic(err) // Both operands are constants.
	}
	return c.Selector.Add(*notOff)
}
