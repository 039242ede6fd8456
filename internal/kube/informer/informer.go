// Package informer keeps a slim, current copy of a collection in memory.
//
// It is client-go's reflector with two changes. Objects are never decoded whole: a function picks
// the few fields that matter from their JSON. And a kind whose CRD is missing is awaited with a
// watch, not by asking again and again.
package informer

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
)

// largeCollection is a number of objects whose list leaves megabytes of garbage.
const largeCollection = 1000

// Options say what to watch, and into what.
type Options[T any] struct {
	Target apiclient.Target
	// Custom marks a kind whose CRD may come and go. While it is gone, the informer is empty.
	Custom bool
	// Decode picks what to keep, or nil for nothing. The result must not point into the object's document.
	Decode func(*object.Object) *T
	// Changed, if set, is called after each change, one call at a time. A nil side does not exist.
	Changed func(key types.NamespacedName, before, after *T)
}

// Informer is a copy of a collection. Its values are shared, and must not be changed.
type Informer[T any] struct {
	client  *apiclient.Client
	options Options[T]

	mu     sync.RWMutex
	values map[types.NamespacedName]*T

	synced     chan struct{}
	markSynced func()
	health     health
}

// New returns an empty informer, which Run fills.
func New[T any](client *apiclient.Client, options Options[T]) *Informer[T] {
	synced := make(chan struct{})
	return &Informer[T]{
		client:     client,
		options:    options,
		values:     map[types.NamespacedName]*T{},
		synced:     synced,
		markSynced: sync.OnceFunc(func() { close(synced) }),
	}
}

// Run follows the collection until ctx ends. It retries with backoff, and never fails.
func (inf *Informer[T]) Run(ctx context.Context) {
	if inf.options.Custom {
		inf.runWhileDefined(ctx)
	} else {
		inf.follow(ctx)
	}
}

func (inf *Informer[T]) follow(ctx context.Context) {
	from := newSource(inf.client, inf.options, &inf.health)
	listWatch := &cache.ListWatch{ListWithContextFunc: from.list, WatchFuncWithContext: from.watch}
	name := inf.options.Target.Resource.String()
	options := cache.ReflectorOptions{Name: name, TypeDescription: name}
	cache.NewReflectorWithOptions(listWatch, &item[T]{}, store[T]{inf}, options).RunWithContext(ctx)
}

// WaitForSync returns true once HasSynced does, and false if ctx ends first.
func (inf *Informer[T]) WaitForSync(ctx context.Context) bool {
	select {
	case <-inf.synced:
		return true
	case <-ctx.Done():
		return false
	}
}

// HasSynced says whether the informer has held the whole collection.
func (inf *Informer[T]) HasSynced() bool {
	select {
	case <-inf.synced:
		return true
	default:
		return false
	}
}

// Current says whether the copy is following the API server. While the watch is broken, it may
// hold objects that are gone.
func (inf *Informer[T]) Current() bool { return inf.health.ok() }

// Get returns an object's value, or nil.
func (inf *Informer[T]) Get(key types.NamespacedName) *T {
	inf.mu.RLock()
	defer inf.mu.RUnlock()
	return inf.values[key]
}

// Values returns every value, in no order.
func (inf *Informer[T]) Values() []*T {
	inf.mu.RLock()
	defer inf.mu.RUnlock()
	values := make([]*T, 0, len(inf.values))
	for _, value := range inf.values {
		values = append(values, value)
	}
	return values
}

// set stores a value, or deletes it when it is nil.
func (inf *Informer[T]) set(key types.NamespacedName, after *T) {
	inf.mu.Lock()
	before := inf.values[key]
	if after == nil {
		delete(inf.values, key)
	} else {
		inf.values[key] = after
	}
	inf.mu.Unlock()

	if inf.options.Changed != nil && (before != nil || after != nil) {
		inf.options.Changed(key, before, after)
	}
}

func (inf *Informer[T]) replace(values map[types.NamespacedName]*T) {
	var gone []types.NamespacedName
	inf.mu.RLock()
	for key := range inf.values {
		if values[key] == nil {
			gone = append(gone, key)
		}
	}
	inf.mu.RUnlock()

	for key, value := range values {
		inf.set(key, value)
	}
	for _, key := range gone {
		inf.set(key, nil)
	}
	inf.health.connected()
	inf.markSynced()
	if len(values) >= largeCollection {
		// An idle process would hold the garbage of the list for minutes. The delay lets the reflector drop it.
		time.AfterFunc(time.Second, debug.FreeOSMemory)
	}
}
