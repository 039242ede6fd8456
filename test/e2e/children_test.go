package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

func TestChildrenInheritARulesLimit(t *testing.T) {
	t.Parallel()
	for name, create := range map[string]creator{"app-of-apps": byParent, "ApplicationSet": byApplicationSet} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newApp(t, shared.argo)
			a.repository.Commit(manifests.StuckHook, settings("1"))
			ownerSettles := create(a, manifests.Application{Labels: []string{"tier=brief"}})
			a.awaitMessage("Failed", "past its 4s limit")
			a.AwaitCalm(calm, "the Application", func() string { return a.Version(cluster.Applications, a.name) })
			ownerSettles()
		})
	}
}

func TestABadValueInATemplateIsReportedAndCausesNoStorm(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared.argo)
	a.repository.Commit(settings("1"))
	ownerSettles := byApplicationSet(a, manifests.Application{Annotations: limits("ten")})
	a.awaitValue("1")
	assert.Contains(t, a.AwaitEvent(a.name, "InvalidSetting"), `"ten" is not a duration`)
	ownerSettles()

	_, err := a.TryPatch(cluster.Applications, a.name, `{metadata: {annotations: {syncgov.io/retryLimit: many}}}`)
	require.ErrorContains(t, err, "is not a count", "a person is still told at once")
}
