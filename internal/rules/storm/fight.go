// Package storm recognises writes that go round in circles. It keeps hashes, never values, in a
// fixed amount of memory, and takes the time as an argument.
package storm

import (
	"hash/maphash"
	"slices"
	"sync"
	"time"
	"unique"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

const (
	// MaxTrackedPaths caps the memory of Fights. The path that has been quiet longest makes room.
	MaxTrackedPaths = 16384
	// MaxPathsPerWrite is how many of one write's changes are followed one by one. The rest are
	// followed together, as otherPaths.
	MaxPathsPerWrite = 16
	otherPaths       = "a group of further paths"
)

var unfollowed = append([]rawjson.Pointer{
	object.AnnotationsAt.Child(object.LastApplied),
	object.AnnotationsAt.Child(object.DeploymentRevision),
	churnAt,
	object.AnnotationsAt.Child(policy.AnnotationDeferred),
	object.LabelsAt.Child(policy.LabelDeferred),
}, object.ServerOwned...)

// Write is one update of an object.
type Write struct {
	Before, After *object.Object
	Writer        string
	// Rival is whom the object itself shows the write to overrule, if anyone. That side's writes
	// may have gone to another replica.
	Rival string
	// Refusable is true when the caller will refuse the write if it is over the limit.
	Refusable bool
}

// Fight is a verdict on a write. Without paths, there is no fight.
type Fight struct {
	Paths   []string
	Writers []string
	// Wait is how long until the write would be within the limit. It is zero if it is now, or if
	// the write also brings new content, which must not be held up.
	Wait time.Duration
}

// Fights finds paths that two writers keep returning to an earlier value. A heartbeat never returns,
// and a rollout changes each object once, so neither is ever one.
type Fights struct {
	limit  int
	window time.Duration
	seed   maphash.Seed

	mu    sync.Mutex
	paths *simplelru.LRU[uint64, *history]
}

// NewFights returns a tracker for which limit returns within window are a fight.
func NewFights(limit int, window time.Duration) *Fights {
	paths, _ := simplelru.NewLRU[uint64, *history](MaxTrackedPaths, nil) // Fails only on a size below 1.
	return &Fights{limit: limit, window: window, seed: maphash.MakeSeed(), paths: paths}
}

// move is one changed path of a write.
type move struct {
	path string
	// content is false in metadata, where fighting controllers stamp a new time on each write.
	content, removes bool
	before, after    uint64
	history          *history
	returns          bool
	// rival wrote the value that is being replaced. It is empty if that was the same writer.
	rival string
}

func (f *Fights) moves(write *Write) []move {
	var moves []move
	others := move{path: otherPaths}
	for change := range rawjson.Changes(write.Before.Document, write.After.Document, unfollowed) {
		path, content := change.At.String(), !change.At.Within(rawjson.Pointer{"metadata"})
		before, after := f.hash(path, change.Before.Raw), f.hash(path, change.After.Raw)
		if len(moves) < MaxPathsPerWrite {
			moves = append(moves, move{path: path, content: content, removes: !change.After.Exists(), before: before, after: after})
		} else if content {
			others.content, others.before, others.after = true, others.before+before, others.after+after
		}
	}
	if others.content {
		moves = append(moves, others)
	}
	return moves
}

// Observe records a write, and judges it.
func (f *Fights) Observe(write Write, now time.Time) Fight {
	moves, by := f.moves(&write), unique.Make(write.Writer)
	// Two webhook entries can show the same write, and a client can repeat one that failed.
	base := f.hash("", write.Before.ResourceVersion)
	at, horizon := instant(now.UnixNano()), instant(now.Add(-f.window).UnixNano())

	f.mu.Lock()
	defer f.mu.Unlock()
	var fight Fight
	var newContent bool
	for i := range moves {
		m := &moves[i]
		m.history = f.historyOf(write.Before.UID, m.path)
		m.history.forget(horizon)
		known := m.history.held(m.after, horizon, at)
		m.returns, newContent = known && m.history.base != base, newContent || m.content && !known
		if last := m.history.writer; last != by && last != (writer{}) {
			m.rival = last.Value()
		} else if !m.removes { // A writer that removes its own field looks overruled too.
			m.rival = write.Rival
		}
		if f.overLimit(m) {
			fight.Wait = max(fight.Wait, time.Duration(m.history.returns[0]-horizon))
		}
	}
	if newContent {
		fight.Wait = 0
	}

	stored := fight.Wait == 0 || !write.Refusable
	for i := range moves {
		m := &moves[i]
		m.history.see(sighting{value: m.before, at: at, heldFrom: at}, horizon)
		// The new value counts too, as the write that undoes it may go to another replica.
		m.history.see(sighting{value: m.after, at: at, heldFrom: at + retrySpan}, horizon)
		if stored {
			m.history.store(m, by, base, at, f.limit)
		}
		if f.overLimit(m) {
			fight.Paths, fight.Writers = append(fight.Paths, m.path), append(fight.Writers, write.Writer, m.rival)
		}
	}
	slices.Sort(fight.Writers)
	fight.Writers = slices.Compact(fight.Writers)
	return fight
}

func (f *Fights) overLimit(m *move) bool {
	return m.returns && m.rival != "" && len(m.history.returns) >= f.limit
}

// hash is keyed at random, so that memory tells nothing about a Secret.
func (f *Fights) hash(scope, text string) uint64 {
	return maphash.Comparable(f.seed, [...]string{scope, text})
}

func (f *Fights) historyOf(uid types.UID, path string) *history {
	key := f.hash(string(uid), path)
	found, ok := f.paths.Get(key)
	if !ok {
		found = new(history)
		f.paths.Add(key, found)
	}
	return found
}
