package storm

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
)

const (
	// maxRetryAfter is short because client-go waits that long, ten times, unseen by its caller.
	maxRetryAfter = 5 * time.Second
	maxPathsNamed = 3
)

func (r *Rule) throttleFight(req *rules.Request, setting policy.Storms) rules.Result {
	throttles := setting == policy.StormsThrottle && mayThrottle(req)
	write := Write{Before: &req.Before, After: &req.After, Writer: writerName(req), Rival: rivalName(req), Refusable: throttles}
	fight := r.fights.Observe(write, r.clock.Now())
	if len(fight.Paths) == 0 {
		return rules.Result{}
	}

	paths := report.Sanitize(strings.Join(fight.Paths[:min(len(fight.Paths), maxPathsNamed)], ", "), maxNameBytes)
	notice := report.Notice{Reason: report.Fight, Occasion: fight.Paths[0], Message: fmt.Sprintf(
		"%s returned to an earlier value %d times in %s, written by %s. Make one of them its only writer.",
		paths, r.limits.Limit, policy.FormatDuration(r.limits.Window), strings.Join(fight.Writers, " and "))}
	if throttles {
		notice.AuditMessage = notice.Message
		notice.Message += " Until then, further returns by controllers are throttled."
	}
	if fight.Wait == 0 || !throttles {
		return rules.Result{Notice: notice}
	}
	result := rules.Deny(metav1.StatusReasonTooManyRequests, notice)
	result.Denial.Details = &metav1.StatusDetails{RetryAfterSeconds: int32(math.Ceil(min(fight.Wait, maxRetryAfter).Seconds()))}
	return result
}

// mayThrottle is false where a refusal would wedge something, or get in a person's way.
func mayThrottle(req *rules.Request) bool {
	_, byController := req.ServiceAccount()
	return byController && !req.IsApplication() && !req.Before.Deleting && !removesFinalizer(req) && !helm.Wrote(&req.After, req.FieldManager)
}

// removesFinalizer also takes a change of their order for a removal, which only lets a write pass.
func removesFinalizer(req *rules.Request) bool {
	return !strings.HasPrefix(req.After.Finalizers.Raw, strings.TrimSuffix(req.Before.Finalizers.Raw, "]"))
}

// deployer names the Application, Kustomization or release that an object belongs to, if the given
// field manager is its tool's. Many of those write under one account.
func deployer(o *object.Object, manager string) string {
	if app, tracked := argocd.Tracker(o); tracked && manager == argocd.FieldManager {
		return "Application/" + app.Name
	}
	if name := o.Labels.Get("kustomize.toolkit.fluxcd.io/name"); name != "" && manager == fieldmanager.Kustomize {
		return "Kustomization/" + name
	}
	if helm.Wrote(o, manager) {
		return "Helm release " + o.Annotations.Get(helm.ReleaseAnnotation)
	}
	return ""
}

func writerName(req *rules.Request) string {
	name := req.User
	if req.FieldManager != "" {
		name += " (" + req.FieldManager + ")"
	}
	return report.Sanitize(cmp.Or(deployer(&req.After, req.FieldManager), name), maxNameBytes)
}

// rivalName names whom the write takes the object or one of its fields from, or is "".
func rivalName(req *rules.Request) string {
	if was := deployer(&req.Before, req.FieldManager); was != "" && was != deployer(&req.After, req.FieldManager) {
		return report.Sanitize(was, maxNameBytes)
	}
	manager := req.WriterManager()
	for _, entry := range req.Before.Entries {
		now := object.Find(req.After.Entries, entry.Manager)
		if entry.Name != manager && (now == nil || len(now.Fields) < len(entry.Fields)) {
			return report.Sanitize(entry.Name, maxNameBytes)
		}
	}
	return ""
}
