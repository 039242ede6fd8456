package informer

import (
	"context"
	"slices"
	"sync"
)

// Watch is an Informer of any type, or a Group.
type Watch interface {
	Run(context.Context)
	HasSynced() bool
	WaitForSync(context.Context) bool
}

// Group is several watches that act as one.
type Group []Watch

// Run follows all of them until ctx ends.
func (g Group) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, each := range g {
		running.Go(func() { each.Run(ctx) })
	}
	running.Wait()
}

// HasSynced says whether each has held its whole collection.
func (g Group) HasSynced() bool {
	return !slices.ContainsFunc(g, func(each Watch) bool { return !each.HasSynced() })
}

// WaitForSync returns true once HasSynced does, and false if ctx ends first.
func (g Group) WaitForSync(ctx context.Context) bool {
	return !slices.ContainsFunc(g, func(each Watch) bool { return !each.WaitForSync(ctx) })
}
