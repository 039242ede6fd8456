package deadline

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/argocd"
)

// promptly is how soon Argo CD answers a termination when none is queued before it.
const promptly = time.Second

// Backlog tells a controller that is working through many terminations from one that is stuck.
// It lives in memory: after a restart of the governor, the grace merely starts again.
type Backlog struct {
	grace time.Duration

	mu      sync.Mutex
	asked   map[types.NamespacedName]time.Time
	answers []answer
}

type answer struct{ askedAt, at time.Time }

// NewBacklog returns a backlog that has seen nothing.
func NewBacklog(grace time.Duration) *Backlog {
	return &Backlog{grace: grace, asked: map[types.NamespacedName]time.Time{}}
}

// Observe takes the latest state of an Application, which is nil once it is gone.
func (b *Backlog) Observe(key types.NamespacedName, app *argocd.App, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	askedAt, open := b.asked[key]
	switch terminating := app != nil && app.Sync != nil && app.Sync.Phase == argocd.Terminating && app.Sync.Requested; {
	case terminating && !open:
		b.asked[key] = now
	case !terminating && open:
		delete(b.asked, key)
		if app != nil {
			b.answers = slices.DeleteFunc(b.answers, func(old answer) bool { return now.Sub(old.at) > b.grace })
			b.answers = append(b.answers, answer{askedAt: askedAt, at: now})
		}
	}
}

// QuietSince is the last sign that Argo CD was on its way to an Application's termination: the
// request itself, or an answer to one that stood in the queue with it. A prompt answer to a later
// request is no such sign, or a busy cluster would hide a stuck worker for ever.
func (b *Backlog) QuietSince(key types.NamespacedName, now time.Time) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	askedAt, open := b.asked[key]
	if !open {
		return now
	}
	for _, other := range slices.Backward(b.answers) {
		if !other.at.After(askedAt) {
			break
		}
		earlier := !other.askedAt.After(askedAt)
		queuedWithIt := other.at.Sub(other.askedAt) > promptly && other.askedAt.Sub(askedAt) <= b.grace
		if earlier || queuedWithIt {
			return other.at
		}
	}
	return askedAt
}
