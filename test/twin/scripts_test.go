package twin

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/manifests"
)

// scripted are the plans that chance may miss. Those up to the certificates fail on the release 69ebda8.
func scripted(t *testing.T) (plans []*plan) {
	script := func(name string, tool deployTool, rounds ...[]step) {
		p := &plan{name: name, tool: tool, kind: manifests.Deployment}
		for _, round := range rounds {
			p.rounds = append(p.rounds, nil)
			for _, st := range round {
				require.True(t, p.add(st), "%s: %s", name, st)
			}
		}
		plans = append(plans, p)
	}
	round := func(steps ...step) []step { return steps }
	release := func(version int, scaler scalerKind) step {
		return step{action: deploy, manifest: manifest{replicas: 2, version: version, scaler: autoscaler{kind: scaler}, host: "shop", life: fresh}}
	}
	scaleTo := func(count int) step { return step{action: autoscale, count: count} }
	atSeven := func(scaler scalerKind) []step { return round(release(1, scaler), scaleTo(7)) }
	remove := step{action: deleteScaler}

	script("the HPA goes after a surge", kubectl, atSeven(hpa), round(release(2, hpa), scaleTo(70)), round(remove))
	script("KEDA is paused in a surge", helm4, atSeven(scaledObject), round(release(2, scaledObject), scaleTo(70)), round(step{action: pauseScaler}))
	script("the HPA goes after a surge has ebbed", helm3, atSeven(hpa), round(release(2, hpa), step{action: surge, count: 70}), round(remove))
	for name, unstored := range map[string]action{"a refused write": refused, "a dry run of Flux": dryRun, "a review": review} {
		script("the HPA goes after "+name, kubectl, atSeven(hpa), round(step{action: unstored}), round(remove))
	}
	script("a negative count", kubectl, atSeven(hpa), round(step{action: negative}))
	script("Flagger wakes its target", flux, round(release(1, scaledObject), scaleTo(0)), round(step{action: canary, count: 3}))
	script("a tool corrects drift", helm3, atSeven(hpa), round(step{action: correctDrift}))

	certificate := func(life life, host string) []step {
		return round(step{action: deploy, manifest: manifest{replicas: 2, keep: true, life: life, host: host}})
	}
	script("a certificate has expired", helm4, certificate(expired, "shop"), certificate(fresh, "shop"))
	script("a certificate is in its last third", kubectl, certificate(aging, "shop"), certificate(fresh, "shop"))
	script("a certificate gets another name", argoCD, certificate(fresh, "shop"), certificate(fresh, "store"))

	script("a deploy turns autoscaling off at 0", helm4, round(release(1, scaledObject), scaleTo(0)), round(release(2, noScaler)))
	script("the HPA goes after a crash", helm3, atSeven(hpa), nil, nil, round(release(2, hpa)), nil, round(remove))
	script("KEDA leaves 0 while syncgov is away", helm4, round(release(1, scaledObject)), round(scaleTo(0)), nil, nil, nil,
		round(scaleTo(5)), round(release(2, scaledObject)))

	stop, restart := release(2, scaledObject), release(3, hpa)
	stop.manifest.replicas, restart.manifest.replicas = 0, noCount
	for _, tool := range []deployTool{kubectl, argoCD, flux, helm4} {
		script("a 0 is delivered, and leaves the manifest of "+tool.name, tool, atSeven(scaledObject), round(stop), round(step{action: pauseScaler}), round(restart))
	}
	return plans
}

func TestTheDefaultSeedsUseEveryToolAndAction(t *testing.T) {
	var tools []string
	var played []action
	for seed := range uint64(defaultSeeds) {
		p := newPlan(seed+1, defaultRounds)
		tools = append(tools, p.tool.name)
		for _, st := range slices.Concat(p.rounds...) {
			played = append(played, st.action)
		}
	}
	assert.Subset(t, played, actions)
	for _, tool := range deployTools {
		assert.Contains(t, tools, tool.name)
	}
}
