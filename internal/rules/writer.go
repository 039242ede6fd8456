package rules

import (
	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/object"
)

// WriterManager is the writer's name in managedFields. Where the client named none, the API server
// took one from its user agent, which shows only as the newest entry.
func (r *Request) WriterManager() string {
	if r.FieldManager != "" {
		return r.FieldManager
	}
	var newest object.ManagedFieldsEntry
	for _, entry := range r.After.Entries {
		if entry.Applies || entry.Subresource != "" {
			continue
		}
		was := object.Find(r.Before.Entries, entry.Manager)
		gained := was == nil || len(was.Fields) < len(entry.Fields)
		if entry.Time > newest.Time || entry.Time == newest.Time && gained { // Times are in whole seconds.
			newest = entry
		}
	}
	return newest.Name
}

// ByDeployTool is true for a write that brings a rendered manifest.
func (r *Request) ByDeployTool() bool {
	manager := r.WriterManager()
	return fieldmanager.Is(manager, fieldmanager.Deploys) || helm.Wrote(&r.After, manager)
}
