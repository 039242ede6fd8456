package inventory

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

var applications = schema.GroupVersionResource(apiclient.Applications).GroupResource()

// Application is an Application with its policy.
type Application struct {
	*argocd.App
	Policy policy.Sync
	// Storms says what counts as a loop.
	Storms policy.StormLimits
	// Stall is why it stands still, and Unfinished all that its running sync waits for.
	Stall      argocd.Stall
	Unfinished []argocd.Resource
}

// Application resolves the policy of one Application.
func (s *Inventory) Application(o *object.Object) *Application {
	app := &Application{App: argocd.Decode(o), Storms: s.Config.Storms.StormLimits, Stall: argocd.ReadStall(o)}
	if op := app.Operation; op != nil && !op.Phase.Finished() {
		app.Unfinished = op.Unfinished(o)
	}
	app.PruneDue = argocd.PruneDue(o)
	app.Policy = s.Config.Sync.Rules.Resolve(&app.Subject, s.Scope(o.Namespace))
	if origin := s.Config.LeftOut(policy.Deadlines, s.Subject(applications, o)); origin != "" {
		app.Policy.Mode, app.Policy.ModeOrigin = policy.Off, origin
	}
	return app
}

// Applications lists by namespace and name. Without Argo CD's CRD, the error is "not found".
func (s *Inventory) Applications(ctx context.Context, target apiclient.Target) ([]*Application, error) {
	var apps []*Application
	_, err := s.Client.List(ctx, target, func(o *object.Object) { apps = append(apps, s.Application(o)) })
	slices.SortFunc(apps, func(a, b *Application) int { return cmp.Compare(a.Key().String(), b.Key().String()) })
	return apps, err
}

// LacksArgoCD says whether a list of Applications failed only because their CRD is not installed.
func (s *Inventory) LacksArgoCD(listErr error) bool { return s.NotServed(applications, listErr) }

// Clusters reads the names and addresses of Argo CD's destinations, which only their Secrets hold.
func (s *Inventory) Clusters(ctx context.Context) (clusters argocd.Clusters, err error) {
	secrets := apiclient.Target{Resource: apiclient.Secrets, Namespace: s.Config.ArgoCD.Namespace, Labels: argocd.ClusterSecrets}
	_, err = s.Client.List(ctx, secrets, func(o *object.Object) { clusters = append(clusters, argocd.DecodeCluster(o)) })
	return clusters, err
}
