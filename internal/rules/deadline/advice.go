package deadline

import (
	"fmt"
	"strings"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
)

// Advice is for a sync that needs a person: a clause on the cause, and sentences on the cure.
type Advice struct{ Cause, Fix string }

// Advise explains a sync that is Hung, Blocked or Ended.
func Advise(app *argocd.App, p *policy.Sync, state State) Advice {
	op := app.Operation
	switch silence := op.Record.Silence; {
	case state == Ended:
		return Advice{op.Record.Summary, endedFix(app)}
	case op.Phase == argocd.Terminating && silence != "":
		return AdviseSilence(app, silence)
	case state == Blocked:
		wait := WaitOf(app, p)
		return Advice{fmt.Sprintf("has waited over %d limits for %s", patientLimits, wait), WaitFix(app, wait)}
	case op.Phase != argocd.Terminating:
		return Advice{Cause: "something keeps setting its phase back to Running; terminate it where its status comes from"}
	case app.Remote() != "":
		return Advice{
			"Argo CD does not answer; check first that " + sanitized(app.Remote()) + " does",
			"Once that cluster answers, restart Argo CD's application controller if the sync is still there, and then run " + RefreshCommand(app),
		}
	default:
		return Advice{"Argo CD does not answer; restart its application controller", "After the restart, run " + RefreshCommand(app)}
	}
}

// AdviseSilence explains a termination that no restart would bring to an end.
func AdviseSilence(app *argocd.App, cause argocd.Silence) Advice {
	return Advice{silenceCause(cause), silenceFix(app, cause)}
}

func endedFix(app *argocd.App) string {
	if newerLeads(app) && app.Operation.OutOfSync {
		return "Argo CD is to sync the newer commit next. If it does not, look at the project's sync windows."
	}
	return "It may be half applied, and Argo CD will not try this commit again. Push a fix, or remove the cause and run: " + SyncCommand(app)
}

// WaitFix says how to end a wait.
func WaitFix(app *argocd.App, wait argocd.Wait) string {
	terminate := " To give the sync up: argocd app terminate-op " + app.Key().String()
	switch text := string(wait); {
	case wait == argocd.ForReconcile:
		return "To have Argo CD go on: " + annotate(app, "argocd.argoproj.io/skip-reconcile-")
	case wait == argocd.ForShutWindow:
		return fmt.Sprintf("Correct or remove spec.syncWindows of AppProject/%s, or of a global project.", sanitized(app.Subject.Project))
	case strings.HasPrefix(text, string(argocd.ForPruneAnswer)):
		return "To let it prune: argocd app confirm-deletion " + app.Key().String() + "." + terminate
	case strings.HasPrefix(text, string(argocd.ForResume)):
		return "Resume or promote it." + terminate
	default:
		return "See why the hook does not finish." + terminate
	}
}

func silenceCause(cause argocd.Silence) string {
	switch cause {
	case argocd.Unmanaged:
		return "Argo CD is not set up to take this Application from its namespace"
	case argocd.ShutOut:
		return "this Argo CD answers no termination until a sync window opens, and none is in sight"
	default:
		return "Argo CD answers neither the termination nor a refresh: it skips or cannot reach this cluster, or its whole controller is down or frozen"
	}
}

func silenceFix(app *argocd.App, cause argocd.Silence) string {
	switch cause {
	case argocd.Unmanaged:
		return "Delete the Application, or list its namespace in Argo CD's application.namespaces and in its project's sourceNamespaces. " +
			"If an Argo CD outside the chart value argocd.namespace runs it, restart that one's application controller."
	case argocd.ShutOut:
		return WaitFix(app, argocd.ForShutWindow)
	default:
		return fmt.Sprintf("Check that the Secret of the cluster %s has no skip-reconcile annotation, that the cluster answers, and that the application controller runs. If no Application is refreshed any more, restart it.",
			sanitized(app.Destination()))
	}
}

// RefreshCommand wakes Argo CD. It asks for a hard refresh, since our own request for a normal one may still stand.
func RefreshCommand(app *argocd.App) string { return annotate(app, "argocd.argoproj.io/refresh=hard") }

func annotate(app *argocd.App, change string) string {
	return fmt.Sprintf("kubectl annotate --overwrite -n %s application %s %s", app.Namespace, app.Name, change)
}
