package replicas

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKeep(t *testing.T) {
	keda := func(state State) *Autoscaler { return &Autoscaler{Kind: ScaledObject, State: state, ToZero: true} }
	type kept struct{ more, fewer, toZero, fromZero bool }
	for name, test := range map[string]struct {
		owner *Autoscaler
		want  kept
	}{
		"no autoscaler":            {nil, kept{}},
		"an HPA":                   {&Autoscaler{}, kept{more: true, fewer: true}},
		"an HPA with minimum 0":    {&Autoscaler{ToZero: true}, kept{more: true, fewer: true, fromZero: true}},
		"one that will stay at 0":  {&Autoscaler{ToZero: true, State: Disabled}, kept{fewer: true}},
		"an HPA without metrics":   {&Autoscaler{State: Failing}, kept{fewer: true}},
		"KEDA":                     {keda(Working), kept{true, true, true, true}},
		"KEDA, not Ready":          {keda(Failing), kept{fewer: true, toZero: true}},
		"KEDA, its HPA failing":    {keda(NoMetrics), kept{fewer: true, toZero: true, fromZero: true}},
		"KEDA, paused":             {keda(Paused), kept{}},
		"KEDA, paused at a count":  {keda(PausedAtCount), kept{more: true, fewer: true}},
		"KEDA, paused at 0":        {keda(PausedAtZero), kept{more: true, fewer: true, fromZero: true}},
		"a manager under scaledBy": {&Autoscaler{Kind: Manager, ToZero: true}, kept{more: true, fewer: true, fromZero: true}},
	} {
		keep := func(live, wanted int64) bool { return Write{Live: live, Wanted: wanted, Owner: test.owner}.Keep() }
		assert.Equal(t, test.want, kept{keep(2, 7), keep(7, 2), keep(7, 0), keep(0, 2)}, name)
		assert.False(t, keep(7, 7), name)
	}
	assert.True(t, Write{Live: 7, Wanted: 1, Removed: true}.Keep(), "removed, the HPA on its way")
	assert.True(t, Write{Live: 113, Wanted: 1, Removed: true, Owner: &Autoscaler{Kind: ScaledObject, State: Paused}}.Keep(), "removed while KEDA is paused")
	assert.False(t, Write{Wanted: 1, Removed: true}.Keep(), "removed, at 0")
}
