package webhook

import (
	"encoding/json"
	"errors"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// request is the part of an AdmissionReview that the rules read. Its strings point into the body.
type request struct {
	uid         types.UID
	operation   admissionv1.Operation
	resource    schema.GroupResource
	subresource string
	dryRun      bool
	user        string
	// fieldManager is empty unless the client named one.
	fieldManager  string
	before, after object.Object
}

// parseRequest skips to the fields that it needs, at a small part of the cost of decoding.
func parseRequest(body []byte) (*request, error) {
	if err := rawjson.Check(body); err != nil {
		return nil, err
	}
	req := new(request)
	for key, value := range rawjson.Member(rawjson.Parse(body), "request").All() {
		switch key.Str {
		case "uid":
			req.uid = types.UID(value.Str)
		case "operation":
			req.operation = admissionv1.Operation(value.Str)
		case "resource":
			req.resource = schema.GroupResource{Group: value.Get("group").Str, Resource: value.Get("resource").Str}
		case "subResource":
			req.subresource = value.Str
		case "dryRun":
			req.dryRun = value.IsBool() && value.Bool()
		case "userInfo":
			req.user = value.Get("username").Str
		case "options":
			req.fieldManager = value.Get("fieldManager").Str
		case "object":
			req.after = object.Parse(value)
		case "oldObject":
			req.before = object.Parse(value)
		}
	}
	if req.uid == "" {
		return nil, errors.New("not an AdmissionReview: request.uid is missing")
	}
	return req, nil
}

// subject names the object. A replace may leave the UID out, and each try at a create has a new one.
func (r *request) subject() object.Ref {
	if r.before.Exists() {
		return r.before.Ref
	}
	created := r.after.Ref
	created.UID = ""
	return created
}

func (r *request) isUpdate() bool {
	return r.operation == admissionv1.Update && r.before.Exists() && r.after.Exists()
}

// serviceAccount splits the writer's name, and is false for a person.
func (r *request) serviceAccount() (types.NamespacedName, bool) {
	account, isAccount := strings.CutPrefix(r.user, "system:serviceaccount:")
	namespace, name, _ := strings.Cut(account, ":")
	return types.NamespacedName{Namespace: namespace, Name: name}, isAccount
}

// verdict is the answer to a request. The zero verdict admits the write as it is.
type verdict struct {
	patch    rawjson.Patch
	warnings []string
	refusal  *metav1.Status
}

func (v *verdict) result() result {
	switch {
	case v.refusal != nil:
		return refused
	case v.patch.Empty():
		return allowed
	default:
		return patched
	}
}

func (v *verdict) encode(uid types.UID) []byte {
	response := admissionv1.AdmissionResponse{UID: uid, Allowed: v.refusal == nil, Result: v.refusal, Warnings: v.warnings}
	if v.result() == patched {
		response.Patch, response.PatchType = v.patch.Bytes(), new(admissionv1.PatchTypeJSONPatch)
	}
	body, _ := json.Marshal(admissionv1.AdmissionReview{ //nolint:errchkjson // Nothing in a response can fail to encode.
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Response: &response,
	})
	return body
}
