package argocd

import (
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Argo CD's finalizers, in the order in which it works them off. Each may go on after a slash.
const (
	preDeleteFinalizer  = "pre-delete-finalizer.argocd.argoproj.io"
	resourcesFinalizer  = "resources-finalizer.argocd.argoproj.io"
	postDeleteFinalizer = "post-delete-finalizer.argocd.argoproj.io"
)

const deletionApproved = "argocd.argoproj.io/deletion-approved"

// Deletion is the deletion of an Application that is still there.
type Deletion struct {
	Since      time.Time
	Finalizers []string
	// Obstacle is a clause on what holds it up, as far as the Application tells.
	Obstacle string
	// Unconfirmed is true where that is a person's consent.
	Unconfirmed bool
}

func decodeDeletion(o *object.Object) *Deletion {
	d := &Deletion{Since: o.Metadata.Get("deletionTimestamp").Time()}
	for _, finalizer := range o.Finalizers.Array() {
		d.Finalizers = append(d.Finalizers, rawjson.Text(finalizer))
	}
	d.Obstacle = d.obstacle(o)
	// Argo CD leaves this condition in place after the error has passed, so it may not be the cause.
	if failure := o.Status.Get(`conditions.#(type=="DeletionError").message`).Str; failure != "" {
		d.Obstacle += "; its last error: " + strings.TrimRight(failure, ". \n")
	}
	return d
}

func (d *Deletion) obstacle(o *object.Object) string {
	switch {
	case !d.has(preDeleteFinalizer) && !d.has(resourcesFinalizer) && !d.has(postDeleteFinalizer):
		return "no finalizer is Argo CD's, so another controller must finish"
	case o.Operation.IsObject():
		return "Argo CD waits for its sync to end"
	case slices.Contains(d.Finalizers, preDeleteFinalizer):
		return "Argo CD waits for its PreDelete hooks"
	case d.has(resourcesFinalizer):
		return d.awaitedResources(o)
	case slices.Contains(d.Finalizers, postDeleteFinalizer):
		return "Argo CD waits for its PostDelete hooks"
	default:
		return "Argo CD waits for its delete hooks to be removed"
	}
}

func (d *Deletion) has(finalizer string) bool {
	return slices.ContainsFunc(d.Finalizers, func(each string) bool { return strings.HasPrefix(each, finalizer) })
}

func (d *Deletion) awaitedResources(o *object.Object) string {
	var unconfirmed, remaining nameList
	for _, resource := range o.Status.Get("resources").Array() {
		if resource.Get("requiresDeletionConfirmation").Bool() {
			unconfirmed.addResource(resource)
		}
		// Argo CD 3 stores no health for single resources unless told to. One that is gone is OutOfSync.
		health := resource.Get("health.status").Str
		if resource.Get("status").Str == "Synced" || resource.Get("requiresPruning").Bool() || health != "" && health != "Missing" {
			remaining.addResource(resource)
		}
	}
	approvedAt, _ := time.Parse(time.RFC3339, o.Annotations.Get(deletionApproved)) // Unreadable is unapproved.
	if unconfirmed.count > 0 && approvedAt.Before(d.Since) {
		d.Unconfirmed = true
		return "Argo CD waits for a person to confirm the deletion of " + unconfirmed.String()
	}
	text := "Argo CD waits for its resources to go"
	if remaining.count > 0 {
		text += ", and still lists " + remaining.String()
	}
	// In 3.6 this singles out those that are being deleted from those of a later wave.
	if health := o.Status.Get("health"); health.Get("message").Str != "" {
		text += " (" + health.Get("status").Str + ": " + health.Get("message").Str + ")"
	}
	return text
}
