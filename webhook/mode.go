package webhook

import (
	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
)

// modeFunc gives a rule's mode for the object as the write leaves it. The API server's selectors
// alone cannot tell, since they match when either version does.
type modeFunc func(*rules.Request) policy.Mode

func (h *handlers) scope(req *rules.Request) policy.Scope { return h.config.Scope(req.Namespace) }

// subject is false for a write that leaves no object, and for one to a subresource.
func subject(req *rules.Request) (config.Subject, bool) {
	return config.SubjectOf(req.Resource, &req.After, req.Namespace), req.After.Exists() && req.Subresource == ""
}

func (h *handlers) modeOf(part policy.Part, req *rules.Request) policy.Mode {
	written, whole := subject(req)
	if !whole {
		return policy.Off
	}
	mode, _ := h.config.ModeOf(part, written)
	return mode
}

// generalMode is for the rules that have no mode or reach of their own.
func (h *handlers) generalMode(req *rules.Request) policy.Mode { return h.modeOf(policy.General, req) }

func (h *handlers) keepMode(req *rules.Request) policy.Mode { return h.modeOf(policy.Keep, req) }

func (h *handlers) deadlinesMode(req *rules.Request) policy.Mode {
	if written, whole := subject(req); !whole || h.config.LeftOut(policy.General, written) != "" {
		return policy.Off
	}
	app := policy.Subject{Labels: req.After.Labels}
	if len(h.config.Sync.Rules.List) > 0 { // Only a rule reads the rest.
		app = argocd.Subject(&req.After)
	}
	return h.config.Sync.Rules.Mode(&app, h.scope(req))
}

// always is for a rule that only follows up on others.
func always(*rules.Request) policy.Mode { return policy.Enforce }

// unlessAudited is for a rule that has nothing to report in audit mode.
func unlessAudited(mode modeFunc) modeFunc {
	return func(req *rules.Request) policy.Mode {
		if mode(req) == policy.Enforce {
			return policy.Enforce
		}
		return policy.Off
	}
}
