package sidecar

import (
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/validation"
)

// Template is a workload's pod template. It does not exist for other objects.
func Template(workload *object.Object) object.Object {
	at := policy.PodTemplates[workload.GroupKind()]
	if at == nil {
		return object.Object{}
	}
	return object.Parse(at.In(workload.Document))
}

// CheckTemplate refuses the write that brings a problem into a workload's pod template.
func (r Rule) CheckTemplate(req *rules.Request) rules.Result {
	// A CronJob's run must not fail over a template that was accepted earlier.
	if !r.Enabled && !r.ArgoCD.BoundCalls || req.After.Kind == "Job" && controllerOf(&req.After).Exists() {
		return rules.Result{}
	}
	before, after := Template(&req.Before), Template(&req.After)
	return validation.Refuse(policy.Introduced(&before, &after))
}
