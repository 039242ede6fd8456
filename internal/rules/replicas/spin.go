package replicas

import (
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

const (
	// spinRepeats in a stored record are a spin, and spinPause is how long the writer then has its way.
	spinRepeats = 3
	spinPause   = time.Hour
	maxStreaks  = 1024
)

// pace is how a writer must go on repeating itself to be suspected.
type pace struct {
	// gap is the longest wait between two repeats.
	gap time.Duration
	// The first repeats, and the first seconds, are free.
	free  int
	grace time.Duration
}

var (
	// stampingPace is that of a controller which its own stored timestamp wakes.
	stampingPace = pace{gap: 5 * time.Second}
	// helmPace is slow and short, as each pass pushes a revision out of the release's history.
	helmPace = pace{gap: 30 * time.Second, free: 3}
	// retryingPace leaves room for a burst of reconciles.
	retryingPace = pace{gap: 2 * time.Second, free: 20, grace: 15 * time.Second}
)

// stampsAt is where a controller notes the time of a reconcile.
var stampsAt = []rawjson.Pointer{{"metadata"}, {"spec", "template", "metadata"}}

// spins finds the writer that tries again for as long as its count is kept. Anyone can send a review,
// so memory only raises a suspicion. Repeats are then counted in the record, where only a stored write counts.
type spins struct {
	mu      sync.Mutex
	seed    maphash.Seed
	streaks *simplelru.LRU[uint64, streak]
}

// streak is the writes of one writer to one version of a workload, so none was prompted by a change in it.
type streak struct {
	writes      int
	first, last time.Time
}

func newSpins() *spins {
	streaks, _ := simplelru.NewLRU[uint64, streak](maxStreaks, nil) // Fails only on a size below 1.
	return &spins{seed: maphash.MakeSeed(), streaks: streaks}
}

// suspects says whether a held write, which asks again for the stored count, is to be counted.
// It is idle if it changes nothing else.
func (s *spins) suspects(w *recordedWrite, writer string, idle bool) bool {
	if writer != w.stored.Writer || fieldmanager.Is(writer, fieldmanager.IgnoresOutcome) {
		return false
	}
	sinceStored := w.now.Sub(w.stored.At)
	if !idle {
		return sinceStored <= stampingPace.gap && !isDeployTool(writer) && onlyStamps(w.Request, w.field)
	}
	pace := retryingPace
	if helm.Wrote(&w.After, writer) {
		pace = helmPace
	}
	if w.stored.Repeats > 0 && sinceStored <= pace.gap {
		return true
	}

	key := maphash.Comparable(s.seed, [...]string{string(w.Before.UID), w.Before.ResourceVersion, writer})
	s.mu.Lock()
	defer s.mu.Unlock()
	current, _ := s.streaks.Get(key)
	if w.now.Sub(current.last) > pace.gap {
		current = streak{first: w.now}
	}
	current.writes, current.last = current.writes+1, w.now
	s.streaks.Add(key, current)
	return current.writes > pace.free && w.now.Sub(current.first) >= pace.grace
}

func onlyStamps(req *rules.Request, field Field) bool {
	ignored := slices.Concat(req.Restored.Values, []rawjson.Pointer{field.At}, object.ServerOwned, stampsAt)
	return rawjson.Same(rawjson.Pointer{"spec"}, req.Before.Spec, req.After.Spec, ignored) &&
		rawjson.Same(nil, req.Before.Document, req.After.Document, ignored)
}

func spinning(record *deferral.Record, now time.Time) bool {
	return record.Repeats >= spinRepeats && now.Sub(record.At) < spinPause
}

// yields says whether a write is one more turn of a spin. A real deploy by the same writer is not.
func (r *Rule) yields(req *rules.Request, field Field, write Write, writer string) bool {
	if !deferral.HasRepeats(&req.Before) {
		return false
	}
	stored := deferral.Of(&req.Before)
	return stored != nil && spinning(stored, r.clock.Now()) && stored.Writer == writer && stored.Count == write.Wanted && onlyStamps(req, field)
}

func spinNotice(req *rules.Request, field Field, write Write, writer string) report.Notice {
	return report.Notice{Reason: report.Fight, Occasion: writer, Message: fmt.Sprintf(
		"%s (field manager %s) sets %s to %d again each time that it is kept for %s, and would never stop. "+
			"Those writes pass for an hour. Make it leave the count alone, or remove the autoscaler.",
		req.User, writer, field.Path(), write.Wanted, write.Owner)}
}
