package webhook

import (
	"encoding/json"
	"errors"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/argocd"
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

// parseRequest locates the fields that it needs, at a small part of the cost of decoding them all.
func parseRequest(body []byte) (*request, error) {
	req, r := new(request), rawjson.NewReader(rawjson.InPlace(body))
	r.Object(func(name string) {
		if name == "request" {
			r.Object(func(name string) { req.read(r, name) })
		}
	})
	if err := r.Finish(); err != nil {
		return nil, err
	}
	if req.uid == "" {
		return nil, errors.New("not an AdmissionReview: request.uid is missing")
	}
	return req, nil
}

func (req *request) read(r *rawjson.Reader, name string) {
	switch name {
	case "uid":
		req.uid = types.UID(r.Text())
	case "operation":
		req.operation = admissionv1.Operation(r.Text())
	case "resource":
		resource := r.Value()
		req.resource = schema.GroupResource{Group: resource.Get("group").Str, Resource: resource.Get("resource").Str}
	case "subResource":
		req.subresource = r.Text()
	case "dryRun":
		req.dryRun = r.Value().Raw == "true"
	case "userInfo":
		req.user = r.Value().Get("username").Str
	case "options":
		req.fieldManager = r.Value().Get("fieldManager").Str
	case "object":
		req.after = object.Read(r)
	case "oldObject":
		req.before = object.Read(r)
	}
}

// subject names the object. A replace may leave the UID out, and each try at a create has a new one.
func (req *request) subject() object.Ref {
	if req.before.Exists() {
		return req.before.Ref
	}
	created := req.after.Ref
	created.UID = ""
	return created
}

func (req *request) isUpdate() bool {
	return req.operation == admissionv1.Update && req.before.Exists() && req.after.Exists()
}

func (req *request) isAboutApplication() bool {
	return req.after.APIVersion == argocd.APIVersion && req.after.Kind == argocd.Kind
}

// applier is the writer's entry in managedFields, should the write be a server-side apply.
func (req *request) applier() object.Manager {
	return object.Manager{Name: req.fieldManager, Applies: true}
}

// serviceAccount splits the writer's name, and is false for a person.
func (req *request) serviceAccount() (types.NamespacedName, bool) {
	account, isAccount := strings.CutPrefix(req.user, "system:serviceaccount:")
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
