package governor

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// reinjectCheck outlasts a rolling upgrade, during which an old replica may inject the old default again.
const reinjectCheck = time.Minute

// checkAnnotations reports the labels and annotations that cannot be used, and has outdated
// defaults injected anew. Both are for people to read: the policy in effect is right without either.
func (g *governor) checkAnnotations(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	app := g.apps.Get(key)
	if app == nil {
		return 0, nil
	}
	p := g.policyOf(app)
	if p.Mode == policy.Off {
		return 0, nil
	}
	for _, problem := range app.Subject.Ignored() {
		g.recorder.State(report.Notice{
			Object:   app.Ref,
			Reason:   report.InvalidSetting,
			Mode:     p.Mode,
			Message:  problem.String() + " Until then, the default applies.",
			Occasion: problem.Key + "=" + problem.Value,
		})
	}
	if !g.outdated(app, &p) {
		return 0, nil
	}
	if err := g.patch(ctx, app, app.Uninject()); err != nil {
		return 0, fmt.Errorf("removing outdated defaults: %w", err)
	}
	return reinjectCheck, nil
}

func (g *governor) outdated(app *argocd.App, p *policy.Sync) bool {
	if p.Mode != policy.Enforce || app.Generated || app.Deleting || app.Subject.Injected == 0 {
		return false
	}
	current := g.config.Sync.Rules.Injection(&app.Subject)
	for _, setting := range policy.AllSettings {
		if app.Subject.Injected.Has(setting) && current.Has(setting.Key()) {
			return true
		}
	}
	return false
}
