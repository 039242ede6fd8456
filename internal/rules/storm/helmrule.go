package storm

import (
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
)

// unpacking lets one release be unpacked at a time, which bounds the memory for it.
var unpacking sync.Mutex

// cutHelmLoop refuses the revision itself. Helm has changed no object of the chart at that point, so
// the release stays deployed.
func (r *Rule) cutHelmLoop(req *rules.Request, labels helm.Revision, setting policy.Storms) rules.Result {
	was, _ := helm.RevisionOf(&req.Before)
	ends := was.IsPending() && !was.IsRollback() && (labels.IsDeployed() || labels.IsFailed())
	if req.Before.Exists() && !ends {
		return rules.Result{}
	}
	revision, followed := readRevision(req, labels)
	if !followed {
		return rules.Result{}
	}
	if ends {
		r.helmLoops.End(&revision)
		return rules.Result{}
	}
	loop := r.helmLoops.Begin(&revision, r.clock.Now())
	if loop == NoLoop {
		return rules.Result{}
	}

	notice := r.loopNotice(labels.Release, loop, setting)
	notice.Object = req.Subject()
	notice.Object.Name = labels.StorageName()
	if setting == policy.StormsReport || loop == DriftLoop { // A rollback may be what ends an outage.
		return rules.Result{Notice: notice}
	}
	// With retryAfterSeconds, the client would try ten times more before its own backoff began.
	return rules.Deny(metav1.StatusReasonTooManyRequests, notice)
}

// readRevision is false for Flux's releases. Flux upgrades only when a digest changed or someone
// asked, backs off by itself, and does not repeat a forced upgrade that was refused.
func readRevision(req *rules.Request, labels helm.Revision) (revision Revision, followed bool) {
	unpacking.Lock()
	defer unpacking.Unlock()
	release, err := helm.Unpack(&req.After)
	if err != nil || release.ByFlux() {
		return Revision{}, false
	}
	_, byController := req.ServiceAccount()
	revision = ReadRevision(req.After.Namespace, labels, release)
	revision.ByPerson = !byController
	return revision, true
}

// loopNotice has a constant message: an operator copies it into its status, and a new one would wake it.
func (r *Rule) loopNotice(release string, loop Loop, setting policy.Storms) report.Notice {
	if loop == DriftLoop {
		return report.Notice{Reason: report.HelmLoop, Occasion: "drift", Message: fmt.Sprintf(
			"Helm release %s was rolled back more than %d times in quick succession, most likely over a difference that a rollback "+
				"cannot undo. Rollbacks are never refused; syncgov doctor names the fields.", report.Sanitize(release, maxNameBytes), r.limits.HelmRepeats)}
	}
	what, why, interval := "upgraded", ", most likely over a random value", RepairInterval
	notice := report.Notice{Reason: report.HelmLoop}
	if loop == IdenticalLoop {
		why = ", with the same result"
	}
	if loop == RollbackLoop {
		what, why, interval = "upgraded and rolled back", "; the controller's log says why the upgrade fails", RetryInterval
		notice.Occasion = "rollback"
	}
	notice.Message = fmt.Sprintf("Helm release %s was %s %d times in quick succession from the same chart and values%s.",
		report.Sanitize(release, maxNameBytes), what, r.limits.HelmRepeats, why)
	if setting == policy.StormsThrottle {
		notice.Message += fmt.Sprintf(" It may repeat once in %s; a real change passes at once.", policy.FormatDuration(interval))
	}
	return notice
}
