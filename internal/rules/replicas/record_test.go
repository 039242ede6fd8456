package replicas

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/noop"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

// shop plays the API server for one Deployment under an HPA, with the rules in the order of their route.
type shop struct {
	*fixture
	live object.Object
	// reason is that of the last answer.
	reason report.Reason
}

func newShop(t *testing.T) *shop {
	const helms = "meta.helm.sh/release-name: web"
	return &shop{fixture: newFixture(t, HPA), live: ruletest.Object(t, deployment{count: 7, owner: atSeven.owner, annotations: helms}.String())}
}

// edit changes a write before it is sent.
type edit func(*rules.Request, *rawjson.Patch)

func asks(count int) edit { return sets("/spec/replicas", strconv.Itoa(count)) }

func sets(pointer, value string) edit {
	at, _ := rawjson.ParsePointer(pointer)
	return func(_ *rules.Request, patch *rawjson.Patch) { patch.Add(at, value) }
}

func dryRun(req *rules.Request, _ *rawjson.Patch) { req.DryRun = true }

func dropsRecord(_ *rules.Request, patch *rawjson.Patch) {
	patch.Remove(recordAt)
	patch.Remove(markAt)
}

func (s *shop) edited(req *rules.Request, edits ...edit) object.Object {
	var result rules.Result
	for _, each := range edits {
		each(req, &result.Patch)
	}
	return ruletest.Patched(s.t, req, &result)
}

func (s *shop) begin(manager string, edits ...edit) *rules.Request {
	req := s.request(atSeven, atSeven)
	req.FieldManager, req.Before, req.After = manager, s.live, s.live
	req.After = s.edited(req, edits...)
	return req
}

func (s *shop) admit(req rules.Request) object.Object {
	var all rules.Result
	for i, rule := range []rules.Rule{s.Keep, s.Record, noop.Restore} {
		result := rule(&req)
		all.Patch.Append(&result.Patch)
		req.Restored.Merge(result.Restored)
		if i == 0 {
			req.Deferred, s.reason = result.Deferred, result.Notice.Reason
		}
	}
	return ruletest.Patched(s.t, &req, &all)
}

// store says whether the admitted write differs from the live workload.
func (s *shop) store(req *rules.Request, admitted object.Object) bool {
	if rawjson.Same(nil, s.live.Document, admitted.Document, object.ServerOwned) {
		return false
	}
	if next := strconv.FormatInt(s.live.Generation+1, 10); !req.DryRun {
		s.live = s.edited(&rules.Request{After: admitted}, sets("/metadata/generation", next), sets("/metadata/resourceVersion", rawjson.Quote(next)))
	}
	return true
}

func (s *shop) write(manager string, edits ...edit) bool {
	req := s.begin(manager, edits...)
	return s.store(req, s.admit(*req))
}

// unseen is a write through /scale, or one while the webhook is away.
func (s *shop) unseen(edits ...edit) {
	req := s.begin("", edits...)
	s.store(req, req.After)
}

func (s *shop) wait(d time.Duration) { s.clock.SetTime(s.clock.Now().Add(d)) }

// withoutHPA is the count once the HPA has gone, now.
func (s *shop) withoutHPA() int64 {
	record := deferral.Of(&s.live)
	assert.Equal(s.t, record != nil, s.live.Labels.Has(policy.LabelDeferred))
	if record != nil && (Deferred{Record: record, Field: SpecReplicas, Workload: &s.live, FreedAt: s.clock.Now()}).Judge(s.clock.Now()) == Due {
		return record.Count
	}
	return SpecReplicas.Count(&s.live)
}

func TestWhatIsOwedAfterADeployOf2(t *testing.T) {
	restart := sets("/spec/image", `"restarted"`)
	for name, test := range map[string]struct {
		then     func(*shop)
		want     int64
		recorded bool
	}{
		"nothing":                   {func(*shop) {}, 2, true},
		"a surge":                   {func(s *shop) { s.unseen(asks(70)) }, 70, true},
		"that ends":                 {func(s *shop) { s.unseen(asks(70)); s.unseen(asks(7)) }, 7, true},
		"then any write":            {func(s *shop) { s.unseen(asks(70)); s.write("kubectl-rollout", restart) }, 70, false},
		"then the same deploy":      {func(s *shop) { s.unseen(asks(70)); s.write("helm", asks(2)) }, 2, true},
		"a write that we miss":      {func(s *shop) { s.unseen(restart) }, 7, true},
		"a restart":                 {func(s *shop) { s.write("kubectl-rollout", restart) }, 2, true},
		"one that drops the record": {func(s *shop) { s.write("editor", restart, dropsRecord) }, 2, true},
		"a deploy of 3":             {func(s *shop) { s.write("helm", asks(3)) }, 3, true},
		"a deploy of the live 7":    {func(s *shop) { s.write("helm", asks(7)) }, 7, false},
		"by another tool":           {func(s *shop) { s.write("kubectl-client-side-apply", restart) }, 7, false},
		"a deploy that passes":      {func(s *shop) { s.write("helm", asks(0)) }, 0, false},
		"a dry run of 40":           {func(s *shop) { s.write("kustomize-controller", asks(40), dryRun) }, 2, true},
		"much later":                {func(s *shop) { s.wait(time.Hour) }, 7, true},
		"and then any write":        {func(s *shop) { s.wait(time.Hour); s.write("kubectl-rollout", restart) }, 7, false},
		"a rollback brings an old record": {func(s *shop) {
			old := s.live.Annotations.Get(policy.AnnotationDeferred)
			s.write("helm", asks(3))
			s.write("undo", restart, sets(recordAt.String(), rawjson.Quote(old)))
		}, 3, true},
	} {
		s := newShop(t)
		require.True(t, s.write("helm", asks(2)))
		test.then(s)
		assert.Equal(t, test.want, s.withoutHPA(), name)
		assert.Equal(t, test.recorded, hasRecord(&s.live), name)
	}
}

func TestARepeatIsStoredOnlyToRenewItsRecord(t *testing.T) {
	s := newShop(t)
	assert.True(t, s.write("operator", asks(2)))
	s.wait(deferral.RenewAfter - time.Second)
	assert.False(t, s.write("operator", asks(2)))
	assert.False(t, s.write("operator", asks(2), dropsRecord))
	assert.False(t, s.write("someone"))
	assert.False(t, s.write("someone", dropsRecord))
	s.wait(time.Second)
	assert.True(t, s.write("operator", asks(2)))
	s.wait(time.Hour)
	assert.False(t, s.write("someone"), "a spent record is no reason to store a write")
}

func TestOnlyFluxSeesARecordInADryRunAndOnlyOnce(t *testing.T) {
	s := newShop(t)
	for _, manager := range []string{"argocd-controller", "helm-controller", "kubectl"} {
		assert.False(t, s.write(manager, asks(2), dryRun), manager)
	}
	const flux = "kustomize-controller"
	assert.True(t, s.write(flux, asks(2), dryRun))
	s.write(flux, asks(2))
	s.unseen(asks(9))
	s.wait(time.Hour)
	assert.False(t, s.write(flux, asks(2), dryRun))
	assert.True(t, s.write(flux, asks(3), dryRun))
}

func TestASecondCallForOneWriteLosesNothing(t *testing.T) {
	s := newShop(t)
	// Each write drops what a later webhook puts back.
	write := func(first ...edit) bool {
		req := s.begin("helm", first...)
		req.After = s.admit(*req)
		req.After = s.edited(req, sets("/spec/image", `"app"`))
		return s.store(req, s.admit(*req))
	}
	assert.True(t, write(asks(2), sets("/spec/image", `""`)))
	s.wait(time.Minute)
	assert.False(t, write(asks(2), sets("/spec/image", `""`)))
	assert.False(t, write(asks(2)))
	assert.EqualValues(t, 2, s.withoutHPA())
}

func TestWhatTheAPIServerWouldRefuseIsLeftToIt(t *testing.T) {
	for _, count := range []string{"-1", "3000000000", "2.5", `"two"`} {
		s := newShop(t)
		req := s.begin("helm", sets("/spec/replicas", count))
		assert.Equal(t, req.After, s.admit(*req), count)
	}
}

func TestARecordNeverMakesAWriteTooLarge(t *testing.T) {
	s := newShop(t)
	s.write("helm", asks(2), sets("/metadata/annotations/large", rawjson.Quote(strings.Repeat("x", 256<<10-100))))
	assert.EqualValues(t, 2, SpecReplicas.Count(&s.live))
	assert.False(t, hasRecord(&s.live))
}

func TestAWorkingAutoscalerSoonOverwritesFewerReplicas(t *testing.T) {
	for _, test := range []struct {
		scaler      Autoscaler
		asked, want int
	}{
		{Autoscaler{Active: true}, 2, 7},
		{Autoscaler{State: Failing, Minimum: 3}, 2, 7},
		{Autoscaler{State: Failing, Minimum: 1}, 2, 2},
		{Autoscaler{Active: true}, 12, 12},
	} {
		s := newShop(t)
		test.scaler.Target, s.Autoscalers = web, new(Index)
		s.Autoscalers.Replace(nil, &test.scaler)
		s.write("helm", asks(test.asked))
		assert.EqualValues(t, test.asked, s.withoutHPA())
		s.wait(5 * time.Minute)
		assert.EqualValues(t, test.want, s.withoutHPA(), test)
	}
}

func TestAWriterThatWouldNeverStopIsLetThrough(t *testing.T) {
	const never = 100
	stamp := func(pointer string) func(int) edit {
		return func(i int) edit { return sets(pointer, fmt.Sprintf(`"%d"`, i)) }
	}
	same := func(int) edit { return asks(2) }
	for name, test := range map[string]struct {
		writer string
		also   func(int) edit
		gap    time.Duration
		passes int
	}{
		"a timestamp":            {"operator", stamp("/metadata/annotations/at"), time.Second, 5},
		"now and then":           {"operator", stamp("/metadata/annotations/at"), time.Minute, never},
		"by a deploy tool":       {"helm", stamp("/metadata/annotations/at"), time.Second, never},
		"with real change":       {"operator", stamp("/spec/image"), time.Second, never},
		"Helm rollbacks":         {"helm", same, 10 * time.Second, 8},
		"Helm, once a minute":    {"helm", same, time.Minute, never},
		"the Helm operator":      {"helm-operator", same, time.Second, never},
		"retries":                {"operator", same, time.Second, 25},
		"a burst of reconciles":  {"operator", same, 50 * time.Millisecond, never},
		"self-heal, with pauses": {"argocd-controller", same, 5 * time.Second, never},
	} {
		s, tries := newShop(t), 0
		for SpecReplicas.Count(&s.live) != 2 && tries < never {
			tries++
			s.wait(test.gap)
			s.write(test.writer, asks(2), test.also(tries))
		}
		require.Equal(t, test.passes, tries, name)
		if tries == never {
			continue
		}
		assert.Equal(t, report.Fight, s.reason, name)
		s.unseen(asks(7))
		s.write(test.writer, asks(2))
		assert.EqualValues(t, 2, SpecReplicas.Count(&s.live), "%s: and so is its next try", name)
		s.unseen(asks(7))
		assert.EqualValues(t, 7, SpecReplicas.Count(new(s.admit(*s.begin(test.writer, asks(2), sets("/spec/image", `"new"`))))), "%s: a real deploy is kept", name)
		s.wait(spinPause)
		s.write(test.writer, asks(2))
		assert.Equal(t, report.ReplicasKept, s.reason, name)
	}
}

func TestReviewsThatStoreNothingLetNoWriteThrough(t *testing.T) {
	s := newShop(t)
	s.write("helm", asks(2))
	for i := range 100 {
		s.admit(*s.begin("helm", asks(2)))
		s.admit(*s.begin("operator", asks(2), sets("/metadata/annotations/at", fmt.Sprintf(`"%d"`, i))))
	}
	for _, writer := range []string{"helm", "helm", "operator"} {
		s.write(writer, asks(2))
		assert.EqualValues(t, 7, SpecReplicas.Count(&s.live))
	}
}
