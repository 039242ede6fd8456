package doctor

import (
	"fmt"
	"slices"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// destinations says what an install on a hub does not do for the clusters that it deploys to.
func (e *examination) destinations() []Finding {
	var clusters []string
	for i := range e.apps {
		if remote := e.apps[i].Remote(); remote != "" && !e.apps[i].foreign {
			clusters = append(clusters, remote)
		}
	}
	if slices.Sort(clusters); len(clusters) == 0 {
		return nil
	}
	return []Finding{{
		Level: Info,
		Message: fmt.Sprintf("This is a hub, which deploys to %s. Deadlines, retries, holds and the reports of loops work from here. "+
			"Replicas, keep and storms work only where the write is stored, so they need syncgov in each workload cluster. Nothing there was looked at.",
			enumerate(slices.Compact(clusters))),
		Fix: "Install the chart in each, and run syncgov doctor --context CLUSTER. It prints what this cluster's " + argocd.SettingsName + " needs.",
	}}
}

// forTheHub takes the entries that the workloads of a cluster without Argo CD need, and says where they go.
func (e *examination) forTheHub(entries []Finding) []Finding {
	for i := range entries {
		entries[i].Fix = "On the hub: " + entries[i].Fix
	}
	intro := Finding{Level: Info, Message: "Argo CD does not run on this cluster. If a hub deploys here, deadlines need syncgov there, " +
		"and its " + argocd.SettingsName + " needs an entry for each autoscaled kind. The hub was not looked at."}
	if len(entries) == 0 {
		usual := argocd.Difference{
			Object: object.Ref{APIVersion: "apps/v1", Kind: "Deployment"}, Pointers: []rawjson.Pointer{{"spec", "replicas"}},
			Managers: []string{fieldmanager.HPA},
		}
		intro.Fix = "No autoscaled workload here is seen to come from Argo CD. For a Deployment under an HPA, on the hub: " + usual.Remedy()
	}
	return slices.Concat([]Finding{intro}, entries, e.destinations())
}
