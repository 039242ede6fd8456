package doctor

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

var serverSideDiffOption = option{"--server-side-diff-enabled", "ARGOCD_APPLICATION_CONTROLLER_SERVER_SIDE_DIFF", "controller.diff.server.side"}

// missingDiffEntries gives one entry of argocd-cm for each kind that Argo CD deploys and an autoscaler scales.
// A workload with a scaler of its own choosing gets advice for its Application alone.
func (e *examination) missingDiffEntries(ctx context.Context, argo *argoCD) ([]Finding, error) {
	var needed []argocd.Difference
	apps := map[types.NamespacedName]*object.Object{}
	for _, workload := range e.autoscaled {
		difference, app := workload.Difference(), new(object.Object)
		if !argocd.Deployed(&workload.Object) || difference.IgnoredBy(&argo.settings, app) {
			continue
		}
		if key, tracked := argocd.Tracker(&workload.Object); tracked && argo.settings.Exists() {
			if apps[key] == nil {
				found, err := e.Lookup(ctx, apiclient.Applications.Named(cmp.Or(key.Namespace, argo.settings.Namespace), key.Name))
				if err != nil {
					return nil, err
				}
				apps[key] = &found
			}
			app = apps[key]
		}
		if difference.IgnoredBy(&argo.settings, app) || e.dryRunShowsKeptCount(argo, app, workload) {
			continue
		}
		sameKind := func(other argocd.Difference) bool {
			return other.ClusterWide() && other.Object.GroupKind() == workload.GroupKind()
		}
		if i := slices.IndexFunc(needed, sameKind); i >= 0 && difference.ClusterWide() {
			needed[i].Managers = append(needed[i].Managers, difference.Managers...)
		} else {
			needed = append(needed, difference)
		}
	}

	findings := make([]Finding, len(needed))
	for i, difference := range needed {
		findings[i] = Finding{Level: Warning, Object: named(difference.Object), Fix: difference.RemedyIn(&argo.settings),
			Message: "Argo CD compares the replicas of autoscaled " + difference.Object.Kind + "s such as this one, so a count in Git leaves them OutOfSync."}
		if !difference.ClusterWide() {
			findings[i].Message = "Argo CD compares its replicas, so a count in Git leaves it OutOfSync. Its scaler is not one that argocd-cm should ignore for everyone."
		}
		if !argo.settings.Exists() {
			findings[i].Level = Info // Its settings are on another cluster, and may have the entry.
		}
	}
	return findings, nil
}

// dryRunShowsKeptCount is true where Argo CD's server-side diff passes through the webhook, and so finds no difference.
func (e *examination) dryRunShowsKeptCount(argo *argoCD, app *object.Object, workload *inventory.Workload) bool {
	if mode, _ := e.CountMode(workload); mode != policy.Enforce {
		return false
	}
	var diff argocd.ServerSideDiff
	diff.Always, _ = strconv.ParseBool(argo.value(serverSideDiffOption))
	if running := argo.version(); running != nil {
		diff.UnderServerSideApply = running.AtLeast(version.MajorMinor(3, 6))
	} else { // An older Argo CD gives itself away.
		diff.UnderServerSideApply = !argocd.ShowsOutOfSync(app, workload.Ref)
	}
	return diff.UsedFor(app)
}
