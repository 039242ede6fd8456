package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// Replicas is what becomes of a workload's count.
type Replicas struct {
	Mode
	Count int64 `json:"count"`
	// Autoscaler is what owns the count, if anything does.
	Autoscaler      string `json:"autoscaler,omitempty"`
	AutoscalerState string `json:"autoscalerState,omitempty"`
	// Effect says what happens to a deploy that sets another count.
	Effect   string    `json:"effect,omitempty"`
	Deferred *Deferred `json:"deferred,omitempty"`
}

// Deferred is a count that a deploy asked for and did not get.
type Deferred struct {
	Count int64     `json:"count"`
	Since time.Time `json:"since"`
	// Until is when it lapses, unless the Argo CD sync that asked for it is still running.
	Until time.Time `json:"until"`
}

// replicas returns what it could read beside any error.
func (s *subject) replicas(ctx context.Context) (*Replicas, error) {
	resource := s.kind.GroupResource()
	if !slices.Contains(s.cluster.Scalable(), resource) {
		return nil, nil
	}
	kind, scales, err := s.cluster.WorkloadKind(ctx, resource)
	if !scales {
		return nil, err
	}
	autoscalers, err := s.cluster.Autoscalers(ctx, s.Namespace)
	if err != nil {
		autoscalers = new(inventory.Autoscalers)
	}
	workload := autoscalers.Workload(kind, &s.Object)
	mode, origin := s.cluster.CountMode(workload)
	answer := &Replicas{Mode: Mode{mode, origin}, Count: workload.Count()}
	if err != nil {
		return answer, err
	}
	if answer.Effect = effect(workload, mode); workload.Autoscaler != nil {
		answer.Autoscaler, answer.AutoscalerState = workload.Autoscaler.String(), workload.Autoscaler.State.String()
	}
	answer.Deferred = s.deferred(workload.Count())
	return answer, nil
}

// effect asks the webhook's own decision what it makes of more replicas, and of fewer.
func effect(workload *inventory.Workload, mode policy.Mode) string {
	live, owner := workload.Count(), workload.Autoscaler
	if named := policy.ScaledBy(workload.Annotations); owner == nil && named != nil {
		return fmt.Sprintf("%s names %s, but another writer set this count, so a deploy may change it.", policy.AnnotationScaledBy, strings.Join(named, ", "))
	} else if owner == nil {
		return "No autoscaler targets it, so a deploy sets the count."
	}
	more := replicas.Write{Live: live, Wanted: live + 1, Owner: owner}.Keep()
	fewer := replicas.Write{Live: max(live, 2), Wanted: 1, Owner: owner}.Keep() && live > 0
	switch {
	case mode == policy.Off || !more && !fewer:
		return "A deploy sets the count."
	case mode == policy.Audit:
		return "A deploy sets the count, and syncgov reports where it would have kept the live one."
	case more:
		return "A deploy that sets another count leaves it as it is. Use kubectl scale to override."
	default:
		return "A deploy may raise the count, and not lower it. Use kubectl scale to override."
	}
}

// deferred leaves out a count that can no longer become due.
func (s *subject) deferred(live int64) *Deferred {
	record := deferral.Of(&s.Object)
	if record == nil || record.Spent(&s.Object, live, s.now) {
		return nil
	}
	return &Deferred{Count: record.Count, Since: record.At, Until: record.Until}
}
