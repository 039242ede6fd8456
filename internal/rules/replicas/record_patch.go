package replicas

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

var (
	recordAt     = object.AnnotationsAt.Child(policy.AnnotationDeferred)
	markAt       = object.LabelsAt.Child(policy.LabelDeferred)
	generationAt = rawjson.Pointer{"metadata", "generation"}
)

// answered goes into the generation of a write, which the API server sets anew after admission. It
// calls us again if a later webhook changes the write, and a kept count would then pass for the writer's own.
const answered = -1

func (w *recordedWrite) secondCall() bool { return w.After.Generation == answered }

// patch gives the workload a record and its label, or takes them off if next is nil.
func (w *recordedWrite) patch(next *deferral.Record, result *rules.Result) {
	sent, hasText := w.After.Annotations.Lookup(policy.AnnotationDeferred)
	marked := w.After.Labels.Has(policy.LabelDeferred)
	if next == nil || !hasRoom(&w.After) {
		// Without the label it may be a copy, as on a ReplicaSet, which its controller would only make again.
		if hasText && (marked || deferral.In(w.After.Annotations, w.Before.UID) != nil) {
			result.Patch.Remove(recordAt)
		}
		if marked {
			result.Patch.Remove(markAt)
		}
		return
	}

	text := w.Before.Annotations.Get(policy.AnnotationDeferred)
	if next != w.stored {
		text, result.Restored.Adds = next.Encode(), true
	}
	if text != sent {
		result.Patch.Set(w.After.Document, recordAt, rawjson.Quote(text))
	}
	if !marked {
		result.Patch.Set(w.After.Document, markAt, `"true"`)
	}
	if w.Deferred != nil || !result.Patch.Empty() {
		result.Patch.Add(generationAt, strconv.Itoa(answered))
		result.Restored.Values, result.Restored.All = []rawjson.Pointer{recordAt, markAt}, w.idle
	}
}

func hasRecord(workload *object.Object) bool {
	return workload.Labels.Has(policy.LabelDeferred) || workload.Annotations.Has(policy.AnnotationDeferred)
}

// hasRoom is false where a record could take the annotations past the API server's limit.
func hasRoom(workload *object.Object) bool {
	size := len(policy.AnnotationDeferred) + deferral.MaxBytes
	for _, pair := range workload.Annotations {
		if pair.Key != policy.AnnotationDeferred {
			size += len(pair.Key) + len(pair.Value)
		}
	}
	return size <= validation.TotalAnnotationSizeLimitB
}
