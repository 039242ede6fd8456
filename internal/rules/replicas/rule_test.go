package replicas

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime/schema"
	testclock "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// deployment is one version of Deployment/web.
type deployment struct {
	count, generation, second int
	// owner is a field manager. The suffix /scale or /apply says how it wrote.
	owner, image, annotations string
	unmarked                  bool
}

func (d deployment) String() string {
	entries, labels := `{manager: other, operation: Update, fieldsV1: {"f:metadata": {}}}`, "app.kubernetes.io/instance: web"
	if name, how, _ := strings.Cut(d.owner, "/"); name != "" {
		entries += fmt.Sprintf(`, {manager: %s, %s, time: %q, fieldsV1: {"f:spec": {"f:replicas": {}}}}`, name,
			map[string]string{"": "operation: Update", "scale": "operation: Update, subresource: scale", "apply": "operation: Apply"}[how],
			noon.Add(time.Duration(d.second)*time.Second).Format(time.RFC3339))
	}
	if d.unmarked {
		labels = "app: web"
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment,
metadata: {namespace: shop, name: web, uid: u1, generation: %d, labels: {%s}, annotations: {a: b, %s}, managedFields: [%s]},
spec: {replicas: %d, image: %s}}`, max(1, d.generation), labels, d.annotations, entries, d.count, cmp.Or(d.image, "app"))
}

func lastApplied(spec string) string {
	return fmt.Sprintf(`%s: '{"spec":{%s}}'`, object.LastApplied, spec)
}

var atSeven = deployment{count: 7, owner: "kube-controller-manager/scale"}

type fixture struct {
	*Rule
	t     *testing.T
	clock *testclock.FakePassiveClock
}

func newFixture(t *testing.T, scalers ...ScalerKind) *fixture {
	f := &fixture{t: t, clock: testclock.NewFakePassiveClock(noon)}
	f.Rule = NewRule(f.clock)
	f.HelmScaleHook = true
	for _, kind := range scalers {
		f.Autoscalers.Replace(nil, &Autoscaler{Kind: kind, Name: "web", Target: web, ToZero: kind != HPA})
	}
	return f
}

// request names a field manager for an apply alone, as a controller's update does not.
func (f *fixture) request(before, after deployment) *rules.Request {
	req := ruletest.Update(f.t, before.String(), after.String())
	req.Resource, req.FieldManager = schema.GroupResource{Group: "apps", Resource: "deployments"}, ""
	if name, applies := strings.CutSuffix(after.owner, "/apply"); applies {
		req.FieldManager = name
	}
	return req
}

// outcome is the count after a write, and its owners.
func (f *fixture) outcome(req *rules.Request) (string, rules.Result) {
	result := f.Keep(req)
	req.Restored = result.Restored
	patched := ruletest.Patched(f.t, req, &result)
	return strings.TrimSpace(fmt.Sprint(SpecReplicas.Count(&patched), " ", ownerNames(patched.Entries))), result
}

func ownerNames(entries []object.ManagedFieldsEntry) string {
	var names []string
	for _, owner := range SpecReplicas.owners(entries) {
		names = append(names, owner.Name)
	}
	return strings.Join(names, " ")
}

func TestWhoseCountAWriteLeaves(t *testing.T) {
	const named = "syncgov.io/scaledBy: 'cpa, downscaler'"
	hpa, rollout := []ScalerKind{HPA}, []ScalerKind{HPA, Rollout}
	for name, test := range map[string]struct {
		scalers       []ScalerKind
		before, after deployment
		want          string
		owed          bool
	}{
		"the autoscaler's":                  {hpa, atSeven, deployment{count: 2, owner: "flux/apply"}, "7 kube-controller-manager", true},
		"Helm 4 stays the owner":            {hpa, atSeven, deployment{count: 2, owner: "helm/apply"}, "7 helm", true},
		"no autoscaler":                     {nil, atSeven, deployment{count: 2, owner: "flux/apply"}, "2 flux", false},
		"no deploy tool":                    {hpa, deployment{count: 7, unmarked: true}, deployment{count: 2, owner: "op", unmarked: true}, "2 op", false},
		"a dropped field is not owed":       {hpa, deployment{count: 7, annotations: lastApplied(`"replicas":2`)}, deployment{count: 1, owner: "kubectl", annotations: lastApplied("")}, "7", false},
		"but at 0 it is":                    {[]ScalerKind{ScaledObject}, deployment{annotations: lastApplied(`"replicas":2`)}, deployment{count: 1, owner: "kubectl", annotations: lastApplied("")}, "0", true},
		"Rollouts scales down":              {hpa, atSeven, deployment{count: 3, owner: "rollouts-controller"}, "3 rollouts-controller", false},
		"Flagger comes back from 0":         {[]ScalerKind{ScaledObject}, deployment{}, deployment{count: 1, owner: "flagger"}, "1 flagger", false},
		"and goes there":                    {[]ScalerKind{ScaledObject}, atSeven, deployment{owner: "flagger"}, "0 flagger", false},
		"under any name":                    {rollout, atSeven, deployment{count: 3, owner: "controller"}, "3 controller", false},
		"and leaves Helm 4 the owner":       {rollout, deployment{count: 4, owner: "helm/apply"}, deployment{owner: "rollouts-controller"}, "0 helm", false},
		"a deploy still does not":           {rollout, atSeven, deployment{count: 3, owner: "helm"}, "7 kube-controller-manager", true},
		"a Rollout holds its source at 0":   {rollout, deployment{owner: "rollouts-controller"}, deployment{count: 4, owner: "helm"}, "0 rollouts-controller", true},
		"and not above":                     {[]ScalerKind{Rollout}, deployment{count: 2, owner: "rollouts-controller"}, deployment{count: 4, owner: "helm"}, "4 helm", false},
		"a named scaler passes an HPA":      {hpa, atSeven, deployment{count: 1, owner: "downscaler", annotations: named}, "1 downscaler", false},
		"its count is kept":                 {nil, deployment{count: 12, owner: "cpa/scale"}, deployment{count: 1, owner: "helm", annotations: named}, "12 cpa", true},
		"its 0 is kept, with no owner":      {hpa, deployment{}, deployment{count: 3, owner: "helm/apply", annotations: named}, "0", true},
		"its 0 takes Helm 4's claim away":   {nil, deployment{count: 3, owner: "helm/apply"}, deployment{owner: "downscaler", annotations: named}, "0", false},
		"a deploy's own 0 is not its count": {nil, deployment{owner: "helm/apply"}, deployment{count: 3, owner: "helm/apply", annotations: named}, "3 helm", false},
		"nor is one that it never set":      {nil, deployment{count: 1, owner: "helm"}, deployment{count: 3, owner: "helm", annotations: named}, "3 helm", false},
		"the annotation is removed":         {nil, deployment{count: 12, owner: "cpa/scale", annotations: named}, deployment{count: 1, owner: "helm"}, "1 helm", false},
	} {
		f := newFixture(t, test.scalers...)
		got, result := f.outcome(f.request(test.before, test.after))
		assert.Equal(t, test.want, got, name)
		assert.Equal(t, test.owed, result.Deferred != nil, name)
	}
}

func TestANamespaceLabelCoversAnyWorkload(t *testing.T) {
	f := newFixture(t, HPA)
	req := f.request(deployment{count: 7, unmarked: true}, deployment{count: 2, owner: "op", unmarked: true})
	req.Namespace = object.StringMap{{Key: "syncgov.io/replicas", Value: "enforce"}}
	_, result := f.outcome(req)
	assert.Equal(t, "spec.replicas stays 7, not 2: HorizontalPodAutoscaler/web owns it. Use kubectl scale to override.", result.Notice.Message)
}

func TestWithABrokenWatchItStandsAsideAndSaysSo(t *testing.T) {
	f := newFixture(t, HPA)
	f.Current = func(kind ScalerKind) bool { return kind != HPA }
	got, result := f.outcome(f.request(atSeven, deployment{count: 2, owner: "helm"}))
	assert.Equal(t, "2 helm", got)
	assert.Contains(t, result.Warnings[0], "watch is broken")
}

func TestACountThatKeepHasPutBackIsLeftAlone(t *testing.T) {
	f := newFixture(t, HPA)
	req := f.request(atSeven, deployment{count: 2, owner: "helm"})
	req.Restored.Values = []rawjson.Pointer{{"spec"}}
	assert.Zero(t, f.Keep(req))
}

func TestArgoCDIsToldTheManagersOrElseThePointer(t *testing.T) {
	f := newFixture(t, ScaledObject)
	_, result := f.outcome(f.request(atSeven, deployment{count: 2, owner: "argocd-controller/apply"}))
	assert.Equal(t, []string{"kube-controller-manager", "keda"}, result.Difference.Managers)
	_, result = f.outcome(f.request(deployment{}, deployment{count: 2, owner: "argocd-controller/apply"}))
	assert.Nil(t, result.Difference.Managers)
}

func TestWhoOwnsTheCountAfterAWriteToScale(t *testing.T) {
	for _, test := range []struct {
		owner, writer string
		count         int
		want          string
	}{
		{"helm/apply", "keda", 3, "helm"},
		{"flux/apply", "keda", 3, "keda"},
		{"helm/apply", OwnManager, 3, "helm"},
		{"kubectl-create", OwnManager, 3, ""},
		{"keda/scale", OwnManager, 7, ""},
		{"kubectl/scale", OwnManager, 7, "kubectl"},
	} {
		f := newFixture(t, HPA)
		req := f.request(deployment{count: 7, owner: test.owner}, deployment{count: test.count, owner: test.writer + "/scale"})
		req.Subresource, req.FieldManager = "scale", test.writer
		result := f.AssignScale(req)
		assert.Equal(t, test.want, ownerNames(ruletest.Patched(t, req, &result).Entries), test)
	}
}
