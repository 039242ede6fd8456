// Package syncfacts reads the objects that know more about a sync than its Application does.
package syncfacts

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/deadline"
)

// maxAwaitedReads bounds the calls for each kind in one look at a sync, whose wave may be large.
const maxAwaitedReads = 32

// awaitedKinds are those that argocd.ReadProgress knows, and that the chart lets the governor read.
var awaitedKinds = map[schema.GroupKind]apiclient.Resource{
	{Group: "argoproj.io", Kind: "Rollout"}:  apiclient.Rollouts,
	{Group: "apps", Kind: "Deployment"}:      apiclient.Deployments,
	{Group: "batch", Kind: "Job"}:            {Group: "batch", Version: "v1", Resource: "jobs"},
	{Group: "keda.sh", Kind: "ScaledObject"}: apiclient.ScaledObjects,
}

// Reader is one look at the cluster: it reads each object once. What is missing or forbidden is unknown.
type Reader struct {
	// Err is set by a call that may work next time. No write must rest on the answers then.
	Err error
	// Denied is true once a call was forbidden.
	Denied bool

	client *apiclient.Client
	home   string
	read   map[apiclient.Target]*object.Object
}

// New takes Argo CD's namespace.
func New(client *apiclient.Client, home string) *Reader {
	return &Reader{client: client, home: home, read: map[apiclient.Target]*object.Object{}}
}

// Next is deadline.Next, with the facts that it asks for.
func (r *Reader) Next(ctx context.Context, app *argocd.App, p *policy.Sync, controller deadline.Controller, now time.Time) deadline.Step {
	controller.Namespace, controller.Progress = r.home, map[argocd.Resource]argocd.Progress{}
	reads := map[apiclient.Resource]int{}
	for {
		step := deadline.Next(app, p, controller, now)
		if !step.Needs.Any() {
			return step
		}
		if step.Needs.Windows {
			controller.Windows = new(r.Windows(ctx, app, now))
		}
		if step.Needs.Managed {
			controller.Managed = new(r.Managed(ctx, app))
		}
		for _, awaited := range step.Needs.Progress {
			controller.Progress[awaited] = argocd.ProgressUnknown
			resource, readable := awaitedKinds[schema.GroupKind{Group: awaited.Group, Kind: awaited.Kind}]
			if reads[resource]++; readable && app.DeploysLocally() && reads[resource] <= maxAwaitedReads {
				controller.Progress[awaited] = argocd.ReadProgress(r.get(ctx, resource.Named(awaited.Namespace, awaited.Name)))
			}
		}
	}
}

// Windows reads the Application's project, and the global ones that apply to it.
func (r *Reader) Windows(ctx context.Context, app *argocd.App, now time.Time) (windows argocd.Windows) {
	home := r.claimedHome(app)
	if project := r.project(ctx, home, app); project.Exists() {
		projects := []object.Object{*project}
		for _, name := range argocd.GlobalProjects(r.get(ctx, apiclient.ConfigMaps.Named(home, argocd.SettingsName)), project) {
			global := r.get(ctx, apiclient.AppProjects.Named(home, name))
			if !global.Exists() {
				break // As Argo CD does.
			}
			projects = append(projects, *global)
		}
		windows = app.Windows(projects, now)
	}
	if op := app.Operation; op != nil && op.Phase == argocd.Terminating && windows.Running != argocd.WindowOpen {
		windows.BlockTermination = argocd.WindowsBlockTermination(r.get(ctx, apiclient.CRDs.Named("", apiclient.AppProjects.String())))
	}
	return windows
}

// Managed says whether Argo CD takes the Application from its namespace. A team can write anything
// into an Application, so its word on where Argo CD lives counts only if none is where the chart says.
func (r *Reader) Managed(ctx context.Context, app *argocd.App) bool {
	if app.Namespace == r.home {
		return true
	}
	hasArgoCD := func(namespace string) bool {
		return r.get(ctx, apiclient.ConfigMaps.Named(namespace, argocd.SettingsName)).Exists()
	}
	home := r.home
	if !hasArgoCD(home) {
		if home = r.claimedHome(app); !hasArgoCD(home) {
			return false
		}
	}
	return app.Namespace == home ||
		argocd.Admits(r.get(ctx, apiclient.ConfigMaps.Named(home, argocd.ParametersName)), r.project(ctx, home, app), app.Namespace)
}

// ReconcilePeriod is Argo CD's, from its settings.
func (r *Reader) ReconcilePeriod(ctx context.Context) time.Duration {
	return argocd.ReconcilePeriod(r.get(ctx, apiclient.ConfigMaps.Named(r.home, argocd.SettingsName)))
}

func (r *Reader) claimedHome(app *argocd.App) string {
	if app.Operation == nil {
		return r.home
	}
	return cmp.Or(app.Operation.ControllerNamespace, r.home)
}

func (r *Reader) project(ctx context.Context, home string, app *argocd.App) *object.Object {
	return r.get(ctx, apiclient.AppProjects.Named(home, cmp.Or(app.Subject.Project, "default")))
}

func (r *Reader) get(ctx context.Context, target apiclient.Target) *object.Object {
	if found, known := r.read[target]; known {
		return found
	}
	found := new(object.Object)
	if r.Err != nil || !isName(target.Name) || target.Resource != apiclient.CRDs && !isName(target.Namespace) {
		return found
	}
	var err error
	if target.Resource == apiclient.ScaledObjects { // The governor may list these, for their replicas, and may not get one.
		*found, err = r.client.Get(ctx, target.Resource.In(target.Namespace).Where("metadata.name="+target.Name))
		*found = object.Parse(found.Document.Get("items.0"))
	} else {
		*found, err = r.client.Get(ctx, target)
	}
	switch {
	case apierrors.IsForbidden(err):
		r.Denied = true
	case err != nil && !apierrors.IsNotFound(err):
		r.Err = fmt.Errorf("reading %s %s/%s: %w", target.Resource, target.Namespace, target.Name, err)
	}
	r.read[target] = found
	return found
}

// isName keeps text that is no name, which the client would refuse each time, from blocking a deadline.
func isName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }
