package webhook

import (
	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/keep"
)

// restoreMode takes an APIService to lie in its Service's namespace, so that its CA is kept exactly
// when the certificate there is.
func (h *handlers) restoreMode(req *rules.Request) policy.Mode {
	namespace := keep.Namespace(&req.After)
	if namespace == req.After.Namespace {
		return h.keepMode(req)
	}
	mode, _ := h.config.ModeOf(policy.Keep, config.Subject{
		Resource: req.Resource, Namespace: namespace, Labels: req.After.Labels, NamespaceLabels: h.namespaces.Labels(namespace),
	})
	return mode
}

// deletionMode is for a write that leaves no object.
func (h *handlers) deletionMode(req *rules.Request) policy.Mode {
	mode, _ := h.config.ModeOf(policy.Keep, config.SubjectOf(req.Resource, &req.Before, req.Namespace))
	return mode
}
