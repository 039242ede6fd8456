package stuck

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/deadline"
)

const day = 24 * time.Hour

var (
	deployed = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	limits   = policy.StormLimits{Limit: 5, Window: 2 * time.Minute}
	hourly   = &policy.Sync{Mode: policy.Enforce, Settings: policy.Settings{Timeout: time.Hour}}
)

// history plays Argo CD's writes to an observer who sees each of them.
type history struct {
	now    time.Time
	heal   argocd.SelfHeal
	series Series
}

func newHistory() *history {
	return &history{now: deployed, heal: argocd.SelfHeal{DeployedAt: deployed, Revision: "9964e4e", Resources: "Deployment/web"}}
}

func (h *history) see() { h.series = h.series.Observe(&h.heal, limits.Window, h.now) }

func (h *history) verdict() Verdict {
	return Judge(&argocd.Symptoms{SelfHeal: &h.heal}, h.series, hourly, limits, h.now)
}

func (h *history) atFirstSight() Verdict {
	return JudgeOnce(&argocd.Symptoms{SelfHeal: &h.heal}, hourly, limits, h.now)
}

func (h *history) driftAfter(inSync time.Duration) {
	if h.now = h.now.Add(inSync); h.heal.Count > 0 {
		h.heal.Drifted = true
		h.see()
	}
}

func (h *history) queueAfter(backoff time.Duration) {
	h.now = h.now.Add(backoff)
	h.heal.Count, h.heal.StartedAt, h.heal.FinishedAt, h.heal.Drifted = h.heal.Count+1, time.Time{}, time.Time{}, false
	h.see()
}

func (h *history) finish() {
	h.heal.StartedAt = h.now
	h.see()
	h.now = h.now.Add(time.Second)
	h.heal.FinishedAt = h.now
	h.see()
}

func (h *history) repeat(times int, inSync, backoff time.Duration) *history {
	for range times {
		h.driftAfter(inSync)
		h.queueAfter(backoff)
		h.finish()
	}
	return h
}

func TestWhatIsALoop(t *testing.T) {
	for name, test := range map[string]struct {
		history *history
		want    deadline.State
	}{
		"undone at once":                    {newHistory().repeat(5, time.Second, 0), SelfHealLoop},
		"one short of the limit":            {newHistory().repeat(4, time.Second, 0), ""},
		"at Argo CD's longest backoff":      {newHistory().repeat(5, time.Second, 5*time.Minute), SelfHealLoop},
		"undone each minute":                {newHistory().repeat(5, time.Minute, 0), SelfHealLoop},
		"daily drift":                       {newHistory().repeat(20, day, 0), ""},
		"drift that waits out the backoff":  {newHistory().repeat(20, 3*time.Minute, 2*time.Minute), ""},
		"daily drift, then two quick edits": {newHistory().repeat(20, day, 0).repeat(2, time.Second, 5*time.Minute), ""},
		"daily drift, then a loop":          {newHistory().repeat(20, day, 0).repeat(4, time.Second, 5*time.Minute), SelfHealLoop},
		"a loop, then daily drift":          {newHistory().repeat(9, time.Second, 0).repeat(1, day, 0), ""},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, test.want, test.history.verdict().State) })
	}
}

func TestALoopKeepsItsStateAndOccasionThroughEachHeal(t *testing.T) {
	h := newHistory().repeat(5, time.Second, time.Minute)
	first := h.verdict()
	assert.Equal(t, report.SelfHealLoop, first.Notice.Reason)
	assert.Contains(t, first.Notice.Message, "self-healed 9964e4e 5 times in a row, applying Deployment/web again")

	h.driftAfter(time.Second)
	assert.Equal(t, first.Notice.Occasion, h.atFirstSight().Notice.Occasion, "a new leader repeats no Event")
	h.queueAfter(5 * time.Minute)
	assert.Equal(t, first.Detail, h.verdict().Detail)
	h.finish()
	assert.Equal(t, first.Notice.Occasion, h.verdict().Notice.Occasion)

	h.repeat(1, day, 0).repeat(4, time.Second, 0)
	assert.Equal(t, SelfHealLoop, h.verdict().State)
	assert.NotEqual(t, first.Notice.Occasion, h.verdict().Notice.Occasion)
}

func TestALoopEndsByTimeAlone(t *testing.T) {
	undone := newHistory().repeat(5, time.Second, 0)
	undone.driftAfter(0)
	for name, test := range map[string]struct {
		history *history
		after   time.Duration
	}{
		"a quick one, in sync":     {newHistory().repeat(5, time.Second, 0), shortestQuiet},
		"a slow one, in sync":      {newHistory().repeat(5, time.Second, 5*time.Minute), limits.Window},
		"Argo CD has stopped work": {undone, longestBackoff},
	} {
		t.Run(name, func(t *testing.T) {
			h := test.history
			assert.Equal(t, h.now.Add(test.after), h.verdict().Wake)
			h.now = h.verdict().Wake
			assert.Zero(t, h.verdict())
		})
	}
}

func TestALoopAtFirstSight(t *testing.T) {
	assert.Equal(t, SelfHealLoop, newHistory().repeat(5, time.Second, 0).atFirstSight().State, "the heals crowd since the deploy")
	assert.Zero(t, newHistory().repeat(20, day, 0).atFirstSight())

	h := newHistory().repeat(1, day, 0).repeat(9, time.Second, 5*time.Minute)
	h.series = Series{}
	h.see()
	assert.Zero(t, h.verdict(), "in sync, it may be occasional drift")
	h.driftAfter(time.Second)
	assert.Equal(t, SelfHealLoop, h.verdict().State)
	h.now = h.now.Add(day)
	assert.Zero(t, h.atFirstSight())
}

func TestAnOldCountIsNotInherited(t *testing.T) {
	h := newHistory().repeat(20, day, 0)
	h.series = After(&h.heal)
	assert.Zero(t, h.repeat(4, time.Second, 0).verdict())
	assert.Equal(t, SelfHealLoop, h.repeat(1, time.Second, 0).verdict().State)
}

func TestAResetCountBeginsANewSeries(t *testing.T) {
	h := newHistory().repeat(9, time.Second, 0)
	h.heal.Count = 0
	assert.Zero(t, h.repeat(4, time.Second, 0).verdict())
}

func TestDeletion(t *testing.T) {
	deleting := &argocd.Symptoms{Deletion: &argocd.Deletion{
		Since: deployed, Finalizers: []string{"a.example/one", "b.example/two"}, Obstacle: "Argo CD says: \x1b[2Jno" + strings.Repeat("o", 5000),
	}}
	due := deployed.Add(time.Hour)
	assert.Equal(t, Verdict{Wake: due}, JudgeOnce(deleting, hourly, limits, due.Add(-time.Second)))
	assert.Zero(t, JudgeOnce(deleting, &policy.Sync{Mode: policy.Enforce}, limits, due.Add(day)), "unlimited")
	assert.Zero(t, JudgeOnce(deleting, &policy.Sync{Mode: policy.Off, Settings: hourly.Settings}, limits, due))
	assert.Zero(t, JudgeOnce(nil, hourly, limits, due))

	verdict := JudgeOnce(deleting, hourly, limits, due.Add(2*time.Second))
	assert.Regexp(t, `^Deletion has run 1h\S*2s, past its 1h limit: Argo CD says:  \[2Jno+\.+ Finalizers: a.example/one, b.example/two\.`, verdict.Notice.Message)
	assert.Less(t, len(verdict.Notice.Message), 1024)
	assert.Equal(t, DeletionStuck, verdict.Over(deadline.Holding))
	assert.Equal(t, deadline.Hung, verdict.Over(deadline.Hung))
	assert.True(t, NeedsPerson(verdict.State))
	assert.False(t, NeedsPerson(new(Verdict).Over(deadline.Running)))
}
