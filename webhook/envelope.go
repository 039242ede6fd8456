package webhook

import (
	"encoding/json"
	"errors"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules"
)

// review is the part of an AdmissionReview that is read. Its strings point into the body.
type review struct {
	uid types.UID
	rules.Request
}

// parseReview locates the fields that it needs, at a small part of the cost of decoding them all.
func parseReview(body []byte) (*review, error) {
	rev, r := new(review), rawjson.NewReader(rawjson.InPlace(body))
	r.Object(func(name string) {
		if name == "request" {
			r.Object(func(name string) { rev.read(r, name) })
		}
	})
	if err := r.Finish(); err != nil {
		return nil, err
	}
	if rev.uid == "" {
		return nil, errors.New("not an AdmissionReview: request.uid is missing")
	}
	return rev, nil
}

func (rev *review) read(r *rawjson.Reader, name string) {
	switch name {
	case "uid":
		rev.uid = types.UID(r.Text())
	case "operation":
		rev.Operation = admissionv1.Operation(r.Text())
	case "resource":
		resource := r.Value()
		rev.Resource = schema.GroupResource{Group: resource.Get("group").Str, Resource: resource.Get("resource").Str}
	case "subResource":
		rev.Subresource = r.Text()
	case "dryRun":
		rev.DryRun = r.Value().Raw == "true"
	case "userInfo":
		rev.User = r.Value().Get("username").Str
	case "options":
		rev.FieldManager = r.Value().Get("fieldManager").Str
	case "object":
		rev.After = object.Read(r)
	case "oldObject":
		rev.Before = object.Read(r)
	}
}

// response is the answer to a request. The zero response admits the write as it is.
type response struct {
	patch    rawjson.Patch
	warnings []string
	denial   *metav1.Status
}

func (r *response) outcome() outcome {
	switch {
	case r.denial != nil:
		return refused
	case r.patch.Empty():
		return allowed
	default:
		return patched
	}
}

var denialCodes = map[metav1.StatusReason]int32{
	metav1.StatusReasonBadRequest:      http.StatusBadRequest,
	metav1.StatusReasonForbidden:       http.StatusForbidden,
	metav1.StatusReasonTooManyRequests: http.StatusTooManyRequests,
}

func (r *response) encode(uid types.UID) []byte {
	if r.denial != nil {
		r.denial.Code = denialCodes[r.denial.Reason]
	}
	body := admissionv1.AdmissionResponse{UID: uid, Allowed: r.denial == nil, Result: r.denial, Warnings: r.warnings}
	if r.outcome() == patched {
		body.Patch, body.PatchType = r.patch.Bytes(), new(admissionv1.PatchTypeJSONPatch)
	}
	encoded, _ := json.Marshal(admissionv1.AdmissionReview{ //nolint:errchkjson // Nothing in a response can fail to encode.
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Response: &body,
	})
	return encoded
}
