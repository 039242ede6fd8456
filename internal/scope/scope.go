// Package scope tells which objects syncgov covers, from the labels of their namespaces.
package scope

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/apiclient"
	"github.com/syncgov/syncgov/internal/mirror"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

// Namespaces mirrors the namespaces that carry one label, so that the others cost nothing.
type Namespaces struct {
	*mirror.Mirror[object.Marks]
}

// WatchNamespaces prepares the mirror for a label. changed may be nil.
func WatchNamespaces(client *apiclient.Client, label string, changed func(namespace string)) Namespaces {
	options := mirror.Options[object.Marks]{
		Target: apiclient.Target{Resource: apiclient.Namespaces, Labels: label},
		Decode: func(o *object.Object) *object.Marks { return new(o.Labels.Clone(label)) },
	}
	if changed != nil {
		options.Changed = func(key types.NamespacedName, _, _ *object.Marks) { changed(key.Name) }
	}
	return Namespaces{mirror.New(client, options)}
}

// Labels returns the watched label of a namespace, if it has it.
func (n Namespaces) Labels(namespace string) object.Marks {
	if marks := n.Get(types.NamespacedName{Name: namespace}); marks != nil {
		return *marks
	}
	return nil
}

// NotOff narrows a selector to the objects that have not opted out.
func NotOff(selector labels.Selector) labels.Selector {
	notOff, err := labels.NewRequirement(policy.LabelMode, selection.NotIn, policy.OffSpellings)
	if err != nil {
		panic(err) // Both operands are constants.
	}
	return selector.Add(*notOff)
}
