package replicas

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// maxOwnerName has room for a kind and the longest name of an object.
const maxOwnerName = 280

// Rule keeps the counts that autoscalers own.
type Rule struct {
	Autoscalers *Index
	Kinds       *Kinds
	// Current is false while Autoscalers may be out of date about a kind.
	Current       func(ScalerKind) bool
	HelmScaleHook bool

	clock clock.PassiveClock
	spins *spins
}

// NewRule returns a rule that knows of no autoscaler yet.
func NewRule(clock clock.PassiveClock) *Rule {
	return &Rule{Autoscalers: new(Index), Kinds: new(Kinds), Current: func(ScalerKind) bool { return true }, clock: clock, spins: newSpins()}
}

// Keep puts the live count back, with its owner. A count that the API server will refuse is left for it to refuse.
func (r *Rule) Keep(req *rules.Request) (result rules.Result) {
	kind, isWorkload := r.Kinds.Of(req.Resource, req.After.APIVersion)
	// Where syncgov.io/keep has put the count back already, nothing is left to hold or to owe.
	if !isWorkload || !req.IsUpdate() || slices.ContainsFunc(req.Restored.Values, kind.At.Within) {
		return result
	}
	before, after := &req.Before, &req.After
	live, wanted := kind.in(before), kind.in(after)
	write := Write{Live: countOf(live), Wanted: countOf(wanted)}
	if write.Live == write.Wanted || !Covered(before, req.Namespace) && !Managed(after) || wanted.Exists() && !isCount(wanted) {
		return result
	}
	target := Target{GroupKind: kind.Kind, Namespace: before.Namespace, Name: before.Name}
	ownership, scaledBy := kind.ReadOwnership(before, after, req.Applier()), policy.ScaledBy(after.Annotations)
	writer := ownership.writer()
	if named := slices.Contains(scaledBy, writer); named || r.isRelease(req, target, write, writer) {
		r.spareHelm(ownership, named && write.Wanted == 0, &result.Patch)
		return result
	}
	write.Owner = r.Autoscalers.holder(target, write.Live, scaledBy, ownership.owned)
	write.Removed = kind.visiblyRemoved(before, after, wanted, ownership)

	switch {
	case !write.Keep():
	case write.Owner != nil && !r.Current(write.Owner.Kind):
		result.Warnings = []string{fmt.Sprintf("%s goes from %d to %d: syncgov's watch is broken, so it cannot tell whether %s still owns it.",
			kind.Path(), write.Live, write.Wanted, write.Owner)}
	case write.Owner != nil && r.yields(req, kind.Field, write, writer):
		result.Notice = spinNotice(req, kind.Field, write, writer)
	case !hasRoom(after):
		result.Warnings = []string{fmt.Sprintf("%s goes from %d to %d: the annotations are too large for syncgov to add %s.",
			kind.Path(), write.Live, write.Wanted, policy.AnnotationDeferred)}
	default:
		r.hold(req, kind.Field, write, ownership, &result)
		switch {
		case !live.Exists():
			result.Patch.Remove(kind.At)
		case wanted.Exists():
			result.Patch.Add(kind.At, live.Raw) // Removing the field would default it to 1.
		default: // What lay above the field may have gone with it.
			result.Patch.Set(after.Document, kind.At, live.Raw)
		}
	}
	return result
}

// hold announces a kept write, restores the count's owner, and notes what the writer is owed.
func (r *Rule) hold(req *rules.Request, field Field, write Write, ownership *Ownership, result *rules.Result) {
	result.Notice = report.Notice{Reason: report.ReplicasKept, Occasion: strconv.FormatInt(write.Wanted, 10)}
	result.Notice.Message, result.Notice.AuditMessage = write.messages(field)
	result.Restored.Values = []rawjson.Pointer{field.At}
	if write.Owner != nil && !write.Removed && req.FieldManager == argocd.FieldManager {
		result.Difference = new(field.KeptDifference(&req.Before, write.Owner))
	}

	// An applier that gave the field up must not get it back, or its next apply would remove it again.
	// Helm 4 must have it, or its next apply would conflict. Not so with a scaler's 0, which is known
	// by having no owner.
	scalersZero := write.Live == 0 && write.Owner.Kind == Manager && len(ownership.owned) == 0
	if !ownership.GivenUp() && (!ownership.TakenByHelm() || !r.HelmScaleHook || scalersZero) {
		if write.Wanted == 0 { // Once it is delivered, a 0 without an owner would outlast its removal from the manifest.
			ownership.Share(&result.Patch)
		} else {
			ownership.Restore(&result.Patch)
		}
		result.Restored.Claims = []rawjson.Pointer{field.FieldAt}
	}

	// A manifest without a count asks for none, except that the workload runs.
	if write.Removed && write.Live > 0 {
		return
	}
	now, window := r.clock.Now().UTC().Truncate(time.Millisecond), deferral.Window
	if write.contested() {
		window = deferral.ContestedWindow
	}
	result.Deferred = &deferral.Record{
		Count: write.Wanted, Live: write.Live, At: now, Until: now.Add(window).Truncate(time.Second),
		Autoscaler: report.Sanitize(write.Owner.String(), maxOwnerName), ToZero: write.Owner.ToZero,
		Writer: ownership.writer(), UID: req.Before.UID, Generation: req.Before.Generation + 1,
	}
}

// isRelease says whether Argo Rollouts or Flagger is scaling a Deployment, which both do with a plain update.
func (r *Rule) isRelease(req *rules.Request, target Target, write Write, writer string) bool {
	if isDeployTool(writer) {
		return false
	}
	account, _ := req.ServiceAccount()
	return fieldmanager.Is(writer, fieldmanager.Releases) || strings.HasSuffix(account.Name, "argo-rollouts") || strings.HasSuffix(account.Name, "flagger") ||
		write.Wanted < write.Live && r.Autoscalers.find(target, Rollout) != nil
}

// spareHelm does for a scaler that writes the workload itself what AssignScale does on /scale.
func (r *Rule) spareHelm(ownership *Ownership, scalersZero bool, patch *rawjson.Patch) {
	switch {
	case !r.HelmScaleHook || object.Find(ownership.owned, HelmApplier) == nil:
	case scalersZero:
		ownership.giveTo(nil, patch)
	default:
		ownership.Restore(patch)
	}
}
