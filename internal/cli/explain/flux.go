package explain

import (
	"context"
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/flux"
)

const fluxNote = "syncgov ends nothing of Flux's, which has timeouts of its own. It governs the objects that this deploys, each by its own labels and its namespace's."

func (s *subject) isFlux() bool { return slices.Contains(flux.Kinds, s.kind.GroupKind) }

// flux is nil for other kinds. The notes say what could not be read.
func (s *subject) flux(ctx context.Context) (_ *flux.Status, notes []string) {
	if !s.isFlux() {
		return nil, nil
	}
	found, own := s.cluster.Flux(ctx, s.Namespace), flux.Decode(&s.Object)
	found.Add(own)
	return &found.Judge(func(r *flux.Resource) bool { return r == own }, s.now)[0], found.Unread
}

func fluxLines(status *flux.Status, now time.Time) []string {
	return []string{status.Sentence(now), status.Fix}
}
