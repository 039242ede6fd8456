package doctor

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// driftLoop names what a tool that corrects drift by rollback keeps finding.
func (e *examination) driftLoop(ctx context.Context, r *release, evidence string) Finding {
	const ignoreIt = "tell the tool that rolls back to ignore the field (in Fleet, diff.comparePatches)."
	finding := Finding{Level: Warning, Message: evidence, Fix: "Put the live value into the chart and upgrade, or change the live object to match, or " + ignoreIt}
	fields, kept, err := e.drift(ctx, r)
	switch {
	case err != nil:
		finding.Message += fmt.Sprintf(" A live object may differ from the manifest in a way that a rollback cannot undo. Comparing them failed: %v.", err)
	case len(fields) > 0:
		finding.Message += " Rollbacks do not undo the difference from the manifest in " + enumerate(fields) + "."
		if kept {
			finding.Fix += " Where " + policy.AnnotationKeep + " holds the value, only the last will do."
		}
	case r.hasRested(e.now, e.Config.Storms.Window):
		return Finding{}
	default:
		finding.Message += " No live object differs from the manifest just now. If it goes on, the log of the tool that rolls back says why: a failing upgrade, or a field that another writer sets again."
		finding.Fix = ""
	}
	return finding
}

// hasRested is true once a rollback is long overdue.
func (r *release) hasRested(now time.Time, window time.Duration) bool {
	first, last := r.recent[0], r.recent[len(r.recent)-1]
	pace := last.Began.Sub(r.firstDeployed).Seconds() / float64(last.Number)
	if len(r.recent) > 1 {
		pace = last.Began.Sub(first.Began).Seconds() / float64(len(r.recent)-1)
	}
	return now.Sub(last.Began).Seconds() > max(3*pace, window.Seconds())
}

// drift lists the fields in which live objects differ from the last revision, and says whether keep names one.
func (e *examination) drift(ctx context.Context, r *release) (fields []string, kept bool, err error) {
	storage, err := e.Client.Get(ctx, r.storedIn.Named(r.Namespace, r.storage.Name))
	if err != nil {
		return nil, false, err
	}
	unpacked, unpackErr := helm.Unpack(&storage)
	kinds, kindsErr := e.Kinds()
	if err := cmp.Or(unpackErr, kindsErr); err != nil {
		return nil, false, err
	}
	for rendered := range unpacked.Objects() {
		kind, served := kinds.Of(rendered.GroupKind())
		if !served {
			continue
		}
		target := kind.Resource.Named("", rendered.Name)
		if target.Resource.Version = path.Base(rendered.APIVersion); kind.Namespaced {
			target.Namespace = cmp.Or(rendered.Namespace, r.Namespace)
		}
		live, err := e.Lookup(ctx, target)
		if err != nil {
			return nil, false, err
		} else if !live.Exists() {
			fields = append(fields, rendered.String()+", which is missing")
			continue
		}
		listed := policy.Kept(live.Annotations)
		for _, at := range driftOf(&rendered, &live) {
			fields, kept = append(fields, at.String()+" of "+rendered.String()), kept || slices.ContainsFunc(listed, at.Within)
		}
	}
	return fields, kept, nil
}

func driftOf(rendered, live *object.Object) (found []rawjson.Pointer) {
	for key, value := range rendered.Document.All() {
		switch key.Str {
		case "status":
		case "metadata":
			for _, at := range []rawjson.Pointer{object.LabelsAt, object.AnnotationsAt} {
				found = append(found, differences(at, at.In(rendered.Document), at.In(live.Document))...)
			}
		case "stringData":
			for name, text := range value.All() {
				if at := (rawjson.Pointer{"data", name.Str}); at.In(live.Document).Str != base64.StdEncoding.EncodeToString([]byte(text.String())) {
					found = append(found, at)
				}
			}
		default:
			found = append(found, differences(rawjson.Pointer{key.Str}, value, rawjson.Member(live.Document, key.Str))...)
		}
	}
	return found
}

// differences goes by what the manifest sets, since the API server adds defaults.
func differences(at rawjson.Pointer, rendered, live rawjson.Value) (found []rawjson.Pointer) {
	switch {
	case rendered.IsObject():
		for key, value := range rendered.All() {
			found = append(found, differences(at.Child(key.Str), value, rawjson.Member(live, key.Str))...)
		}
	case rendered.IsArray() && len(rendered.Array()) == len(live.Array()):
		elements := live.Array()
		for i, element := range rendered.Array() {
			found = append(found, differences(at.Child(strconv.Itoa(i)), element, elements[i])...)
		}
	case rendered.IsArray() || !sameScalar(rendered.String(), live.String()):
		found = append(found, at)
	}
	return found
}

// sameScalar allows for the API server, which drops zeros, fills in what is empty, and respells quantities.
func sameScalar(rendered, live string) bool {
	if rendered == live || rendered == "" || live == "" && (rendered == "0" || rendered == "false") {
		return true
	}
	const maxQuantity = 32
	if len(rendered) > maxQuantity || len(live) > maxQuantity {
		return false
	}
	a, errA := resource.ParseQuantity(rendered)
	b, errB := resource.ParseQuantity(live)
	return errA == nil && errB == nil && a.AsApproximateFloat64() == b.AsApproximateFloat64()
}
