package status

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/flux"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/rules/deadline"
)

// readFlux returns nothing for a Query by project or destination, which Flux does not have.
func (q Query) readFlux(ctx context.Context, cluster *inventory.Inventory) *inventory.Flux {
	if q.Project+q.Destination != "" {
		return &inventory.Flux{Set: flux.NewSet()}
	}
	return cluster.Flux(ctx, q.Target.Namespace)
}

// addFlux gives a name to Flux only where no Application has it.
func (q Query) addFlux(report *Report, found *inventory.Flux, now time.Time) error {
	selector, err := labels.Parse(q.Target.Labels)
	if err != nil || q.Target.Name != "" && report.Total > 0 {
		return err
	}
	report.fluxRead, report.Notes = slices.Sorted(maps.Keys(found.Read)), append(report.Notes, found.Unread...)
	report.fluxAll = found.Judge(func(r *flux.Resource) bool {
		return slices.Contains([]string{"", r.Namespace}, q.Target.Namespace) && slices.Contains([]string{"", r.Name}, q.Target.Name) && selector.Matches(r.Labels)
	}, now)
	report.Flux = slices.DeleteFunc(slices.Clone(report.fluxAll), func(status flux.Status) bool { return status.State == flux.Ready && !q.Idle })
	return nil
}

// PrintFlux writes a row for each HelmRelease and Kustomization, and then what to do about those that are a cause.
func PrintFlux(to io.Writer, report *Report, now time.Time) error {
	t := newTable(to)
	if len(report.Applications) > 0 {
		t.row()
	}
	t.row("NAMESPACE", "NAME", "STATE", "FOR", "DETAIL")
	// The root of a chain has the advice for all of it, where it is listed.
	shown := map[flux.Key]bool{}
	for _, status := range report.Flux {
		t.row(status.Namespace, status.Kind+"/"+status.Name, string(status.State), status.Age(now), status.Detail)
		shown[status.Key] = status.NeedsAttention()
	}
	for _, status := range report.Flux {
		if status.NeedsAttention() && (status.Root == status.Key || !shown[status.Root]) {
			t.row()
			t.row(status.String() + ": " + status.Fix)
			shown[status.Root] = status.Root.Name != "" // One source may hold up hundreds.
		}
	}
	return t.Flush()
}

func (r *Report) fluxAllClear() string {
	return fmt.Sprintf("Every %s of Flux is ready. There are %d.", strings.Join(r.fluxRead, " and "), len(r.fluxAll))
}

// withFluxRows gives a watch, which has one table, Flux's objects as further rows of it.
func (r *Report) withFluxRows() *Report {
	row := func(status *flux.Status) *Application {
		return &Application{
			Namespace: status.Namespace, Name: status.Kind + "/" + status.Name, State: deadline.State(status.State),
			Revision: status.Revision, StartedAt: status.Since, Detail: status.Detail,
		}
	}
	merged := *r
	merged.Applications = slices.Clone(r.Applications)
	for i := range r.Flux {
		merged.Applications = append(merged.Applications, *row(&r.Flux[i]))
	}
	merged.lookup = func(namespace, name string) *Application {
		for i := range r.fluxAll {
			if each := row(&r.fluxAll[i]); each.Namespace == namespace && each.Name == name {
				return each
			}
		}
		return r.lookup(namespace, name)
	}
	return &merged
}

// fluxWatch follows the collections that one look could read.
type fluxWatch struct {
	first     *inventory.Flux
	informers []*informer.Informer[flux.Resource]
}

func watchFlux(ctx context.Context, cluster *inventory.Inventory, first *inventory.Flux, running *sync.WaitGroup) *fluxWatch {
	w := &fluxWatch{first: first}
	for _, target := range slices.AppendSeq(slices.Clone(first.Sources), maps.Values(first.Read)) {
		each := informer.New(cluster.Client, informer.Options[flux.Resource]{Target: target, Decode: flux.Decode})
		w.informers = append(w.informers, each)
		running.Go(func() { each.Run(ctx) })
	}
	return w
}

// current is the first look until the watches have caught up.
func (w *fluxWatch) current() *inventory.Flux {
	now := *w.first
	now.Set = w.first.Emptied()
	for _, each := range w.informers {
		if !each.HasSynced() {
			return w.first
		}
		for _, resource := range each.Values() {
			now.Add(resource)
		}
	}
	return &now
}
