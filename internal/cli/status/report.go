package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/flux"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/rules/deadline"
)

// Query says which Applications to show.
type Query struct {
	Target apiclient.Target
	// Idle includes those in which nothing happens.
	Idle bool
	// Project and Destination, if set, keep those of one project, and of one cluster by name or address.
	Project, Destination string
}

// Report is the answer to a Query. Its JSON form is public.
type Report struct {
	Applications []Application `json:"applications"`
	// Flux has the HelmReleases and Kustomizations.
	Flux        []flux.Status `json:"flux,omitempty"`
	Enforcement Enforcement   `json:"enforcement"`
	// Notes are about several Applications at once, or about what could not be read.
	Notes []string `json:"notes,omitempty"`
	// Total counts the idle Applications too.
	Total int `json:"-"`
	// NoArgoCD is true where the Application CRD is not installed.
	NoArgoCD bool `json:"-"`

	// fluxRead has the kinds of Flux that were listed, and fluxAll their matches, the ready ones too.
	fluxRead []string
	fluxAll  []flux.Status
	// hub is true when an Application deploys to another cluster.
	hub bool
	// lookup finds an Application that a watch has left out, or nil for one that is gone.
	lookup func(namespace, name string) *Application
}

// NeedsAttention is true for an Application or an object of Flux that does, and for an install that does not run.
func (r *Report) NeedsAttention() bool {
	return r.Enforcement.State == Down || r.Enforcement.State == NoLeader ||
		slices.ContainsFunc(r.Applications, func(app Application) bool { return app.NeedsAttention() }) ||
		slices.ContainsFunc(r.Flux, func(status flux.Status) bool { return status.NeedsAttention() })
}

// AllClear says what was looked at, for a Report that lists nothing.
func (r *Report) AllClear() string {
	switch {
	case len(r.fluxRead) == 0:
		return r.argoAllClear()
	case r.NoArgoCD:
		return r.fluxAllClear()
	default:
		return r.argoAllClear() + "\n" + r.fluxAllClear()
	}
}

func (r *Report) argoAllClear() string {
	switch {
	case r.NoArgoCD:
		return "This cluster has no Argo CD Applications: their CRD is not installed."
	case r.Total == 0:
		return "No Argo CD Application matches, so none was looked at."
	default:
		return fmt.Sprintf("No sync is running, held or waiting for a retry, among %d Applications.", r.Total)
	}
}

// Read looks at the cluster once. A Query with a name must find exactly one Application, or else objects of Flux.
func (q Query) Read(ctx context.Context, cluster *inventory.Inventory, now time.Time) (Report, error) {
	// Before the list, which can take longer than a Lease lasts.
	enforcement := ReadEnforcement(ctx, cluster, now)
	apps, err := cluster.Applications(ctx, q.Target)
	noArgoCD := cluster.LacksArgoCD(err)
	if err != nil && !noArgoCD {
		return Report{}, err
	}
	report := q.report(ctx, NewReader(cluster), apps, enforcement, now)
	report.NoArgoCD = noArgoCD
	return report, cmp.Or(q.addFlux(&report, q.readFlux(ctx, cluster), now), q.checkName(&report))
}

func (q Query) report(ctx context.Context, reader *Reader, apps []*inventory.Application, enforcement Enforcement, now time.Time) Report {
	report := Report{Applications: []Application{}, Enforcement: enforcement}
	for _, app := range apps {
		if !q.matches(ctx, reader, app) {
			continue
		}
		report.Total, report.hub = report.Total+1, report.hub || app.Remote() != ""
		if !q.Idle && atRest(app) {
			continue // A watch comes here often, with thousands of these.
		}
		status := reader.Describe(ctx, app, now)
		if q.Target.Name != "" {
			reader.ReadAwaited(ctx, app, &status)
		}
		if enforcement.Idle() && !cmp.Or(status.Deadline, status.RetryAt).IsZero() {
			status.Deadline, status.RetryAt, status.unenforced = time.Time{}, time.Time{}, true
		}
		if q.Idle || status.State != deadline.Idle {
			report.Applications = append(report.Applications, status)
		}
	}
	slices.SortFunc(report.Applications, func(a, b Application) int { return cmp.Compare(a.key(), b.key()) })
	report.Notes = reader.SharedDestinations(ctx, report.Applications)
	if q.Destination != "" && reader.clustersErr != nil {
		report.Notes = append(report.Notes, "Argo CD's cluster Secrets could not be read, so --destination matches only a name or address as an Application writes it.")
	}
	return report
}

func (q Query) matches(ctx context.Context, reader *Reader, app *inventory.Application) bool {
	return (q.Project == "" || strings.EqualFold(q.Project, cmp.Or(app.Subject.Project, "default"))) &&
		(q.Destination == "" || reader.clusters(ctx).Same(q.Destination, app.Destination()))
}

func atRest(app *inventory.Application) bool {
	return app.Operation == nil && app.Symptoms == nil && !app.Queued && (!app.AutoSync || app.Stall.Cause == argocd.NoStall)
}

func (a *Application) key() string { return a.Namespace + "/" + a.Name }

func (q Query) checkName(report *Report) error {
	switch name := q.Target.Name; {
	case name == "" || report.Total == 1 || len(report.Flux) > 0:
		return nil
	case report.Total == 0 && len(report.fluxRead) > 0:
		return fmt.Errorf("no Application, HelmRelease or Kustomization is named %q", name)
	case report.NoArgoCD:
		return errors.New("this cluster has no Argo CD Applications: their CRD is not installed")
	case report.Total == 0 && q.Project+q.Destination != "":
		return fmt.Errorf("no Application of that project and destination is named %q", name)
	case report.Total == 0:
		return fmt.Errorf("no Application is named %q", name)
	default:
		return fmt.Errorf("%d namespaces have an Application %q; write it as %s", report.Total, name, report.Applications[0].key())
	}
}
