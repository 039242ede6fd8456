package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/cli/status"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/deadline"
	"github.com/syncgov/syncgov/internal/rules/stuck"
)

// application adds what only doctor reads of an Application.
type application struct {
	*inventory.Application
	history           []argocd.PastSync
	outOfSharedMemory bool
	// foreign is true for one that this Argo CD does not take. It must not steer the advice about Argo CD.
	foreign bool
}

func (e *examination) checkSyncs(ctx context.Context) ([]Finding, error) {
	_, err := e.Client.List(ctx, apiclient.Applications.In(e.namespace), func(o *object.Object) {
		e.apps = append(e.apps, application{Application: e.Application(o), history: argocd.History(o), outOfSharedMemory: argocd.RanOutOfSharedMemory(o)})
	})
	if e.LacksArgoCD(err) {
		return []Finding{{Level: Info, Message: "This cluster has no Argo CD Applications, so no sync was looked at, and none has a time limit from here."}}, nil
	}
	if e.appsErr = err; err != nil {
		return nil, err
	}
	slices.SortFunc(e.apps, func(a, b application) int { return strings.Compare(named(a.Ref), named(b.Ref)) })

	reader := status.NewReader(e.Inventory)
	var findings []Finding
	var examined []status.Application
	home := e.findArgoCD(ctx).settings.Namespace
	for i := range e.apps {
		app := e.apps[i].Application
		e.apps[i].foreign = home != "" && app.Namespace != home && reader.Unmanaged(ctx, app)
		if app.Policy.Mode != policy.Off {
			examined = append(examined, reader.Describe(ctx, app, e.now))
			findings = append(findings, e.judgeSync(ctx, reader, app, &examined[len(examined)-1])...)
		}
	}
	first := e.fullSharedMemory(ctx)
	for _, note := range reader.SharedDestinations(ctx, examined) {
		first = append(first, Finding{Level: Warning, Message: note})
	}
	if findings = append(first, findings...); len(findings) == 0 {
		findings = []Finding{syncsAtEase(len(examined), len(e.apps)-len(examined))}
	}
	return findings, nil
}

// syncsAtEase says what was looked at, where nothing was found.
func syncsAtEase(examined, off int) Finding {
	finding := Finding{Level: Info, Message: "There is no Argo CD Application to look at."}
	if examined > 0 {
		finding = Finding{Level: OK, Message: fmt.Sprintf(
			"By what Argo CD last reported of %s, no sync is overdue, blocked or left failed, none stands still or loops, and no deletion is stuck.",
			count(examined, "Application"))}
	}
	if off > 0 {
		finding.Message += fmt.Sprintf(" This leaves out %s whose deadlines are off, which syncgov status shows.", count(off, "Application"))
	}
	return finding
}

// statePhrases word the states that do not follow "It is".
var statePhrases = map[deadline.State]string{
	stuck.SelfHealLoop: "It is in a self-heal loop", stuck.DeletionStuck: "It is stuck deleting",
	deadline.Ended: "syncgov ended its last sync", deadline.Failed: "It has failed",
}

func (e *examination) judgeSync(ctx context.Context, reader *status.Reader, app *inventory.Application, now *status.Application) (findings []Finding) {
	add := func(level Level, message, fix string) {
		findings = append(findings, Finding{Level: level, Object: named(app.Ref), Message: message, Fix: fix})
	}
	for _, problem := range app.Subject.Ignored() {
		add(Warning, problem.String(), "")
	}
	if app.Policy.OnTimeout == policy.Fail && !e.Reaches(policy.General, app.Namespace) {
		add(Warning, "onSyncTimeout is fail, but writes in its namespace never reach the webhook, so it cannot be held.", "")
	}

	switch notice := reader.Audit(ctx, app, e.now).Notice; {
	case now.NeedsAttention():
		message := fmt.Sprintf("%s: %s.", cmp.Or(statePhrases[now.State], "It is "+string(now.State)), strings.TrimRight(now.Detail, ". "))
		if now.State == deadline.Blocked {
			message += whyAwaited(ctx, reader, app, now)
		}
		add(Warning, message, now.Fix)
	case notice.Reason == report.SyncWaiting:
		add(Info, notice.Message+whyAwaited(ctx, reader, app, now), "")
	case notice.Reason != "" && now.State == deadline.Running:
		add(Warning, notice.Message+whyAwaited(ctx, reader, app, now),
			fmt.Sprintf("To give this sync more time: syncgov extend %s 30m. For every sync: %s", app.Key(), sparing(app, notice.Reason)))
	case now.State == deadline.Terminating:
		add(Info, "It is Terminating. If Argo CD does not answer within sync.terminationGrace, a running syncgov says why.", "")
	case now.State == deadline.Retrying:
		add(Info, fmt.Sprintf("%s Its %s.", app.Operation.Record.Summary, now.Detail), "")
	case now.State == deadline.Waiting && app.Operation == nil:
		add(Info, "It is waiting: "+now.Detail+".", "")
	case now.State == deadline.Idle && now.Fix != "":
		add(Info, "It syncs only by hand, and "+strings.TrimRight(now.Detail, ". ")+".", now.Fix)
	}
	return findings
}

func whyAwaited(ctx context.Context, reader *status.Reader, app *inventory.Application, now *status.Application) (text string) {
	reader.ReadAwaited(ctx, app, now)
	for _, awaited := range now.Awaited {
		if awaited.Why != "" {
			text += fmt.Sprintf(" %s/%s: %s.", awaited.Kind, awaited.Name, strings.TrimRight(awaited.Why, ". "))
		}
	}
	return text
}

// sparing says how to lift the limit that would end a sync.
func sparing(app *inventory.Application, reason report.Reason) string {
	key, value := policy.AnnotationSyncTimeout, "unlimited"
	switch {
	case reason == report.SyncSuperseded:
		key, value = policy.AnnotationSupersedeAfter, "off"
	case app.Policy.Ceiling > 0:
		return fmt.Sprintf("raise %s, within the maxSyncTimeout of its rule in sync.rules (%s).", key, policy.FormatDuration(app.Policy.Ceiling))
	}
	if app.Generated { // Its owner would take the annotation off again.
		return fmt.Sprintf("add the annotation %s: %q to the template of its ApplicationSet.", key, value)
	}
	return fmt.Sprintf("kubectl annotate --overwrite -n %s application %s %s=%s", app.Namespace, app.Name, key, value)
}
