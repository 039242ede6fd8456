package webhook

import (
	"github.com/syncgov/syncgov/internal/kube/room"
	"github.com/syncgov/syncgov/internal/rules/sidecar"
)

func (h *handlers) sidecarRule() sidecar.Injector {
	rule := sidecar.Injector{Rule: sidecar.Rule(h.config.Proxy)}
	if h.client != nil {
		rule.Room = (&room.Reader{Client: h.client}).Read
	}
	return rule
}
