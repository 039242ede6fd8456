package governor

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// application returns the Application that deploys a workload. It does not exist if Argo CD runs on another
// cluster, or if the workload names one that is not its own.
func (d *deliverer) application(ctx context.Context, workload *scaled) (object.Object, error) {
	name, tracked := argocd.Tracker(&workload.Object)
	if !tracked || !argocd.Deployed(&workload.Object) {
		return object.Object{}, nil
	}
	app, err := d.client.Get(ctx, apiclient.Applications.Named(cmp.Or(name.Namespace, d.config.ArgoCD.Namespace), name.Name))
	if apierrors.IsNotFound(err) || err == nil && (!argocd.Deploys(&app, workload.Ref) || argocd.DeploysElsewhere(&app)) {
		return object.Object{}, nil
	}
	return app, err
}

func (d *deliverer) inOperation(ctx context.Context, workload *scaled, record *deferral.Record) (bool, error) {
	if d.clock.Now().Before(record.Until) || record.Writer != argocd.FieldManager {
		return false, nil
	}
	app, err := d.application(ctx, workload)
	return replicas.InOperation(&app, record, d.clock.Now()), err
}

// refreshApplication has Argo CD compare again. It does not for a change of managedFields alone.
func (d *deliverer) refreshApplication(ctx context.Context, workload *scaled) error {
	if !d.config.Sync.Enabled { // The right to patch comes with deadlines.
		return nil
	}
	app, err := d.application(ctx, workload)
	if err != nil || !app.Exists() || argocd.Refreshing(&app) {
		return err
	}
	return d.client.Patch(ctx, apiclient.Applications.Named(app.Namespace, app.Name), argocd.Refresh(&app))
}
