package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/syncgov/syncgov/internal/policy"
)

// checkImage finds an install that runs under the chart's default image name.
func (e *examination) checkImage(context.Context) ([]Finding, error) {
	running := e.Running()
	if running == nil || running.Config.Proxy.Image.Assumed {
		return nil, nil
	}
	const repository = policy.DefaultRepository
	image := running.Config.Proxy.Image
	finding := Finding{Fix: "Run make push IMAGE=REGISTRY/syncgov, and helm upgrade with --set image.repository=REGISTRY/syncgov."}
	switch name, _, _ := strings.Cut(image.Name, ":"); {
	case image.PullPolicy == "Never" && strings.TrimSuffix(name, "@sha256") == repository:
		finding.Level = Info
		finding.Message = fmt.Sprintf("The project does not own the name %s, so it is never pulled: "+
			"syncgov and its sidecar start only on nodes where the image was loaded. Set image.repository.", repository)
	case name == repository: // An older chart.
		finding.Level = Warning
		finding.Message = fmt.Sprintf("This install may pull %s, a name that the project does not own, "+
			"so whoever takes it can run code here. Set image.repository.", repository)
	default:
		return nil, nil
	}
	return []Finding{finding}, nil
}
