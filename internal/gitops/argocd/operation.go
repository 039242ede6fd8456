package argocd

import (
	"strconv"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Annotations with which people steer Argo CD.
const (
	skipAnnotation    = "argocd.argoproj.io/skip-reconcile"
	refreshAnnotation = "argocd.argoproj.io/refresh"
	pathsAnnotation   = "argocd.argoproj.io/manifest-generate-paths"
)

// skipped says whether Argo CD is told to leave an Application, or the cluster of a Secret, alone.
func skipped(o *object.Object) bool {
	skip, _ := strconv.ParseBool(o.Annotations.Get(skipAnnotation)) // As Argo CD, which ignores a bad value.
	return skip
}

// Refreshing is true until Argo CD has answered a request to compare an Application.
func Refreshing(app *object.Object) bool { return app.Annotations.Has(refreshAnnotation) }

// Phase is the phase of an operation.
type Phase string

// Argo CD's phases.
const (
	Running     Phase = "Running"
	Terminating Phase = "Terminating"
	Succeeded   Phase = "Succeeded"
	Failed      Phase = "Failed"
	Errored     Phase = "Error"
)

// Finished says whether Argo CD is done with the operation.
func (p Phase) Finished() bool { return p == Succeeded || p == Failed || p == Errored }

// Operation is one operation of an Application.
type Operation struct {
	Phase                 Phase
	StartedAt, FinishedAt time.Time
	Message               string
	// Requested is true while the Application has an `operation`. Argo CD ignores a sync without
	// one. Beside a finished phase, it is the next sync, still queued.
	Requested bool
	// Manual is true for a person's sync, and for our retry of one.
	Manual   bool
	Revision Revision
	// Moved is true when Argo CD's own retry has gone on to a revision other than the recorded one,
	// and Untracked while the record does not name Revision. Resolving is true until such a retry
	// has said which revision it syncs. All three need `retry.refresh`.
	Moved, Untracked, Resolving bool
	Comparison
	// Wait is who holds the sync up on purpose, and Activity what it is doing in any case. Both are
	// from the worker's last report, which a worker that hangs leaves standing.
	Wait     Wait
	Activity string
	// WaitsOn names the objects that Wait is about.
	WaitsOn string
	// Awaited are the running hooks, and the resources whose health the sync waits for.
	Awaited []Resource
	// Failing is true once a task of the present attempt has failed.
	Failing bool
	// Skipped is true while Argo CD has been told not to reconcile the Application.
	Skipped bool
	// ControllerNamespace is where the Argo CD that runs it lives, if it says.
	ControllerNamespace string

	// Record is ours for this sync. Annotated is true when it came from the annotation.
	Record    Record
	Annotated bool

	startedAtText, annotation string
	follows                   bool
	multiSource               bool
	rolling                   bool
	info                      infoSlot
}

// IsRollingSync says whether an ApplicationSet started an operation, as a step of its rollout.
func IsRollingSync(operation rawjson.Value) bool {
	return operation.Get("initiatedBy.username").Str == "applicationset-controller"
}

func decodeOperation(o *object.Object, state rawjson.Value) *Operation {
	if !state.IsObject() {
		return nil
	}
	startedAt, stored := state.Get("startedAt"), state.Get("operation")
	op := Operation{
		Phase:         Phase(rawjson.Text(state.Get("phase"))),
		StartedAt:     startedAt.Time(),
		Requested:     o.Operation.IsObject(),
		startedAtText: rawjson.Text(startedAt),
	}
	op.readRecord(o.Annotations.Get(policy.AnnotationRecord), stored)
	if op.StartedAt.IsZero() || op.Phase.Finished() && !op.Annotated && op.Record.Cause == "" {
		return nil
	}

	operation := stored
	if op.Requested && !op.Phase.Finished() {
		// Argo CD 3.2 merges a new operation into the stored one, which then shows parts of both.
		operation = o.Operation
	}
	if op.Record.StartedAt.IsZero() {
		inherited, _ := findRecord(operation)
		op.Record = Record{StartedAt: op.StartedAt, Attempt: inherited.Attempt}
	}
	op.Manual = !operation.Get("initiatedBy.automated").Bool()
	op.rolling = !op.Manual && IsRollingSync(operation)
	op.FinishedAt = state.Get("finishedAt").Time()
	op.Message = rawjson.Text(state.Get("message"))
	op.ControllerNamespace = rawjson.Text(o.Status.Get("controllerNamespace"))
	op.Skipped = skipped(o)
	op.readRevision(state, operation)
	op.readComparison(o, state)
	if !op.Phase.Finished() {
		op.readWait(o, state)
	}
	return &op
}

// readRecord takes the annotation, or else the copy in the operation's info. Each can be lost:
// an ApplicationSet drops the first, and a busy Argo CD worker overwrites the second.
func (op *Operation) readRecord(annotation string, stored rawjson.Value) {
	var inInfo Record
	inInfo, op.info = findRecord(stored)
	if record := ParseRecord(annotation); record.StartedAt.Equal(op.StartedAt) {
		op.Record, op.Annotated, op.annotation = record, true, strings.Clone(annotation)
	} else if inInfo.StartedAt.Equal(op.StartedAt) {
		op.Record = inInfo
	}
}
