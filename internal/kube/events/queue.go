package events

import "sync"

const (
	// queued is how many Events may wait, and queuedInNamespace how many of them one namespace may
	// have. Past that they are dropped, as nothing may wait for one.
	queued            = 4096
	queuedInNamespace = 1024
)

// queue gives the namespaces their turns, so that a flood in one neither drops nor delays the Events of another.
type queue struct {
	// turns has each namespace with an Event waiting, once.
	turns chan string

	mu      sync.Mutex
	waiting map[string][]*entry
	length  int
}

func newQueue() *queue {
	return &queue{turns: make(chan string, queued), waiting: map[string][]*entry{}}
}

// push is false if there is no room.
func (q *queue) push(next *entry) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	namespace := next.Object.Namespace
	earlier := q.waiting[namespace]
	if q.length == queued || len(earlier) == queuedInNamespace {
		return false
	}
	q.waiting[namespace], q.length = append(earlier, next), q.length+1
	if len(earlier) == 0 {
		q.turns <- namespace
	}
	return true
}

// pop takes the oldest Event of a namespace that has come out of turns.
func (q *queue) pop(namespace string) *entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := q.waiting[namespace]
	if q.length--; len(waiting) == 1 {
		delete(q.waiting, namespace)
	} else {
		q.waiting[namespace] = waiting[1:]
		q.turns <- namespace
	}
	return waiting[0]
}
