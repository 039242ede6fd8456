package argocd

import (
	"cmp"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// StallCause is why an Application that runs no sync does not come to match Git.
type StallCause int

// The causes, in the order in which they are looked for.
const (
	NoStall StallCause = iota
	// Skipped is the annotation skip-reconcile.
	Skipped
	// NotStarted is a sync that is queued.
	NotStarted
	// CannotCompare is a chart that does not render, a repository or cluster out of reach, or an invalid spec.
	CannotCompare
	LastSyncFailed
	// Declined is any other error of auto-sync, such as a commit that would prune everything.
	Declined
	NeverCompared
	// Unpruned and Drifted are differences that the sync policy does not let Argo CD undo.
	Unpruned
	Drifted
	// Unexplained is OutOfSync with no sign of why no sync has started.
	Unexplained
)

// Stall is what an Application says of why it stands still. Only the CLI reads it.
type Stall struct {
	Cause StallCause
	// Error is Argo CD's own text, if it has one.
	Error string
	// Resources names those that differ from Git.
	Resources string
	// Since is the end of the last sync, or else the Application's creation. For a queued sync it is the last write.
	Since time.Time
}

// ReadStall finds no Cause for an Application that is in sync, is syncing, or is being deleted.
func ReadStall(o *object.Object) Stall {
	sync, state := o.Status.Get("sync"), o.Status.Get("operationState")
	status := sync.Get("status").Str
	switch queued := o.Operation.IsObject(); {
	case queued && Phase(state.Get("phase").Str) == Running && state.Get("finishedAt").Str != "": // Between Argo CD's own retries.
		return Stall{Error: failure(state)}
	case o.Deleting, queued && state.IsObject() && !Phase(state.Get("phase").Str).Finished():
		return Stall{}
	case !queued && status == "Synced" && !failed(o, state):
		return Stall{}
	}
	var differing nameList
	for _, resource := range o.Status.Get(`resources.#(status=="OutOfSync")#`).Array() {
		differing.addResource(resource)
	}
	finishedAt := state.Get("finishedAt").Time()
	stall := Stall{Resources: differing.String(), Since: cmp.Or(finishedAt, o.Metadata.Get("creationTimestamp").Time())}

	condition := func(kind string) string {
		return rawjson.Text(o.Status.Get(`conditions.#(type=="` + kind + `").message`))
	}
	unreadable := cmp.Or(condition("InvalidSpecError"), condition("ComparisonError"), condition("UnknownError"))
	switch {
	case skipped(o):
		stall.Cause = Skipped
	case o.Operation.IsObject():
		stall.Cause, stall.Since = NotStarted, lastWrite(o)
	case unreadable != "" || status == "Unknown":
		stall.Cause, stall.Error = CannotCompare, unreadable
	case failed(o, state):
		stall.Cause, stall.Error = LastSyncFailed, failure(state)
	case condition("SyncError") != "":
		stall.Cause, stall.Error = Declined, condition("SyncError")
	case status == "":
		stall.Cause = NeverCompared
	case o.Status.Get("reconciledAt").Time().Before(finishedAt): // The verdict is from before that sync.
		stall.Cause = Unexplained
	case onlyUnpruned(o):
		stall.Cause = Unpruned
	case !o.Spec.Get("syncPolicy.automated.selfHeal").Bool() && syncedLatest(sync, state):
		stall.Cause = Drifted
	default:
		stall.Cause = Unexplained
	}
	return stall
}

func lastWrite(o *object.Object) (last time.Time) {
	for _, entry := range o.Entries {
		if at, _ := time.Parse(time.RFC3339, entry.Time); at.After(last) { // An entry may have no time.
			last = at
		}
	}
	return last
}

// failure leaves out an error about a Secret, since that can quote its values.
func failure(state rawjson.Value) string {
	for _, task := range state.Get(`syncResult.resources.#(kind=="Secret")#`).Array() {
		if task.Get("status").Str == "SyncFailed" {
			return "Secret/" + task.Get("name").Str + " could not be applied. The error can quote its values, so read it with argocd app get"
		}
	}
	return strings.Clone(state.Get("message").Str)
}

// syncedLatest is true where auto-sync counts the newest commit as done. Under manifest-generate-paths
// it may do so for others too, which then stay Unexplained.
func syncedLatest(sync, state rawjson.Value) bool {
	latest, _ := readRevision(sync)
	synced, _ := readRevision(state.Get("syncResult"))
	return latest != nil && latest.key() == synced.key()
}

// Unfinished lists all that the running sync waits for, where its message names one and counts the rest.
func (op *Operation) Unfinished(o *object.Object) (all []Resource) {
	for _, task := range o.Status.Get(`operationState.syncResult.resources.#(hookPhase=="Running")#`).Array() {
		all = append(all, readResource(task, task.Get("hookType").Str != ""))
	}
	if op.Wait == ForPruneAnswer {
		for _, resource := range o.Status.Get(`resources.#(requiresPruning==true)#`).Array() {
			if resource.Get("requiresDeletionConfirmation").Bool() {
				all = including(all, readResource(resource, false))
			}
		}
	}
	for _, named := range op.Awaited {
		all = including(all, named)
	}
	return all
}
