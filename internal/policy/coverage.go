package policy

import (
	"slices"

	"github.com/syncgov/syncgov/internal/object"
)

// Part is a part of syncgov with a reach of its own.
type Part uint8

// General stands for the rest of the webhook: validation, holds, storms and the sidecar.
const (
	General Part = iota
	Keep
	Replicas
	// Deadlines are the governor's, so they need no webhook.
	Deadlines
)

// LabelAKS has the value "aks" on the namespaces of AKS itself, which allows no webhook there.
const LabelAKS = "kubernetes.azure.com/managedby"

// What can keep the webhook out of a namespace.
const (
	FromExcluded   Origin = "webhook.excludeNamespaces"
	FromKubeSystem Origin = "webhook.includeKubeSystem"
	FromAKS        Origin = "namespace label " + LabelAKS
)

// Coverage says where the chart has the API server call the webhook.
type Coverage struct {
	ExtraKinds
	// OwnNamespace is syncgov's.
	OwnNamespace      string
	ExcludeNamespaces []string
	IncludeKubeSystem bool
}

// NamespaceLabels copies those labels of a namespace that decide anything.
func NamespaceLabels(labels object.StringMap) object.StringMap {
	return append(labels.Clone(Prefix), labels.Clone(LabelAKS)...)
}

// Excludes gives the reason why a part does not reach a namespace, or nothing.
func (c *Coverage) Excludes(part Part, namespace string, labels object.StringMap) Origin {
	switch {
	case part == Deadlines || namespace == "":
		return ""
	case labels.Get(LabelAKS) == "aks":
		return FromAKS
	case slices.Contains(c.ExcludeNamespaces, namespace):
		return FromExcluded
	case namespace == "kube-system" && c.IncludeKubeSystem && part != General:
		return ""
	case namespace == "kube-system":
		return FromKubeSystem
	case namespace == c.OwnNamespace || namespace == "kube-node-lease":
		return FromExcluded
	default:
		return ""
	}
}

// keyParts has the keys that need the webhook. Those of the sidecar also serve `syncgov inject`.
var keyParts = map[string]Part{
	AnnotationKeep: Keep, AnnotationRotate: Keep, AnnotationGenerated: Keep,
	AnnotationScaledBy: Replicas, LabelReplicas: Replicas, LabelStorms: General,
}

// Ineffective adds the keys that do nothing in the object's namespace to those that do nothing on its kind.
func (c *Coverage) Ineffective(own, counterpart Metadata) []Problem {
	found := c.ExtraKinds.Ineffective(own, counterpart)
	for place, pair := range own.validPairs() {
		part, needsWebhook := keyParts[pair.Key]
		mode, _ := ParseMode(pair.Value)
		optsOut := place == InLabels && mode == Off
		if !needsWebhook || optsOut || !c.Works(pair.Key, own.Resource) || slices.ContainsFunc(found, func(p Problem) bool { return p.Pair == pair }) {
			continue
		}
		if origin := c.Excludes(part, own.Namespace, own.NamespaceLabels); origin != "" {
			found = append(found, Problem{Pair: pair, Detail: "it has no effect in " + own.Namespace + ", " + c.whyExcluded(origin, part, own.Namespace)})
		}
	}
	return found
}

func (c *Coverage) whyExcluded(origin Origin, part Part, namespace string) string {
	switch {
	case origin == FromAKS:
		return "where AKS allows no webhook"
	case origin == FromKubeSystem && part == General:
		return "where only keep and replicas can work"
	case origin == FromKubeSystem:
		return "whose writes the webhook does not see. Set the chart value webhook.includeKubeSystem to true"
	case slices.Contains(c.ExcludeNamespaces, namespace):
		return "whose writes the webhook does not see. Take it out of the chart value webhook.excludeNamespaces"
	default:
		return "whose writes the webhook never sees. Move the object to another namespace"
	}
}

// Problems returns every key of an object and its template that is invalid, or does nothing there.
// An ApplicationSet's template is left to its Applications, since it has placeholders.
func (c *Coverage) Problems(own, template Metadata) []Problem {
	found := append(Validate(own.Labels, own.Annotations), c.Ineffective(own, template)...)
	if template.Resource == Pods {
		found = slices.Concat(found, Validate(template.Labels, template.Annotations), c.Ineffective(template, own))
	}
	return found
}
