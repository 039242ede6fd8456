package deadline

import (
	"slices"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
)

// Facts are what other objects know better than the Application. Each costs calls, so Next names the
// ones that its decision depends on, and is called again with them.
type Facts struct {
	Windows *argocd.Windows
	// Managed says whether Argo CD takes the Application from the namespace that it is in.
	Managed *bool
	// Progress is ProgressUnknown for a resource that is out of reach.
	Progress map[argocd.Resource]argocd.Progress
}

// Needs names the Facts that are missing.
type Needs struct {
	Windows, Managed bool
	Progress         []argocd.Resource
}

// Any is true when something is missing.
func (n Needs) Any() bool { return n.Windows || n.Managed || len(n.Progress) > 0 }

func (s snapshot) windows() argocd.Windows {
	if s.controller.Windows == nil {
		s.needs.Windows = true
		return argocd.Windows{}
	}
	return *s.controller.Windows
}

// atHome is true in Argo CD's own namespace, where only its admins write.
func (s snapshot) atHome() bool { return s.app.Namespace == s.controller.Namespace }

func (s snapshot) managed() bool {
	if s.atHome() {
		return true
	}
	s.needs.Managed = s.controller.Managed == nil
	return !s.needs.Managed && *s.controller.Managed
}

func (s snapshot) progress(resource argocd.Resource) argocd.Progress {
	progress, known := s.controller.Progress[resource]
	if !known && !slices.Contains(s.needs.Progress, resource) {
		s.needs.Progress = append(s.needs.Progress, resource)
	}
	return progress
}
