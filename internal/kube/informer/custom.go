package informer

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
)

type definition struct{ established bool }

// runWhileDefined watches the one CRD by name, and follows its objects whenever it is served.
func (inf *Informer[T]) runWhileDefined(ctx context.Context) {
	name := inf.options.Target.Resource.String()
	changed := NewSignal()
	crd := New(inf.client, Options[definition]{
		Target: apiclient.CRDs.Named("", name),
		Decode: func(o *object.Object) *definition {
			return &definition{o.Status.Get(`conditions.#(type=="Established").status`).Str == "True"}
		},
		Changed: func(types.NamespacedName, *definition, *definition) { changed.Raise() },
	})
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { crd.Run(ctx) })

	select {
	case <-crd.synced:
	case <-ctx.Done():
		return
	}
	served := func() bool {
		current := crd.Get(types.NamespacedName{Name: name})
		return current != nil && current.established
	}
	for ctx.Err() == nil {
		if !served() {
			log.FromContext(ctx).Info("Waiting for a CRD", "crd", name)
			inf.replace(nil)
			changed.waitUntil(ctx, served)
			continue
		}
		inf.health.failed() // The empty copy is no longer right.
		log.FromContext(ctx).Info("Watching", "resource", name)
		whileServed, stop := context.WithCancel(ctx)
		running.Go(func() {
			changed.waitUntil(whileServed, func() bool { return !served() })
			stop()
		})
		inf.follow(whileServed)
	}
}

// Signal wakes one goroutine. Any number of raises before it looks count as one.
type Signal chan struct{}

// NewSignal returns a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s Signal) waitUntil(ctx context.Context, done func() bool) {
	for ctx.Err() == nil && !done() {
		select {
		case <-s:
		case <-ctx.Done():
		}
	}
}
