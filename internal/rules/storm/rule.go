package storm

import (
	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
)

// maxNameBytes bounds each name that a message repeats.
const maxNameBytes = 200

// Rule finds storms in the writes that it is shown.
type Rule struct {
	limits    policy.StormLimits
	clock     clock.PassiveClock
	fights    *Fights
	helmLoops *HelmLoops
	values    *seenValues
}

// NewRule returns a rule that has seen no write.
func NewRule(limits policy.StormLimits, clock clock.PassiveClock) *Rule {
	return &Rule{
		limits:    limits,
		clock:     clock,
		fights:    NewFights(limits.Limit, limits.Window),
		helmLoops: NewHelmLoops(limits.HelmRepeats, limits.Window),
		values:    newSeenValues(),
	}
}

// Observe records a write, and judges whether it belongs to a Helm loop or a fight.
func (r *Rule) Observe(req *rules.Request) rules.Result {
	setting := settingOf(req)
	switch revision, isRelease := helm.RevisionOf(&req.After); {
	case setting == policy.StormsOff:
	case isRelease:
		return r.cutHelmLoop(req, revision, setting)
	case req.IsUpdate():
		return r.throttleFight(req, setting)
	}
	return rules.Result{}
}

func settingOf(req *rules.Request) policy.Storms {
	return policy.ResolveStorms(req.After.Labels, req.Before.Labels, req.Namespace)
}
