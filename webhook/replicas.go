package webhook

import (
	"context"
	"time"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/replicas"
)

// longestWait bounds the one call that an answer may wait for, well within the shortest webhook timeout.
const longestWait = 400 * time.Millisecond

func newReplicasRule(runtime *host.Runtime) *replicas.Rule {
	rule := replicas.NewRule(runtime.Clock)
	rule.HelmScaleHook = runtime.Config.Replicas.HelmScaleHook
	if cache := runtime.Scaling; cache != nil {
		rule.Autoscalers, rule.Kinds, rule.Current = &cache.Autoscalers, &cache.Kinds, cache.Current
	}
	return rule
}

func (h *handlers) replicasMode(req *rules.Request) policy.Mode {
	return h.modeOf(policy.Replicas, req)
}

// scaleMode goes by the autoscaler's labels, since a Scale has none. Where the count would not be
// kept, Helm's conflict is what saves it.
func (h *handlers) scaleMode(req *rules.Request) policy.Mode {
	kind, workload, found := h.replicas.Scaled(req)
	if !found {
		return policy.Off
	}
	scaler := h.replicas.Autoscalers.Owner(replicas.TargetOf(workload))
	if req.FieldManager == replicas.OwnManager ||
		scaler != nil && h.replicas.Current(scaler.Kind) && scaler.Enforced(h.scope(req), h.config.Replicas.Feature) ||
		scaler == nil && h.byNamedScaler(req, kind, workload) {
		return policy.Enforce
	}
	return policy.Off
}

// byNamedScaler reads the workload, as nothing else shows its syncgov.io/scaledBy. That is rare:
// it takes a write to the /scale of a Helm 4 workload that has no autoscaler.
func (h *handlers) byNamedScaler(req *rules.Request, kind replicas.Workload, ref object.Ref) bool {
	if !h.config.Replicas.Enabled || !replicas.MayBeNamedScaler(req) {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), longestWait)
	defer cancel()
	workload, err := h.client.Get(ctx, apiclient.Resource(kind.Resource).Named(ref.Namespace, ref.Name))
	mode, _ := h.config.ModeOf(policy.Replicas, config.SubjectOf(req.Resource, &workload, req.Namespace))
	return err == nil && mode == policy.Enforce && replicas.ByNamedScaler(req, &workload)
}
