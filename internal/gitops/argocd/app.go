// Package argocd holds what syncgov knows of Argo CD: a slim view of an Application, every patch
// that is sent to one, and the settings that make Argo CD overlook a kept field.
package argocd

import (
	"reflect"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// The type of an Application.
const (
	APIVersion = "argoproj.io/v1alpha1"
	Kind       = "Application"
)

// App is the few hundred bytes of an Application that syncgov judges.
type App struct {
	object.Ref
	ResourceVersion string
	Subject         policy.Subject

	// Generated is true for the child of an ApplicationSet, which drops foreign annotations.
	Generated bool
	// AutoSync is true when a new commit syncs with no person's help. A RollingSync counts, though
	// it switches its children's own auto-sync off.
	AutoSync bool
	Deleting bool
	// Queued is true while an operation waits for one of Argo CD's workers.
	Queued bool
	// Failed is true when the last sync of an automated Application has failed.
	Failed bool
	// PruneDue is true where auto-sync would delete something. Decode looks for that only where there is an Operation.
	PruneDue bool
	// StaleRecord is true when the record annotation is unreadable or tells of an earlier sync.
	StaleRecord bool
	// Operation is the operation under way, or a finished one that has a record. Otherwise it is nil.
	Operation *Operation
	// Symptoms is nil unless the Application is being deleted, or its latest operation is a self-heal.
	Symptoms *Symptoms

	hasAnnotations bool
}

// Decode copies the view out of an Application.
func Decode(o *object.Object) *App {
	state := o.Status.Get("operationState")
	app := &App{
		Ref:             object.Ref{Namespace: o.Namespace, Name: o.Name, UID: o.UID}.Clone(),
		ResourceVersion: strings.Clone(o.ResourceVersion),
		Subject:         Subject(o),
		Generated:       Generated(o),
		Deleting:        o.Deleting,
		Operation:       decodeOperation(o, state),
		Symptoms:        decodeSymptoms(o, state),
		hasAnnotations:  len(o.Annotations) > 0,
	}
	app.APIVersion, app.Kind = APIVersion, Kind
	app.Subject.Namespace, app.Subject.Project = app.Namespace, object.Intern(app.Subject.Project)
	to := &app.Subject.Destination
	app.Subject.Name, to.Server, to.Name, to.Namespace = app.Name, object.Intern(to.Server), object.Intern(to.Name), object.Intern(to.Namespace)
	app.Subject.Labels, app.Subject.Annotations = o.Labels.Clone(""), o.Annotations.Clone(policy.Prefix)
	app.AutoSync = autoSync(o.Spec.Get("syncPolicy.automated")) || app.Generated && app.Operation != nil && app.Operation.rolling
	app.Queued = o.Operation.IsObject() && (app.Operation == nil || app.Operation.Phase.Finished())
	app.Failed = app.AutoSync && !app.Queued && !app.Deleting && failed(o, state)
	app.PruneDue = app.Operation != nil && PruneDue(o)
	app.StaleRecord = o.Annotations.Has(policy.AnnotationRecord) && (app.Operation == nil || !app.Operation.Annotated)
	return app
}

// Subject gives what policy needs of an Application, without reading its status or copying.
func Subject(o *object.Object) policy.Subject {
	to := o.Spec.Get("destination")
	return policy.Subject{
		Name:        o.Name,
		Destination: policy.Destination{Server: to.Get("server").Str, Name: to.Get("name").Str, Namespace: to.Get("namespace").Str},
		Namespace:   o.Namespace,
		Project:     o.Spec.Get("project").Str,
		Labels:      o.Labels,
		Annotations: o.Annotations,
		Injected:    policy.ReadInjected(o),
	}
}

// Generated says whether an ApplicationSet owns the Application.
func Generated(o *object.Object) bool {
	return o.Owners.Get(`#(kind=="ApplicationSet")`).Exists()
}

// PruneDue says whether auto-sync would delete something. It never deletes everything.
func PruneDue(o *object.Object) bool {
	if !o.Spec.Get("syncPolicy.automated.prune").Bool() {
		return false
	}
	var due, stays bool
	for _, resource := range o.Status.Get("resources").Array() {
		due = due || isLeftOver(resource)
		stays = stays || !resource.Get("requiresPruning").Bool()
	}
	return due && stays
}

// isLeftOver is true for an entry of status.resources that has left Git. Argo CD says that of every live hook too.
func isLeftOver(resource rawjson.Value) bool {
	return resource.Get("requiresPruning").Bool() && !resource.Get("hook").Bool()
}

// StartsAutomatedSync says whether a write queues an operation that no person asked for.
func StartsAutomatedSync(before, after *object.Object) bool {
	return !before.Operation.IsObject() && after.Operation.Get("initiatedBy.automated").Bool()
}

// DisplacesRetry says whether a write replaces our retry while its revision is still the newest.
func DisplacesRetry(before, after *object.Object) bool {
	was, _ := findRecord(before.Operation)
	is, _ := findRecord(after.Operation)
	retried, _ := readRevision(before.Operation.Get("sync"))
	latest, _ := readRevision(before.Status.Get("sync"))
	return was.Attempt > is.Attempt && slices.Equal(retried, latest)
}

// QueuesFragment says whether a write queues only a part of a RollingSync's operation. An
// ApplicationSet sends the difference from the one in its cache, which may be a retry that has ended.
// What is left has no initiator and no options, and would run as a person's sync.
func QueuesFragment(before, after *object.Object) bool {
	reason := after.Operation.Get(`info.#(name=="Reason").value`).Str
	return strings.HasPrefix(reason, "ApplicationSet RollingSync") &&
		!before.Operation.IsObject() && !after.Operation.Get("initiatedBy").Exists()
}

// failed is true until a later sync, or until Git has moved on to what the cluster has. It reads
// status.sync, which lies behind all the resources, only for the few Applications that need it.
func failed(o *object.Object, state rawjson.Value) bool {
	if phase := Phase(state.Get("phase").Str); phase != Failed && phase != Errored {
		return false
	}
	sync := o.Status.Get("sync")
	return sync.Get("status").Str != "Synced" || syncedLatest(sync, state)
}

func autoSync(automated rawjson.Value) bool {
	enabled := automated.Get("enabled")
	return automated.IsObject() && (!enabled.IsBool() || enabled.Bool())
}

// SameFacts says whether two views differ in nothing but their resourceVersion, as after most of
// Argo CD's status writes.
func (a *App) SameFacts(other *App) bool {
	versionless := *other
	versionless.ResourceVersion = a.ResourceVersion
	return reflect.DeepEqual(a, &versionless)
}
