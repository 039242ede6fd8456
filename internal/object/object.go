// Package object gives a cheap, read-only view of any Kubernetes object in JSON.
package object

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/rawjson"
)

// LastApplied is where client-side apply keeps the manifest that it was given.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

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
	Labels, Annotations Marks
	Deleting            bool

	Document, Metadata, Spec, Status, Operation rawjson.Value
	ManagedFields, Owners, Finalizers           rawjson.Value
}

// Parse locates the parts of an object. Anything that is not an object gives the zero Object.
func Parse(document rawjson.Value) Object {
	if !document.IsObject() {
		return Object{}
	}
	o := Object{Document: document}
	for key, value := range document.All() {
		switch key.Str {
		case "apiVersion":
			o.APIVersion = value.Str
		case "kind":
			o.Kind = value.Str
		case "metadata":
			o.parseMetadata(value)
		case "spec":
			o.Spec = value
		case "status":
			o.Status = value
		case "operation":
			o.Operation = value
		}
	}
	return o
}

func (o *Object) parseMetadata(metadata rawjson.Value) {
	o.Metadata = metadata
	for key, value := range metadata.All() {
		switch key.Str {
		case "name":
			o.Name = value.Str
		case "namespace":
			o.Namespace = value.Str
		case "uid":
			o.UID = types.UID(value.Str)
		case "resourceVersion":
			o.ResourceVersion = value.Str
		case "deletionTimestamp":
			o.Deleting = value.Str != ""
		case "labels":
			o.Labels = parseMarks(value)
		case "annotations":
			o.Annotations = parseMarks(value)
		case "managedFields":
			o.ManagedFields = value
		case "ownerReferences":
			o.Owners = value
		case "finalizers":
			o.Finalizers = value
		}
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
		APIVersion: strings.Clone(r.APIVersion),
		Kind:       strings.Clone(r.Kind),
		Namespace:  strings.Clone(r.Namespace),
		Name:       strings.Clone(r.Name),
		UID:        types.UID(strings.Clone(string(r.UID))),
	}
}

// String gives Kind/name, as kubectl takes it.
func (r Ref) String() string { return r.Kind + "/" + r.Name }
