package status

import (
	"cmp"
	"time"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/deadline"
	"github.com/syncgov/syncgov/internal/rules/stuck"
)

// argoPatience is twice the longest pause that Argo CD makes before a self-heal.
const argoPatience = 10 * time.Minute

// maxError leaves room in a cell for what surrounds Argo CD's error.
const maxError = 800

// describeRest is for an Application with no sync that syncgov follows.
func (a *Application) describeRest(app *inventory.Application, now time.Time) {
	stall := app.Stall
	recent := now.Sub(stall.Since) < argoPatience
	switch {
	case stall.Cause == argocd.NotStarted && (recent || stall.Since.IsZero()):
		a.State, a.Detail = deadline.Waiting, "its sync is queued, and waits for one of Argo CD's workers"
	case stall.Cause == argocd.NoStall:
	case !app.AutoSync && !app.Queued && stall.Error == "":
		a.Detail = "it is not known to match Git, and auto-sync is off"
	case !app.AutoSync && !app.Queued: // It moves only by hand in any case.
		a.advise(stallAdvice(app))
	case recent && stall.Cause == argocd.NeverCompared:
		a.Detail = "Argo CD has not compared it with Git yet"
	case recent && stall.Cause == argocd.Unexplained:
		a.State, a.Detail = deadline.Waiting, "waits for Argo CD to start a sync"
	default:
		if a.State != deadline.Failed {
			a.State = stuck.Stalled
		}
		a.advise(stallAdvice(app))
		a.Detail = "not moving: " + a.Detail
	}
}

func stallAdvice(app *inventory.Application) deadline.Advice {
	stall, sync := app.Stall, deadline.SyncCommand(app.App)
	said := cmp.Or(report.Sanitize(stall.Error, maxError), "it gives no reason")
	differing := cmp.Or(stall.Resources, "something")
	switch stall.Cause {
	case argocd.Skipped:
		return deadline.Advice{Cause: "Argo CD is told to skip it", Fix: deadline.WaitFix(app.App, argocd.ForReconcile)}
	case argocd.CannotCompare:
		return deadline.Advice{Cause: "Argo CD cannot compare it with Git: " + said, Fix: "Correct what the error names. Argo CD looks again by itself."}
	case argocd.LastSyncFailed:
		return deadline.Advice{Cause: "its last sync failed: " + said, Fix: "Argo CD will not try this commit again. Push a fix, or remove the cause and run: " + sync}
	case argocd.Declined:
		return deadline.Advice{Cause: "Argo CD starts no sync: " + said, Fix: "Push a fix. If Git is right as it is: " + deadline.PruneCommand(app.App)}
	case argocd.Unpruned:
		return deadline.Advice{
			Cause: differing + " left Git, and auto-sync may not prune",
			Fix:   "Set spec.syncPolicy.automated.prune to true, or delete what is left over: " + deadline.PruneCommand(app.App),
		}
	case argocd.Drifted:
		return deadline.Advice{
			Cause: differing + " differs from Git, and self-heal is off",
			Fix:   "Set spec.syncPolicy.automated.selfHeal to true, or put Git's values back: " + sync,
		}
	case argocd.NotStarted:
		return deadline.Advice{Cause: "its sync is queued, and no worker of Argo CD takes it", Fix: "Look for hung syncs, which use up the workers. " + notLookingFix}
	case argocd.NeverCompared:
		return deadline.Advice{Cause: "Argo CD has never compared it with Git", Fix: notLookingFix}
	default:
		return deadline.Advice{Cause: differing + " differs from Git, and Argo CD has started no sync", Fix: notLookingFix}
	}
}

const notLookingFix = "Check that Argo CD's application controller runs, and that it takes Applications from this namespace and for this cluster."
