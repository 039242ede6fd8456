package storm

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

func newTestRule() (*Rule, *clocktesting.FakeClock) {
	clock := clocktesting.NewFakeClock(start)
	return NewRule(policy.StormLimits{Limit: 5, HelmRepeats: 3, Window: 2 * time.Minute}, clock), clock
}

func under(setting policy.Storms, req *rules.Request) *rules.Request {
	req.Namespace = object.StringMap{{Key: policy.LabelStorms, Value: string(setting)}}
	return req
}

func TestWhoIsNamedAndWhoIsThrottled(t *testing.T) {
	const entry = `managedFields: [{manager: %s, operation: Update, time: "2026-01-01T00:00:00Z", fieldsV1: {"f:data": {}}}]`
	for name, test := range map[string]struct {
		// before and after are metadata. The rule sees only this side of the fight.
		before, after, manager, named string
		refused                       bool
	}{
		"a manager that loses the field": {fmt.Sprintf(entry, "vault"), fmt.Sprintf(entry, "reflector"), "", ruletest.Controller + " and vault", true},
		"a manager alone":                {fmt.Sprintf(entry, "vault"), fmt.Sprintf(entry, "vault"), "", "", false},
		"two Applications": {
			"annotations: {argocd.argoproj.io/tracking-id: 'one:x'}", "annotations: {argocd.argoproj.io/tracking-id: 'two:x'}",
			"argocd-controller", "Application/one and Application/two", true,
		},
		"two Kustomizations": {
			"labels: {kustomize.toolkit.fluxcd.io/name: one}", "labels: {kustomize.toolkit.fluxcd.io/name: two}",
			"kustomize-controller", "Kustomization/one and Kustomization/two", true,
		},
		"Helm": {
			fmt.Sprintf(entry, "vault"), "annotations: {meta.helm.sh/release-name: db}", "helm", "Helm release db and vault", false,
		},
		"the removal of a finalizer":  {fmt.Sprintf(entry, "vault") + ", finalizers: [a, b]", "finalizers: [a]", "", "vault", false},
		"the addition of a finalizer": {fmt.Sprintf(entry, "vault") + ", finalizers: [a]", "finalizers: [a, b]", "", "vault", true},
	} {
		rule, clock := newTestRule()
		var last rules.Result
		for i := range 8 {
			clock.Step(2 * time.Second)
			const version = `{metadata: {resourceVersion: "%d", %s}, data: {key: %s}}`
			req := ruletest.Update(t, fmt.Sprintf(version, i, test.before, "a"), fmt.Sprintf(version, i, test.after, "b"))
			req.FieldManager = test.manager
			last = rule.Observe(under(policy.StormsThrottle, req))
		}
		assert.Equal(t, test.named == "", last.Notice.Message == "", name)
		assert.Contains(t, last.Notice.Message, test.named, name)
		require.Equal(t, test.refused, last.Denial != nil, name)
		if test.refused {
			assert.Equal(t, metav1.StatusReasonTooManyRequests, last.Denial.Reason, name)
		} else {
			assert.NotContains(t, last.Notice.Message, "throttled", name)
		}
	}
}
