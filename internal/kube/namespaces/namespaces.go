// Package namespaces follows syncgov's labels on namespaces.
package namespaces

import (
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/object"
)

// Informer has one watch for each label, since a selector cannot say "or". So a namespace without
// any of them costs nothing.
type Informer struct {
	informer.Group
	byLabel  []*informer.Informer[object.StringMap]
	listener atomic.Pointer[func(namespace string)]
}

// New prepares the watches for the given labels.
func New(client *apiclient.Client, labels ...string) *Informer {
	n := new(Informer)
	for _, label := range labels {
		watch := informer.New(client, informer.Options[object.StringMap]{
			Target:  apiclient.Target{Resource: apiclient.Namespaces, Labels: label},
			Decode:  func(o *object.Object) *object.StringMap { return new(o.Labels.Clone(label)) },
			Changed: n.changed,
		})
		n.Group, n.byLabel = append(n.Group, watch), append(n.byLabel, watch)
	}
	return n
}

// Listen sets the one function that hears of each change, and must not wait.
func (n *Informer) Listen(listener func(namespace string)) { n.listener.Store(&listener) }

func (n *Informer) changed(key types.NamespacedName, _, _ *object.StringMap) {
	if listener := n.listener.Load(); listener != nil {
		(*listener)(key.Name)
	}
}

// Labels returns those of the watched labels that a namespace has.
func (n *Informer) Labels(namespace string) (labels object.StringMap) {
	for _, each := range n.byLabel {
		if found := each.Get(types.NamespacedName{Name: namespace}); found != nil {
			labels = append(labels, *found...)
		}
	}
	return labels
}
