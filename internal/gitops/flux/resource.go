// Package flux reads HelmReleases and Kustomizations, and says which of them are stuck and why.
// Flux has timeouts of its own, so syncgov only reports on them.
package flux

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
)

// The kinds with which Flux deploys.
var (
	HelmRelease   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	Kustomization = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	Kinds         = []schema.GroupKind{HelmRelease, Kustomization}
)

// maxMessage bounds what is kept of Flux's messages, which can be 20,000 characters long.
const maxMessage = 500

// Key names a Resource.
type Key struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (k Key) String() string { return k.Namespace + "/" + k.Kind + "/" + k.Name }

// Resource is what syncgov reads of a HelmRelease, a Kustomization or a source.
type Resource struct {
	Key
	Labels object.StringMap

	resourceVersion, revision string
	suspended                 bool
	timeout                   time.Duration
	dependsOn                 []Key
	source                    Key
	// makesSource is true where the source is the HelmChart that Flux makes of spec.chart.
	makesSource bool
	// healthChecks are the objects that a Kustomization waits for by name.
	healthChecks []string
	deleted      time.Time
	finalizers   []string

	ready, stalled, reconciling, healthy condition
	// unseenSince is set while Flux has not looked at the present spec.
	unseenSince time.Time
	// lastFailure is set where the attempt before the present one failed. Ready forgets that as each attempt starts.
	lastFailure condition
}

type condition struct {
	status          metav1.ConditionStatus
	reason, message string
	since           time.Time
}

func (c condition) isTrue() bool  { return c.status == metav1.ConditionTrue }
func (c condition) isFalse() bool { return c.status == metav1.ConditionFalse }

func (c condition) String() string {
	return strings.TrimSuffix(strings.TrimSuffix(c.reason+": "+c.message, ": "), ".")
}

// Decode reads one of Kinds or SourceKinds.
func Decode(o *object.Object) *Resource {
	ref := o.Clone()
	r := &Resource{
		Key: Key{ref.Kind, ref.Namespace, ref.Name}, Labels: o.Labels.Clone(""), resourceVersion: strings.Clone(o.ResourceVersion),
		revision: rawjson.Text(o.Status.Get("lastAttemptedRevision")), suspended: o.Spec.Get("suspend").Bool(),
		deleted: o.Metadata.Get("deletionTimestamp").Time(), timeout: timeoutOf(o), unseenSince: unseenSince(o),
		ready: conditionOf(o, "Ready"), stalled: conditionOf(o, "Stalled"), reconciling: conditionOf(o, "Reconciling"), healthy: conditionOf(o, "Healthy"),
	}
	r.decodeSource(o)
	for _, dependency := range o.Spec.Get("dependsOn").Array() {
		r.dependsOn = append(r.dependsOn, Key{r.Kind, cmp.Or(rawjson.Text(dependency.Get("namespace")), r.Namespace), rawjson.Text(dependency.Get("name"))})
	}
	if !o.Spec.Get("wait").Bool() { // With it, Flux waits for all that it applied instead.
		for _, check := range o.Spec.Get("healthChecks").Array() {
			r.healthChecks = append(r.healthChecks, check.Get("kind").Str+"/"+check.Get("name").Str)
		}
	}
	for _, finalizer := range o.Finalizers.Array() {
		r.finalizers = append(r.finalizers, rawjson.Text(finalizer))
	}
	if r.Kind == Kustomization.Kind {
		r.lastFailure = failedApply(o)
	} else if released := conditionOf(o, "Released"); released.isFalse() && o.Status.Get("failures").Int() > 0 {
		r.lastFailure = released
	}
	return r
}

func conditionOf(o *object.Object, name string) condition {
	found := o.Status.Get(`conditions.#(type=="` + name + `")`)
	return condition{
		status: metav1.ConditionStatus(rawjson.Text(found.Get("status"))), reason: rawjson.Text(found.Get("reason")),
		message: strings.Clone(report.Sanitize(found.Get("message").Str, maxMessage)), since: found.Get("lastTransitionTime").Time(),
	}
}

// timeoutOf gives the longest time that Flux allows one step, with Flux's defaults.
func timeoutOf(o *object.Object) time.Duration {
	read := func(path string) time.Duration {
		duration, _ := time.ParseDuration(o.Spec.Get(path).Str) // The CRD has checked it.
		return duration
	}
	if o.Kind == Kustomization.Kind {
		const least = 30 * time.Second
		return max(least, cmp.Or(read("timeout"), read("interval")-least))
	}
	general := cmp.Or(read("timeout"), 5*time.Minute)
	if o.Deleting {
		return cmp.Or(read("uninstall.timeout"), general)
	}
	return max(general, read("install.timeout"), read("upgrade.timeout"), read("test.timeout"), read("rollback.timeout"))
}

// unseenSince also looks at the conditions' generations, since that of the status moves only when an attempt has ended.
func unseenSince(o *object.Object) time.Time {
	since, seen := o.Metadata.Get("creationTimestamp").Time(), o.Status.Get("observedGeneration").Int()
	conditions := o.Status.Get("conditions").Array()
	for _, each := range conditions {
		seen = max(seen, each.Get("observedGeneration").Int())
	}
	if len(conditions) > 0 && (seen <= 0 || seen >= o.Metadata.Get("generation").Int()) {
		return time.Time{}
	}
	for _, entry := range o.ManagedFields.Array() {
		if written := entry.Get("time").Time(); entry.Get("fieldsV1.f:spec").Exists() && written.After(since) {
			since = written
		}
	}
	return since
}

// failedApply reads a Kustomization's history, which has an entry for each set of manifests, newest first.
func failedApply(o *object.Object) (failure condition) {
	history := o.Status.Get("history").Array()
	end := slices.IndexFunc(history, func(entry rawjson.Value) bool {
		return entry.Get("lastReconciledStatus").Str == "ReconciliationSucceeded"
	})
	if end < 0 {
		end = len(history)
	}
	if end == 0 || history[0].Get("metadata.revision").Str != o.Status.Get("lastAttemptedRevision").Str {
		return failure
	}
	failure = condition{status: metav1.ConditionFalse, reason: rawjson.Text(history[0].Get("lastReconciledStatus")), since: history[0].Get("lastReconciled").Time()}

	// An entry has only its last result. The oldest may have succeeded at first, unless the last success is another.
	applied, lastSuccess := o.Status.Get("lastAppliedRevision").Str, time.Time{}
	if end < len(history) && history[end].Get("metadata.revision").Str == applied {
		lastSuccess = history[end].Get("lastReconciled").Time()
	} else if applied != "" {
		end--
		lastSuccess = history[end].Get("lastReconciled").Time()
	}
	for _, entry := range history[:end] {
		if first := entry.Get("firstReconciled").Time(); first.Before(failure.since) && !first.Before(lastSuccess) {
			failure.since = first
		}
	}
	return failure
}
