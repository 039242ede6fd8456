// Package scaling follows what the webhook and the governor both need to know about replica
// counts: the autoscalers, the kinds of workload, and the deferred counts.
package scaling

import (
	"errors"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/replicas"
)

// Listener hears that the autoscalers of a workload have changed. before is the one that has, as it
// was, or nil for a new one. It is gone if it no longer targets the workload.
type Listener func(workload replicas.Target, before *replicas.Autoscaler, gone bool)

// Cache is one process's view.
type Cache struct {
	Autoscalers replicas.Index
	Kinds       replicas.Kinds

	informer.Group
	// scalers has a watch for each ScalerKind that is an object, in their order.
	scalers      []*informer.Informer[replicas.Autoscaler]
	listener     atomic.Pointer[Listener]
	log          logr.Logger
	kindsChanged informer.Signal
}

// New returns an empty Cache, which Run fills.
func New(client *apiclient.Client, cfg *config.Config, log logr.Logger) *Cache {
	c := &Cache{log: log, kindsChanged: informer.NewSignal()}
	for _, resource := range []apiclient.Resource{
		replicas.HPA: apiclient.HPAs, replicas.ScaledObject: apiclient.ScaledObjects, replicas.Rollout: apiclient.Rollouts,
	} {
		watch := informer.New(client, informer.Options[replicas.Autoscaler]{
			Target:  resource.In(""),
			Custom:  resource != apiclient.HPAs,
			Decode:  func(o *object.Object) *replicas.Autoscaler { return replicas.DecodeAutoscaler(o, cfg.Selector) },
			Changed: c.autoscalerChanged,
		})
		c.Group, c.scalers = append(c.Group, watch), append(c.scalers, watch)
	}
	for _, resource := range cfg.Replicas.Kinds {
		c.addKind(client, resource)
	}
	return c
}

// addKind follows the CRD of a kind, which says where it keeps its count.
func (c *Cache) addKind(client *apiclient.Client, resource schema.GroupResource) {
	if kind, known := replicas.WithoutCRD(resource); known {
		c.Kinds.Define(resource, kind)
		return
	}
	c.Group = append(c.Group, informer.New(client, informer.Options[[]replicas.Workload]{
		Target: apiclient.CRDs.Named("", resource.String()),
		Decode: func(crd *object.Object) *[]replicas.Workload { return new(replicas.DecodeCRD(crd)) },
		Changed: func(_ types.NamespacedName, _, versions *[]replicas.Workload) {
			if versions == nil {
				versions = new([]replicas.Workload)
			} else if len(*versions) == 0 {
				c.log.Error(errors.New("it is not namespaced, or has no /scale"), "Cannot protect a kind in replicas.kinds", "resource", resource.String())
			}
			c.Kinds.Define(resource, *versions...)
			c.kindsChanged.Raise()
		},
	}))
}

// Current is false while the watch on one kind of autoscaler is broken.
func (c *Cache) Current(kind replicas.ScalerKind) bool {
	return kind == replicas.Manager || c.scalers[kind].Current()
}

// AllCurrent is false while any workload may have an autoscaler that the Cache lacks.
func (c *Cache) AllCurrent() bool {
	return c.Current(replicas.HPA) && c.Current(replicas.ScaledObject) && c.Current(replicas.Rollout)
}

// Listen sets the one Listener, which must not wait.
func (c *Cache) Listen(listener Listener) { c.listener.Store(&listener) }

func (c *Cache) autoscalerChanged(_ types.NamespacedName, before, after *replicas.Autoscaler) {
	c.Autoscalers.Replace(before, after)
	if before != nil && before.Leaving {
		before = nil
	}
	if after != nil && after.Leaving {
		after = nil
	}
	stays := before != nil && after != nil && before.Target == after.Target
	if before != nil && !stays {
		c.notify(before.Target, before, true)
		before = nil
	}
	// An HPA writes its status all the time, and nearly always to no effect here.
	if after != nil && (!stays || before.State != after.State || before.ToZero != after.ToZero) {
		c.notify(after.Target, before, false)
	}
}

func (c *Cache) notify(workload replicas.Target, before *replicas.Autoscaler, gone bool) {
	kind, protected := c.Kinds.OfKind(workload.GroupKind)
	if listener := c.listener.Load(); listener != nil && protected {
		workload.GroupKind = kind.Kind
		(*listener)(workload, before, gone)
	}
}
