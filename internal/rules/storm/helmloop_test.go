package storm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

// operator writes one release's revisions as Helm does, a second apart.
type operator struct {
	t       *testing.T
	rule    *Rule
	clock   *clocktesting.FakeClock
	setting policy.Storms

	user, values, installed string
	// manifest is followed by a random value, unless steady is set.
	manifest string
	steady   bool
	number   int
	last     rules.Result
}

func newOperator(t *testing.T) *operator {
	rule, clock := newTestRule()
	return &operator{t: t, rule: rule, clock: clock, setting: policy.StormsThrottle, user: ruletest.Controller}
}

func (o *operator) storage(status string) string {
	manifest := o.manifest
	if !o.steady {
		manifest += fmt.Sprint(o.number)
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	fmt.Fprintf(zipper, `{"chart":{},"config":%q,"manifest":%q,"info":{"first_deployed":%q}}`, o.values, manifest, o.installed)
	require.NoError(o.t, zipper.Close())
	return fmt.Sprintf(`{"kind":"ConfigMap","metadata":{"labels":{"owner":"helm","name":"db","version":"%d","status":%q}},"data":{"release":%q}}`,
		o.number, status, base64.StdEncoding.EncodeToString(packed.Bytes()))
}

// run says whether the revision was let through. Without an end, another replica sees that.
func (o *operator) run(begin, end string) bool {
	o.clock.Step(time.Second)
	o.number++
	req := ruletest.Create(o.t, o.storage(begin))
	req.User = o.user
	if o.last = o.rule.Observe(under(o.setting, req)); o.last.Denial != nil {
		o.number--
		return false
	}
	if end != "" {
		require.Zero(o.t, o.rule.Observe(under(o.setting, ruletest.Update(o.t, o.storage(begin), o.storage(end)))))
	}
	return true
}

func (o *operator) upgrade() bool { return o.run("pending-upgrade", "deployed") }

func (o *operator) loop() *operator {
	for i := range 4 {
		require.Equal(o.t, i < 3, o.upgrade())
	}
	return o
}

func TestALoopGetsOneRevisionInTenMinutes(t *testing.T) {
	o, passed := newOperator(t).loop(), 0
	assert.Contains(t, o.last.Notice.Message, "most likely over a random value. It may repeat once in 10m")
	for range 35 {
		if o.clock.Step(time.Minute); o.upgrade() {
			passed++
		}
	}
	assert.Equal(t, 3, passed)
}

func TestWhatPassesDuringALoop(t *testing.T) {
	for name, passes := range map[string]func(*operator) bool{
		"a real change": func(o *operator) bool { o.values = "large"; return o.upgrade() },
		"a person":      func(o *operator) bool { o.user = "ann"; return o.upgrade() },
		"a rollback":    func(o *operator) bool { return o.run("pending-rollback", "deployed") && o.upgrade() },
		"an install":    func(o *operator) bool { return o.run("pending-install", "deployed") },
		"the retry of a repair that failed": func(o *operator) bool {
			o.clock.Step(RepairInterval)
			return o.run("pending-upgrade", "failed") && o.upgrade()
		},
		"a minute after a repair that may have failed": func(o *operator) bool {
			o.clock.Step(RepairInterval)
			repaired := o.run("pending-upgrade", "") && !o.upgrade()
			o.clock.Step(RetryInterval)
			return repaired && o.upgrade()
		},
	} {
		assert.True(t, passes(newOperator(t).loop()), name)
	}
}

func TestWhatIsNoLoop(t *testing.T) {
	for name, passes := range map[string]func(*operator) bool{
		"retries of a failure":               func(o *operator) bool { return o.run("pending-upgrade", "failed") },
		"failures that another replica sees": func(o *operator) bool { return o.run("pending-upgrade", "") },
		"slow repeats":                       func(o *operator) bool { o.clock.Step(3 * time.Minute); return o.upgrade() },
		"Flux":                               func(o *operator) bool { o.manifest = "  helm.toolkit.fluxcd.io/name: db\n"; return o.upgrade() },
		"a person's rollbacks": func(o *operator) bool {
			o.user = ruletest.Controller
			passed := o.run("pending-upgrade", "failed")
			o.user = "ann"
			return passed && o.run("pending-rollback", "deployed")
		},
	} {
		o := newOperator(t)
		for range 10 {
			require.True(t, passes(o), name)
			require.Zero(t, o.last, name)
		}
	}
}

func TestAChartThatRendersTheSameShowsAChangedSubchart(t *testing.T) {
	o := newOperator(t)
	o.steady = true
	assert.NotContains(t, o.loop().last.Notice.Message, "random")
	o.manifest = "from a new subchart"
	assert.True(t, o.upgrade())
}

func TestFailureAndRollbackIsSlowedToOneTryAMinute(t *testing.T) {
	o, tries := newOperator(t), 0
	for o.clock.Since(start) < 5*time.Minute+30*time.Second {
		if o.clock.Step(4 * time.Second); o.run("pending-upgrade", "failed") {
			tries++
			require.True(t, o.run("pending-rollback", "deployed"))
		} else {
			require.Contains(t, o.last.Notice.Message, "rolled back 3 times")
		}
	}
	assert.Equal(t, 3+5, tries)

	o.values = "fixed"
	assert.True(t, o.upgrade())
}

func TestRollbacksWithoutEndAreNamedAndPass(t *testing.T) {
	o := newOperator(t)
	for i := range 6 {
		require.True(t, o.run("pending-rollback", "deployed"))
		assert.Equal(t, i >= 3, strings.Contains(o.last.Notice.Message, "rolled back more than 3 times"), i)
	}
	assert.True(t, o.upgrade())
	assert.Zero(t, o.last)
}

func TestUpgradesThatSucceedAndAreRolledBackAreALoop(t *testing.T) {
	o := newOperator(t)
	for range 3 {
		require.True(t, o.upgrade() && o.run("pending-rollback", "deployed"))
	}
	require.False(t, o.upgrade())
	o.clock.Step(RetryInterval)
	for range 2 {
		assert.True(t, o.upgrade(), "one that stands ends it")
	}
}

func TestReviewsOfAnotherInstallationDoNotCount(t *testing.T) {
	o := newOperator(t).loop()
	o.installed = "2026-01-01T00:00:00.123456789Z"
	assert.True(t, o.upgrade())
}

func TestReportRefusesNothing(t *testing.T) {
	o := newOperator(t)
	o.setting = policy.StormsReport
	for range 4 {
		require.True(t, o.upgrade())
	}
	assert.Equal(t, "sh.helm.release.v1.db", o.last.Notice.Object.Name)
	assert.NotContains(t, o.last.Notice.Message, "may repeat")
}
