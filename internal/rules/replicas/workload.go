// Package replicas decides whether a write may change the replica count of a workload, and when a
// count that was held back is due.
package replicas

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// defaultCount is what a workload runs when nothing is said.
const defaultCount = 1

// Workload is one version of a kind whose replicas are protected.
type Workload struct {
	Kind     schema.GroupKind
	Resource schema.GroupVersionResource
	Field
}

// Field is where a kind keeps its count.
type Field struct {
	// At points into the object, and FieldAt into the fieldsV1 of a managedFields entry.
	At, FieldAt rawjson.Pointer

	// claimPath is FieldAt for gjson, which finds it in one pass.
	claimPath string
	// only holds, for each depth of FieldAt, the set of fields that has nothing but the rest of it.
	// The API server encodes a set in one way only.
	only []string
}

// SpecReplicas is the field of every built-in kind, and of a Scale.
var SpecReplicas = newField("spec", "replicas")

func newField(steps ...string) Field {
	field := Field{At: steps, only: []string{"{}"}}
	for _, step := range steps {
		field.FieldAt = append(field.FieldAt, "f:"+step)
		field.claimPath += "." + gjson.Escape("f:"+step)
	}
	field.claimPath = field.claimPath[1:]
	for _, step := range slices.Backward(field.FieldAt) {
		field.only = slices.Insert(field.only, 0, "{"+rawjson.Quote(step)+":"+field.only[0]+"}")
	}
	return field
}

// Path gives the field as people write it.
func (f Field) Path() string { return strings.Join(f.At, ".") }

// in finds the field, which the API server requires to be within the spec.
func (f Field) in(workload *object.Object) rawjson.Value { return f.At[1:].In(workload.Spec) }

// Count reads the field. A custom resource may lack it, as nothing need default it there.
func (f Field) Count(workload *object.Object) int64 { return countOf(f.in(workload)) }

func countOf(value rawjson.Value) int64 {
	if value.Exists() {
		return value.Int()
	}
	return defaultCount
}

func isCount(value rawjson.Value) bool {
	return value.Type == gjson.Number && value.Num == float64(value.Int()) && deferral.IsCount(value.Int())
}

// LastApplied returns the count in the manifest of the last client-side apply, if it had one.
func (f Field) LastApplied(workload *object.Object) rawjson.Value {
	return f.At.In(rawjson.ParseString(workload.Annotations.Get(object.LastApplied)))
}

// visiblyRemoved says whether a write shows that its manifest has lost the field. Helm's client-side
// patch and kubectl replace do not: what arrives looks like a request for 1.
func (f Field) visiblyRemoved(before, after *object.Object, wanted rawjson.Value, ownership *Ownership) bool {
	return !wanted.Exists() || ownership.GivenUp() ||
		wanted.Int() == defaultCount && f.LastApplied(before).Exists() && after.Annotations.Has(object.LastApplied) && !f.LastApplied(after).Exists()
}

// The labels and annotations that put a workload under protection. The chart's match condition must agree.
var (
	TrackingLabels = []string{
		policy.LabelMode, policy.LabelReplicas, argocd.InstanceLabel, argocd.DefaultInstanceLabel,
		"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name",
	}
	TrackingAnnotations = []string{argocd.TrackingAnnotation, helm.ReleaseAnnotation, policy.AnnotationScaledBy}
)

// Managed says whether a workload has the label or annotation of a deploy tool, or one of ours.
func Managed(workload *object.Object) bool {
	return slices.ContainsFunc(TrackingLabels, workload.Labels.Has) ||
		slices.ContainsFunc(TrackingAnnotations, workload.Annotations.Has) ||
		strings.EqualFold(workload.Labels.Get("app.kubernetes.io/managed-by"), "Helm")
}

// Covered says whether a workload is protected where the mode allows: it is Managed, or its
// namespace has the label syncgov.io/replicas.
func Covered(workload *object.Object, namespaceLabels object.StringMap) bool {
	return Managed(workload) || namespaceLabels.Has(policy.LabelReplicas)
}
