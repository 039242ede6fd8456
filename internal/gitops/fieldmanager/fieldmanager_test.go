package fieldmanager

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheFirstEntryThatMatchesDecides(t *testing.T) {
	assert.True(t, Is("kubectl-client-side-apply", Deploys))
	assert.False(t, Is("kubectl-edit", Deploys))
	assert.True(t, Is("kubectl-edit", Deploys|ByHand))
	assert.False(t, Is(ArgoCD, ByHand))
	assert.False(t, Is("", ^Trait(0)))
}

func TestNoNameThatATenantChoosesAutoscales(t *testing.T) {
	for _, each := range known {
		if each.traits&Autoscales != 0 {
			assert.NotContains(t, each.name, "*")
			assert.Equal(t, Autoscales, each.traits, each.name)
		}
	}
}
