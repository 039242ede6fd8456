package argocd

import (
	"strconv"
	"strings"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

var (
	operationAt = rawjson.Pointer{"operation"}
	stateAt     = rawjson.Pointer{"status", "operationState"}
	storedAt    = stateAt.Child("operation")
	recordAt    = object.AnnotationsAt.Child(policy.AnnotationRecord)
	refreshAt   = object.AnnotationsAt.Child(refreshAnnotation)
)

const normalRefresh = `"normal"`

// Terminate does what Argo CD's Terminate button does, and records why in the same write.
//
// A busy Application changes faster than we could catch its resourceVersion, so this one patch rests
// on the sync's start, phase and record alone, unless exact says that more of it was decisive.
func (a *App) Terminate(record Record, message string, exact bool) *rawjson.Patch {
	patch := a.unchanged()
	if op := a.Operation; a.hasAnnotations && op.Requested && !op.follows && !exact {
		expected := "null" // Which an absent member equals.
		if op.Annotated {
			expected = rawjson.Quote(op.annotation)
		}
		patch = new(rawjson.Patch)
		patch.Test(rawjson.Pointer{"metadata", "uid"}, rawjson.Quote(string(a.UID)))
		patch.Test(recordAt, expected)
	}
	patch.Test(stateAt.Child("startedAt"), rawjson.Quote(a.Operation.startedAtText))
	patch.Test(stateAt.Child("phase"), rawjson.Quote(string(a.Operation.Phase)))

	patch.Replace(stateAt.Child("phase"), rawjson.Quote(string(Terminating)))
	if !a.Operation.Requested {
		patch.Copy(storedAt, operationAt) // Without it, Argo CD would never answer.
	}
	a.write(patch, record, message)
	return patch
}

// Remember stores a record on a sync in flight, and a message unless that is empty.
func (a *App) Remember(record Record, message string) *rawjson.Patch {
	patch := a.unchanged()
	a.write(patch, record, message)
	return patch
}

// Close puts our message on a finished sync, and leaves the record in the operation alone.
func (a *App) Close(record Record, message string) *rawjson.Patch {
	patch := a.unchanged()
	patch.Add(stateAt.Child("message"), rawjson.Quote(message))
	a.Operation.info.write(patch, storedAt, record)
	if a.Operation.Annotated {
		patch.Remove(recordAt)
	}
	return patch
}

// Forget removes the record annotation.
func (a *App) Forget() *rawjson.Patch {
	patch := a.unchanged()
	patch.Remove(recordAt)
	return patch
}

// Amend is Remember, and asks Argo CD for a refresh. On a finished sync it leaves an annotation for
// the governor to remove, since the webhook would undo anyone else's removal.
func (a *App) Amend(record Record, message string) *rawjson.Patch {
	patch := a.Remember(record, message)
	if !a.Operation.Refreshing { // That may be a person's hard refresh.
		patch.Add(refreshAt, normalRefresh)
	}
	return patch
}

// Offer has Argo CD decide again whether the newest commit needs a sync. Under
// `manifest-generate-paths` it looks only at what changed since `status.sync.revision`, which went on
// advancing while auto-sync had to wait. So that goes back to the revision of the ended sync.
func (a *App) Offer(record Record) *rawjson.Patch {
	patch := a.unchanged()
	a.Operation.setRevision(patch, rawjson.Pointer{"status", "sync"}, a.Operation.Revision)
	a.Operation.info.write(patch, storedAt, record)
	patch.Add(refreshAt, normalRefresh)
	return patch
}

// Retry queues the finished sync again, with the same options and initiator.
func (a *App) Retry(attempt int, revision Revision) *rawjson.Patch {
	patch := a.unchanged()
	patch.Copy(storedAt, operationAt)
	a.Operation.info.write(patch, operationAt, Record{Attempt: attempt})
	a.Operation.setRevision(patch, operationAt.Child("sync"), revision)
	patch.Remove(stateAt) // As Argo CD does, so that nothing of the old state is merged into the new.
	return patch
}

// Uninject removes the injected annotations, which the webhook then writes afresh. Writing them
// here would make syncgov their field manager, and a user's server-side apply would conflict.
func (a *App) Uninject() *rawjson.Patch {
	patch := a.unchanged()
	for _, setting := range policy.AllSettings {
		if a.Subject.Injected.Has(setting) {
			patch.Remove(object.AnnotationsAt.Child(setting.Key()))
		}
	}
	patch.Remove(object.AnnotationsAt.Child(policy.AnnotationInjected))
	return patch
}

// Refresh asks Argo CD to compare an Application again.
func Refresh(app *object.Object) *rawjson.Patch {
	patch := new(rawjson.Patch)
	if app.Annotations == nil { // Adding the map must not replace one that has come since.
		patch.Test(object.AnnotationsAt, "null")
	}
	patch.Set(app.Document, refreshAt, normalRefresh)
	return patch
}

// Annotate is the webhook's patch: it writes annotations, and removes those with an empty value.
func Annotate(patch *rawjson.Patch, app *object.Object, annotations object.StringMap) {
	if len(annotations) > 0 && len(app.Annotations) == 0 {
		patch.Add(object.AnnotationsAt, "{}")
	}
	for _, pair := range annotations {
		if at := object.AnnotationsAt.Child(pair.Key); pair.Value == "" {
			patch.Remove(at)
		} else {
			patch.Add(at, rawjson.Quote(pair.Value))
		}
	}
}

// Unqueue is the webhook's patch that takes a new operation out of a write.
func Unqueue(patch *rawjson.Patch) { patch.Remove(operationAt) }

// KeepOperation is the webhook's patch that puts back the operation that a write replaces.
func KeepOperation(patch *rawjson.Patch, before *object.Object) {
	patch.Replace(operationAt, before.Operation.Raw)
}

// unchanged starts a patch that applies only to the very version that was read.
func (a *App) unchanged() *rawjson.Patch {
	patch := new(rawjson.Patch)
	patch.Test(object.ResourceVersionAt, rawjson.Quote(a.ResourceVersion))
	return patch
}

func (a *App) write(patch *rawjson.Patch, record Record, message string) {
	if !a.hasAnnotations {
		patch.Add(object.AnnotationsAt, "{}")
	}
	patch.Add(recordAt, rawjson.Quote(record.String()))
	a.Operation.info.write(patch, storedAt, record)
	if message != "" {
		patch.Add(stateAt.Child("message"), rawjson.Quote(message))
	}
}

func (op *Operation) setRevision(patch *rawjson.Patch, holder rawjson.Pointer, revision Revision) {
	if op.multiSource {
		patch.Add(holder.Child("revisions"), quoteList(revision))
	} else if revision != nil {
		patch.Add(holder.Child("revision"), rawjson.Quote(revision[0]))
	}
}

func (s infoSlot) write(patch *rawjson.Patch, operation rawjson.Pointer, record Record) {
	entry := `{"name":` + rawjson.Quote(policy.AnnotationRecord) + `,"value":` + rawjson.Quote(record.String()) + `}`
	switch at := operation.Child("info", strconv.Itoa(s.index)); {
	case s.hasRecord:
		patch.Replace(at, entry)
	case s.hasList:
		patch.Add(at, entry)
	default:
		patch.Add(operation.Child("info"), "["+entry+"]")
	}
}

func quoteList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = rawjson.Quote(text)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}
