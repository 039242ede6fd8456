// Package rules defines what an admission rule is. Each package below it holds one decision.
//
// A rule says what enforcing would do. It knows neither HTTP nor the mode, which package webhook applies in
// one place. It has no client: the sidecar's rule, which needs a namespace's quotas, is given a function that reads them.
package rules

import (
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// Rule judges one write.
type Rule func(*Request) Result

// Request is one write, as the API server shows it. Its strings point into the AdmissionReview, so
// clone what must outlive it.
type Request struct {
	Operation   admissionv1.Operation
	Resource    schema.GroupResource
	Subresource string
	User        string
	// DryRun is for the rule whose patch depends on it. Package webhook sees to it that a dry run leaves no Event.
	DryRun bool
	// FieldManager is empty unless the client named one.
	FieldManager string
	// Before does not exist on a create. After is the writer's, without the patches of other rules.
	Before, After object.Object
	// Namespace holds syncgov's labels on the object's namespace.
	Namespace object.StringMap
	// Restored is what the earlier rules of the same route have put back.
	Restored Restored
	// Deferred is the count that an earlier rule has held back.
	Deferred *deferral.Record
}

// Subject names the object. A replace may leave the UID out, and each try at a create has a new one.
func (r *Request) Subject() object.Ref {
	if r.Before.Exists() {
		return r.Before.Ref
	}
	created := r.After.Ref
	created.UID = ""
	return created
}

// IsUpdate is true when there are two versions to compare.
func (r *Request) IsUpdate() bool {
	return r.Operation == admissionv1.Update && r.Before.Exists() && r.After.Exists()
}

// IsApplication is true for a write to an Argo CD Application.
func (r *Request) IsApplication() bool {
	return r.After.APIVersion == argocd.APIVersion && r.After.Kind == argocd.Kind
}

// Applier is the writer's entry in managedFields, should the write be a server-side apply.
func (r *Request) Applier() object.Manager {
	return object.Manager{Name: r.FieldManager, Applies: true}
}

// ServiceAccount splits the writer's name, and is false for a person.
func (r *Request) ServiceAccount() (types.NamespacedName, bool) {
	account, isAccount := strings.CutPrefix(r.User, "system:serviceaccount:")
	namespace, name, _ := strings.Cut(account, ":")
	return types.NamespacedName{Namespace: namespace, Name: name}, isAccount
}
