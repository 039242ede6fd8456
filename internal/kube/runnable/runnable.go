// Package runnable adapts loops that cannot fail to a controller-runtime manager.
package runnable

import (
	"context"
	"sync"
)

// Loop runs until its context ends.
type Loop func(context.Context)

// Group is a manager.Runnable that runs its loops side by side.
type Group struct {
	loops      []Loop
	leaderOnly bool
}

// Everywhere runs loops on every replica.
func Everywhere(loops ...Loop) Group { return Group{loops: loops} }

// OnLeader runs loops on the replica that holds the lease.
func OnLeader(loops ...Loop) Group { return Group{loops: loops, leaderOnly: true} }

// NeedLeaderElection tells the manager when to start the group.
func (g Group) NeedLeaderElection() bool { return g.leaderOnly }

// Start returns when every loop has.
func (g Group) Start(ctx context.Context) error {
	All(ctx, g.loops...)
	return nil
}

// All runs loops side by side, and returns when every one has.
func All(ctx context.Context, loops ...Loop) {
	var running sync.WaitGroup
	for _, loop := range loops {
		running.Go(func() { loop(ctx) })
	}
	running.Wait()
}
