package doctor

import (
	"context"
	"fmt"

	"github.com/syncgov/syncgov/internal/gitops/flux"
)

// checkFlux gives no line for a cluster without Flux's CRDs.
func (e *examination) checkFlux(ctx context.Context) (findings []Finding, err error) {
	found := e.Flux(ctx, e.namespace)
	if !found.Served() {
		return nil, nil
	}
	statuses := found.Judge(func(r *flux.Resource) bool { return e.namespace == "" || r.Namespace == e.namespace }, e.now)
	for _, status := range statuses {
		finding := Finding{Level: Info, Object: status.String(), Message: status.Sentence(e.now), Fix: status.Fix}
		if status.NeedsAttention() {
			finding.Level = Warning
		}
		if status.State != flux.Ready {
			findings = append(findings, finding)
		}
	}
	for _, unread := range found.Unread {
		findings = append(findings, Finding{Level: Skipped, Message: unread})
	}
	if len(findings) == 0 {
		findings = []Finding{{Level: OK, Message: fmt.Sprintf("Every HelmRelease and Kustomization is ready. There are %d.", len(statuses))}}
	}
	return findings, nil
}
