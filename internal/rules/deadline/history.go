package deadline

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
)

// Seen is what no single version of an Application tells of its running sync.
type Seen struct {
	// ShowedChange is true once a newer commit has proved to be about this Application.
	ShowedChange bool
	// Terminations counts our attempts, for the case that their records are overwritten too.
	Terminations int
	// Vouched is true for a hung sync whose Application is known to be one that Argo CD takes.
	Vouched bool
}

// History keeps Seen in memory for the few syncs that have any. Its zero value is ready for use.
type History struct {
	mu    sync.Mutex
	syncs map[types.NamespacedName]Seen
}

// Observe takes a change of an Application. A nil side does not exist.
func (h *History) Observe(key types.NamespacedName, before, after *argocd.App) {
	was, is := inFlight(before), inFlight(after)
	switch {
	case was == nil:
	case is == nil || !is.StartedAt.Equal(was.StartedAt) || is.Moved:
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.syncs, key)
	case is.ShowsChange(&was.Comparison):
		h.update(key, func(seen *Seen) { seen.ShowedChange = true })
	}
}

// Attempt takes a step that is about to be carried out. The function that it returns takes it back.
func (h *History) Attempt(key types.NamespacedName, step *Step) (failed func()) {
	if step.Action != Terminate && (step.Action != Remember || !step.Record.Overwritten) {
		return func() {}
	}
	h.update(key, func(seen *Seen) { seen.Terminations++ })
	return func() { h.update(key, func(seen *Seen) { seen.Terminations = max(seen.Terminations-1, 0) }) }
}

// NoteManaged keeps that fact for the metrics, which make no call.
func (h *History) NoteManaged(key types.NamespacedName, managed bool) {
	h.update(key, func(seen *Seen) { seen.Vouched = managed })
}

// Of returns what has been seen of an Application's running sync.
func (h *History) Of(key types.NamespacedName) Seen {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.syncs[key]
}

func (h *History) update(key types.NamespacedName, change func(*Seen)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	seen := h.syncs[key]
	if change(&seen); seen == (Seen{}) {
		delete(h.syncs, key)
		return
	}
	if h.syncs == nil {
		h.syncs = map[types.NamespacedName]Seen{}
	}
	h.syncs[key] = seen
}

func inFlight(app *argocd.App) *argocd.Operation {
	if app == nil || app.Operation == nil || app.Operation.Phase.Finished() {
		return nil
	}
	return app.Operation
}
