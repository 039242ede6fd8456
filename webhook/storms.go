package webhook

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/helm"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/storm"
)

const (
	// maxRetryAfter is short because client-go waits that long, ten times, unseen by its caller.
	maxRetryAfter = 5 * time.Second
	maxPathsNamed = 3
	maxNameBytes  = 200
)

// unpacking lets one release be unpacked at a time, which bounds the memory for it.
var unpacking sync.Mutex

// calmStorms runs after every mutation, so that a kept value does not count as a change.
func (h *hooks) calmStorms(req *request, v *verdict) {
	mode := h.mode(req)
	setting := policy.ResolveStorms(req.after.Labels, req.before.Labels, h.stormLabels.Labels(req.subject().Namespace))
	if mode == policy.Off || setting == policy.StormsOff || req.dryRun || req.subresource != "" {
		return
	}
	switch revision, isRelease := helm.RevisionOf(&req.after); {
	case isRelease && req.operation == admissionv1.Create:
		h.cutHelmLoop(req, v, revision, mode, setting)
	case !isRelease && req.isUpdate():
		h.breakUpFight(req, v, mode, setting)
	}
}

// cutHelmLoop refuses the revision itself. Helm has changed nothing at that point, so the release
// stays deployed.
func (h *hooks) cutHelmLoop(req *request, v *verdict, revision helm.Revision, mode policy.Mode, setting policy.Storms) {
	inputs, err := releaseInputs(&req.after)
	if err != nil {
		return
	}
	_, byController := req.serviceAccount()
	attempt := storm.Revision{
		Release:    types.NamespacedName{Namespace: req.after.Namespace, Name: revision.Release},
		Inputs:     inputs,
		Deliberate: !byController || !revision.IsUpgrade(),
	}
	if !h.helmLoops.Observe(attempt, h.clock.Now()) {
		return
	}

	// The message is constant: an operator copies it into its status, and a new one would wake it.
	notice := report.Notice{Reason: report.HelmLoop, Mode: mode, Object: req.subject(), Message: fmt.Sprintf(
		"Helm release %s was upgraded %d times in quick succession from the same chart and values, most likely over a random value.",
		report.Plain(revision.Release, maxNameBytes), h.config.Storms.HelmRepeats)}
	notice.Object.Name = revision.StorageName()
	if setting == policy.StormsReport {
		h.warn(req, v, notice)
		return
	}
	notice.Message += fmt.Sprintf(" It may repeat once in %s; a real change passes at once.", policy.FormatDuration(storm.RepairInterval))
	// With retryAfterSeconds, the client would try ten times more before its own backoff began.
	h.refuse(req, v, notice, metav1.Status{Code: http.StatusTooManyRequests, Reason: metav1.StatusReasonTooManyRequests})
}

func releaseInputs(storage *object.Object) (helm.Inputs, error) {
	unpacking.Lock()
	defer unpacking.Unlock()
	release, err := helm.Unpack(storage)
	if err != nil {
		return helm.Inputs{}, err
	}
	return release.Inputs(), nil
}

func (h *hooks) breakUpFight(req *request, v *verdict, mode policy.Mode, setting policy.Storms) {
	throttles := setting == policy.StormsThrottle && mayThrottle(req)
	write := storm.Write{Before: &req.before, After: &req.after, Writer: writerName(req), Refusable: throttles && mode == policy.Enforce}
	fight := h.fights.Observe(write, h.clock.Now())
	if len(fight.Paths) == 0 {
		return
	}

	limits := h.config.Storms
	paths := report.Plain(strings.Join(fight.Paths[:min(len(fight.Paths), maxPathsNamed)], ", "), maxNameBytes)
	notice := report.Notice{Reason: report.Fight, Mode: mode, Occasion: fight.Paths[0], Message: fmt.Sprintf(
		"%s returned to an earlier value %d times in %s, written by %s. Make one of them its only writer.",
		paths, limits.Limit, policy.FormatDuration(limits.Window), strings.Join(withRival(fight.Writers, req), " and "))}
	if setting == policy.StormsThrottle && mode == policy.Enforce {
		notice.Message += " Until then, further returns by controllers are throttled."
	}
	if fight.Wait == 0 || !throttles {
		h.warn(req, v, notice)
		return
	}
	h.refuse(req, v, notice, metav1.Status{
		Code:    http.StatusTooManyRequests,
		Reason:  metav1.StatusReasonTooManyRequests,
		Details: &metav1.StatusDetails{RetryAfterSeconds: int32(math.Ceil(min(fight.Wait, maxRetryAfter).Seconds()))},
	})
}

// mayThrottle is false where a refusal would wedge something, or get in a person's way.
func mayThrottle(req *request) bool {
	_, byController := req.serviceAccount()
	removesFinalizer := slices.ContainsFunc(req.before.Finalizers.Array(), func(was rawjson.Value) bool {
		return !slices.ContainsFunc(req.after.Finalizers.Array(), func(is rawjson.Value) bool { return is.Str == was.Str })
	})
	return byController && !req.isAboutApplication() && !req.before.Deleting && !removesFinalizer && !helm.Wrote(&req.after, req.fieldManager)
}

// writerName tells Applications apart, which all write under Argo CD's one account.
func writerName(req *request) string {
	name := req.user
	if app, tracked := argocd.Tracker(&req.after); tracked && req.fieldManager == argocd.FieldManager {
		name = "Application/" + app.Name
	} else if req.fieldManager != "" {
		name += " (" + req.fieldManager + ")"
	}
	return report.Plain(name, maxNameBytes)
}

// withRival names the other side from the object, when its writes went to another replica.
func withRival(writers []string, req *request) []string {
	if len(writers) > 1 {
		return writers
	}
	app, _ := argocd.Tracker(&req.after)
	if rival, tracked := argocd.Tracker(&req.before); tracked && rival != app {
		return append(writers, "Application/"+report.Plain(rival.Name, maxNameBytes))
	}
	after := req.after.Entries
	for _, entry := range req.before.Entries {
		if now := object.Find(after, entry.Manager); now == nil || len(now.Fields) < len(entry.Fields) { // It lost a field.
			return append(writers, report.Plain(entry.Name, maxNameBytes))
		}
	}
	return writers
}
