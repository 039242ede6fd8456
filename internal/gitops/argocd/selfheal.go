package argocd

import (
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// SelfHeal is an Application's latest operation, when that is a self-heal that has not failed.
type SelfHeal struct {
	// Count is Argo CD's autoHealAttemptsCount. A new revision or a person's sync resets it. Time in
	// sync does so too in 3.2, but not in 3.6, where it may have grown over months.
	Count int
	// StartedAt is zero while it is queued, and FinishedAt until it has succeeded.
	StartedAt, FinishedAt time.Time
	// DeployedAt ends the last full sync. A self-heal is a partial one, which the history leaves out.
	// Where no history is kept, it is the Application's creation.
	DeployedAt time.Time
	// Drifted is true when a comparison after its end found something to heal again.
	Drifted bool
	// Revision and Resources say what it applied, as text.
	Revision, Resources string
	// Recreated names those of Resources that were gone, and Job is true when one of them is a Job.
	Recreated string
	Job       bool
}

func decodeSelfHeal(o *object.Object, state rawjson.Value) *SelfHeal {
	operation := o.Operation
	if !operation.IsObject() {
		operation = state.Get("operation")
	}
	if !strings.Contains(operation.Raw, `"autoHealAttemptsCount"`) { // Far cheaper than a path.
		return nil
	}
	sync, automated := operation.Get("sync"), o.Spec.Get("syncPolicy.automated")
	heal := &SelfHeal{Count: int(sync.Get("autoHealAttemptsCount").Int())}
	if heal.Count < 1 || !autoSync(automated) || !automated.Get("selfHeal").Bool() {
		return nil
	}
	var result rawjson.Value
	switch phase := Phase(state.Get("phase").Str); {
	case phase == Running:
		heal.StartedAt = state.Get("startedAt").Time()
	case o.Operation.IsObject() && phase != Terminating: // Queued, beside the state of the one before.
	case phase == Succeeded:
		heal.StartedAt, heal.FinishedAt = state.Get("startedAt").Time(), state.Get("finishedAt").Time()
		heal.Drifted = drifted(o.Status, heal.FinishedAt, automated.Get("prune").Bool())
		result = state.Get("syncResult")
	default:
		return nil
	}
	for _, entry := range o.Status.Get("history").All() {
		heal.DeployedAt = entry.Get("deployedAt").Time()
	}
	if heal.DeployedAt.IsZero() {
		heal.DeployedAt = o.Metadata.Get("creationTimestamp").Time()
	}
	revision, _ := readRevision(sync)
	heal.Revision = object.Intern(revision.String())
	heal.readApplied(sync, result)
	return heal
}

func drifted(status rawjson.Value, since time.Time, prunes bool) bool {
	if status.Get("sync.status").Str != "OutOfSync" {
		return false
	}
	if comparedAt := status.Get("reconciledAt"); comparedAt.Exists() && comparedAt.Time().Before(since) {
		return false
	}
	// Leftovers that Argo CD may not prune keep an Application OutOfSync, and start no self-heal.
	leftovers := false
	for _, resource := range status.Get(`resources.#(status=="OutOfSync")#`).All() {
		if leftovers = !prunes && resource.Get("requiresPruning").Bool(); !leftovers {
			break
		}
	}
	return !leftovers
}

// readApplied prefers the result, since the request also lists hooks and what may not be pruned.
func (h *SelfHeal) readApplied(sync, result rawjson.Value) {
	resources := result.Get("resources")
	if !resources.Exists() {
		resources = sync.Get("resources")
	}
	var applied, recreated nameList
	for _, resource := range resources.Array() {
		if resource.Get("hookType").Exists() || resource.Get("status").Str == "PruneSkipped" {
			continue
		}
		applied.addResource(resource)
		// Only a client-side apply says which it did. Nearly all of a Job is immutable, so it was gone.
		message, job := resource.Get("message").Str, resource.Get("kind").Str == "Job"
		if strings.HasSuffix(message, " created") || job && !strings.HasSuffix(message, " configured") && !strings.HasSuffix(message, " unchanged") {
			recreated.addResource(resource)
			h.Job = h.Job || job
		}
	}
	h.Resources, h.Recreated = applied.String(), recreated.String()
}
