// Package object gives a cheap, read-only view of any Kubernetes object in JSON.
package object

import (
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/rawjson"
)

// Annotations that Kubernetes' own tools write.
const (
	// LastApplied is where client-side apply keeps the manifest that it was given.
	LastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// DeploymentRevision is where the Deployment controller counts rollouts.
	DeploymentRevision = "deployment.kubernetes.io/revision"
)

// Places that several rules patch or ignore.
var (
	AnnotationsAt     = rawjson.Pointer{"metadata", "annotations"}
	LabelsAt          = rawjson.Pointer{"metadata", "labels"}
	ManagedFieldsAt   = rawjson.Pointer{"metadata", "managedFields"}
	ResourceVersionAt = rawjson.Pointer{"metadata", "resourceVersion"}
)

// ServerOwned lists what the API server sets after admission, whatever the writer sent.
var ServerOwned = []rawjson.Pointer{
	{"status"},
	{"metadata", "creationTimestamp"},
	{"metadata", "generation"},
	{"metadata", "uid"},
	ManagedFieldsAt,
	ResourceVersionAt,
}

// Object is an object with its top level and metadata located. Its strings point into the
// document, so clone what must outlive it.
type Object struct {
	Ref
	ResourceVersion     string
	Generation          int64
	Labels, Annotations StringMap
	Deleting            bool
	// Entries are those of ManagedFields, in their order.
	Entries []ManagedFieldsEntry

	Document, Metadata, Spec, Status, Operation rawjson.Value
	ManagedFields, Owners, Finalizers           rawjson.Value
}

// Parse locates the parts of an object. Anything that is not an object gives the zero Object.
func Parse(document rawjson.Value) Object { return Read(rawjson.NewReader(document.Raw)) }

// Read is Parse for the next value of a larger document.
func Read(r *rawjson.Reader) Object {
	var o Object
	o.Document = r.Object(func(name string) {
		switch name {
		case "apiVersion":
			o.APIVersion = r.Text()
		case "kind":
			o.Kind = r.Text()
		case "metadata":
			o.Metadata = r.Object(func(name string) { o.readMetadata(r, name) })
		case "spec":
			o.Spec = r.Value()
		case "status":
			o.Status = r.Value()
		case "operation":
			o.Operation = r.Value()
		}
	})
	if !o.Document.IsObject() {
		return Object{}
	}
	return o
}

func (o *Object) readMetadata(r *rawjson.Reader, name string) {
	switch name {
	case "name":
		o.Name = r.Text()
	case "namespace":
		o.Namespace = r.Text()
	case "uid":
		o.UID = types.UID(r.Text())
	case "resourceVersion":
		o.ResourceVersion = r.Text()
	case "generation":
		o.Generation = r.Value().Int()
	case "deletionTimestamp":
		o.Deleting = r.Text() != ""
	case "labels":
		o.Labels = readStringMap(r)
	case "annotations":
		o.Annotations = readStringMap(r)
	case "managedFields":
		o.Entries = make([]ManagedFieldsEntry, 0, 3)
		o.ManagedFields = r.Array(func() { o.Entries = append(o.Entries, readEntry(r)) })
	case "ownerReferences":
		o.Owners = r.Value()
	case "finalizers":
		o.Finalizers = r.Value()
	}
}

// Exists is false for the old object of a create.
func (o *Object) Exists() bool { return o.Document.Exists() }

// Ref names an object.
type Ref struct {
	APIVersion, Kind string
	Namespace, Name  string
	UID              types.UID
}

// Key is the object's place among those of its kind.
func (r Ref) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// GroupKind is the object's kind without its version.
func (r Ref) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
}

// Clone copies the reference out of its document.
func (r Ref) Clone() Ref {
	return Ref{
		APIVersion: Intern(r.APIVersion),
		Kind:       Intern(r.Kind),
		Namespace:  Intern(r.Namespace),
		Name:       strings.Clone(r.Name),
		UID:        types.UID(strings.Clone(string(r.UID))),
	}
}

// Intern copies a string out of its document, for one that thousands of objects may have in common.
func Intern(text string) string { return unique.Make(text).Value() }

// String gives Kind/name, as kubectl takes it.
func (r Ref) String() string { return r.Kind + "/" + r.Name }
