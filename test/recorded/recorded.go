// Package recorded holds objects as a real API server and real Argo CD 3.6 wrote them, for the
// tests and benchmarks that run without either.
package recorded

import (
	_ "embed"
	"fmt"
	"strings"
)

// StuckApplication is an Application whose automated sync waits for a PreSync Job.
//
//go:embed stuck-application.json
var StuckApplication string

// Deployment was applied by Flux's field manager with 2 replicas, and an HPA has scaled it to 7.
//
//go:embed deployment.json
var Deployment string

// DeploymentReapplied is what admission sees when the same manifest is applied to Deployment again.
//
//go:embed deployment-reapplied.json
var DeploymentReapplied string

// Application is StuckApplication, grown to about size bytes with more resources in its status.
func Application(size int) string {
	var resources strings.Builder
	for i := 0; len(StuckApplication)+resources.Len() < size; i++ {
		fmt.Fprintf(&resources, `{"group":"apps","kind":"Deployment","name":"service-%d","namespace":"shop","status":"Synced","version":"v1"},`, i)
	}
	at := strings.LastIndex(StuckApplication, `"resources":[{"kind":"ConfigMap"`) + len(`"resources":[`)
	return StuckApplication[:at] + resources.String() + StuckApplication[at:]
}
