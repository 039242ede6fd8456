package doctor

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/sidecar"
)

const defaultRelist = 10 * time.Minute

var syncTimeoutOption = option{"--sync-timeout", "ARGOCD_APPLICATION_CONTROLLER_SYNC_TIMEOUT", "controller.sync.timeout.seconds"}

// shortSyncTimeout finds a limit of Argo CD's own that ends syncs before syncgov would.
func (e *examination) shortSyncTimeout(argo *argoCD) []Finding {
	seconds, _ := strconv.ParseInt(argo.value(syncTimeoutOption), 10, 32) // Argo CD takes anything else as no timeout.
	theirs, ours := time.Duration(seconds)*time.Second, e.Config.Sync.Rules.Defaults.Timeout
	for i := range e.apps {
		if p := &e.apps[i].Policy; ours != 0 && !e.apps[i].foreign && p.Mode != policy.Off && (p.Timeout == 0 || p.Timeout > ours) {
			ours = p.Timeout
		}
	}
	if theirs <= 0 || ours != 0 && theirs > ours || !e.Config.Sync.Enabled || e.Config.Mode == policy.Off {
		return nil
	}
	finding := Finding{
		Level: Warning, Object: named(argo.controller.Ref),
		Message: fmt.Sprintf("Argo CD ends every sync after %s, and syncgov's longest limit is %s. Argo CD comes first, so no retry or hold follows.",
			policy.FormatDuration(theirs), policy.FormatLimit(ours)),
		Fix: fmt.Sprintf(`Set %s to "0" in %s, drop any %s flag, and restart the controller.`, syncTimeoutOption.parameter, argocd.ParametersName, syncTimeoutOption.flag),
	}
	if argo.operator != "" {
		finding.Fix = fmt.Sprintf("Remove %s and %s from %s.", syncTimeoutOption.variable, syncTimeoutOption.flag,
			argo.inOperator("spec.controller.env and spec.controller.extraCommandArgs"))
	}
	if !e.enforcesDeadlines() {
		finding.Fix = "Keep it until syncgov enforces. " + finding.Fix // Or some syncs would have no limit at all.
	}
	return []Finding{finding}
}

// enforcesDeadlines goes by what runs, not by planned values.
func (e *examination) enforcesDeadlines() bool {
	running := e.Running()
	if running == nil || !running.Config.Sync.Enabled {
		return false
	}
	return running.Scope("").Mode(policy.Feature{Default: running.Config.Sync.Rules.DefaultMode}, nil) == policy.Enforce
}

// relists advises on the period in which Argo CD lists everything again.
func (e *examination) relists(argo *argoCD) []Finding {
	period, err := time.ParseDuration(argo.variable(sidecar.RelistVariable))
	ownsPeriod := err == nil
	switch {
	case ownsPeriod && period == 0, !ownsPeriod && e.Config.Proxy.ArgoCD.RelistInterval != nil:
		return nil
	case !ownsPeriod:
		period = defaultRelist
	}
	direct := fmt.Sprintf("kubectl set env -n %s %s %s=0", argo.controller.Namespace, strings.ToLower(argo.controller.String()), sidecar.RelistVariable)
	if argo.operator != "" {
		direct = fmt.Sprintf("set %s=0 in %s.", sidecar.RelistVariable, argo.inOperator("spec.controller.env"))
	}
	fix := "Set the chart value argocd.relistInterval to off, and restart the controller. Without syncgov: " + direct
	if ownsPeriod {
		fix = "The controller's own setting wins over the chart value argocd.relistInterval, so " + direct
	}
	return []Finding{{
		Level: Info, Object: named(argo.controller.Ref), Fix: fix,
		Message: fmt.Sprintf("Argo CD lists every kind again each %s, which loads the API server. "+
			"If you turn that off, a missed event is repaired only at the full resync, every 12 hours.", policy.FormatDuration(period)),
	}}
}

// fullSharedMemory names the controller, since the message does not and people enlarge the wrong pod's.
func (e *examination) fullSharedMemory(ctx context.Context) []Finding {
	var failed []string
	for i := range e.apps {
		if e.apps[i].outOfSharedMemory && !e.apps[i].foreign {
			failed = append(failed, named(e.apps[i].Ref))
		}
	}
	if len(failed) == 0 {
		return nil
	}
	argo := e.findArgoCD(ctx) // Where it cannot be read, the usual names serve.
	restart := fmt.Sprintf("kubectl rollout restart -n %s %s", argo.controller.Namespace, strings.ToLower(argo.controller.String()))
	where := "that pod's spec"
	if argo.operator != "" {
		restart = fmt.Sprintf("kubectl delete pod -n %s -l app.kubernetes.io/name=%s", argo.controller.Namespace, argo.controller.Name)
		where = argo.inOperator("spec.controller.volumes and spec.controller.volumeMounts")
	}
	return []Finding{{
		Level: Warning, Object: named(argo.controller.Ref),
		Message: fmt.Sprintf("The application controller's /dev/shm, not the repo server's, was full: the last sync of %s failed with \"no space left on device\". "+
			"Each apply keeps its manifest there, so large syncs fill it, and so do applies that hang.", enumerate(failed)),
		Fix: fmt.Sprintf("To make room, mount a larger emptyDir with medium: Memory at /dev/shm, in %s. To end applies that hang, set the chart value argocd.boundCalls to true. "+
			"To empty it now: %s", where, restart),
	}}
}
