package webhook

import (
	"context"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/scaling"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/replicas"
)

// longestWait bounds the one call that an answer may wait for, well within the shortest webhook timeout.
const longestWait = 400 * time.Millisecond

func newReplicasRule(cfg *config.Config, clock clock.PassiveClock) *replicas.Rule {
	rule := replicas.NewRule(clock)
	rule.HelmScaleHook = cfg.Replicas.HelmScaleHook
	return rule
}

// watchAutoscalers feeds the replicas rule from the manager's cache.
func (h *handlers) watchAutoscalers(mgr manager.Manager) error {
	if !h.config.Replicas.Enabled || h.config.Mode == policy.Off {
		return nil
	}
	cache, err := scaling.On(mgr, h.config)
	if err == nil {
		h.useCache(cache)
	}
	return err
}

func (h *handlers) useCache(cache *scaling.Cache) {
	h.watches = append(h.watches, runByManager{cache})
	h.replicas.Autoscalers, h.replicas.Kinds, h.replicas.Current = &cache.Autoscalers, &cache.Kinds, cache.Current
}

// runByManager is a watch that only readiness has to ask.
type runByManager struct{ *scaling.Cache }

func (runByManager) Run(context.Context) {}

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
