package deadline

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/report"
)

func compared(s *situation) { s.sync.Compared = true }
func tenant(s *situation)   { s.app.Namespace = "team" }
func managed(s *situation)  { s.cluster.managed = true }
func endless(s *situation)  { s.cluster.windows.Endless = true }
func remote(s *situation)   { s.app.Subject.Destination.Name = "prod-eu" }

func TestOnlyAStuckWorkerGetsARestart(t *testing.T) {
	for name, test := range map[string]struct {
		given          []change
		answersRefresh bool
		state          State
		reason         report.Reason
		action         Action
	}{
		"a stuck worker":                      {[]change{compared}, true, Hung, report.SyncHung, Restart},
		"behind a window that never opens":    {[]change{compared, window, endless}, true, Hung, report.SyncHung, Restart},
		"an old Argo CD behind such a window": {[]change{compared, window, endless, oldArgoCD}, true, Hung, report.SyncHung, Nothing},
		"an old one, and an unread project":   {[]change{compared, blocked, oldArgoCD}, true, Hung, report.SyncHung, Nothing},
		"a cluster that is skipped":           {[]change{compared}, false, Blocked, report.SyncWaiting, Nothing},
		"a team's own, with a stuck worker":   {[]change{tenant, managed}, true, Hung, report.SyncHung, Restart},
		"a team's own, which nobody watches":  {[]change{tenant, managed}, false, Blocked, report.SyncWaiting, Nothing},
		"where Argo CD does not look":         {[]change{tenant}, true, Blocked, report.SyncWaiting, Nothing},
		"with a record that says it hangs":    {[]change{tenant, hung}, true, Blocked, report.SyncWaiting, Nothing},
	} {
		s := given(append(test.given, terminating, mayRestart)...)
		assert.NotEqual(t, Restart, s.settle(11).Action, name)
		s.sync.Refreshing = s.sync.Refreshing && !test.answersRefresh
		step := s.settle(12)
		assert.Equal(t, test.action, step.Action, name)
		assert.Equal(t, test.reason, step.Notice.Reason, name)
		assert.Equal(t, test.state, s.state(12), name)
		assert.NotEmpty(t, Advise(&s.app, &s.policy, test.state).Fix, name)
	}
}

func TestAWorkerThatHangsAfterAWindowIsFoundOut(t *testing.T) {
	t.Run("though the window closes again", func(t *testing.T) {
		s := given(blocked, window, seenPaused, open)
		s.settle(30)
		window(s)
		s.settle(35)
		assert.Equal(t, Terminate, s.settle(40).Action)
	})
	for name, changes := range map[string][]change{"that cannot be read": nil, "that never opens": {window, endless}} {
		t.Run(name, func(t *testing.T) {
			s := given(append(changes, blocked)...)
			for _, minute := range []float64{10, 20, 30} {
				s.settle(minute)
				require.Equal(t, argocd.WindowQuestion, s.sync.Message)
				s.sync.Message = "Sync operation blocked by sync window"
				assert.Equal(t, report.SyncWaiting, s.settle(minute+5).Notice.Reason, "a worker that answers is left to wait")
			}
			assert.Equal(t, Blocked, s.state(35))
			s.settle(40)
			s.settle(42)
			assert.Equal(t, Terminate, s.settle(52).Action)
		})
	}
}

func TestALongWaitNeedsAPerson(t *testing.T) {
	for want, changes := range map[string][]change{
		"the protected hook Job/db-migrate": {hook, protecting("db-*")},
		"a person to resume Canary/web":     {paused},
		"a person to confirm pruning Pod/a": {func(s *situation) { s.sync.Wait, s.sync.WaitsOn = argocd.ForPruneAnswer, "Pod/a" }},
		string(argocd.ForReconcile):         {skipped},
	} {
		s := given(changes...)
		s.settle(1)
		assert.Equal(t, Waiting, s.state(29.9), want)
		assert.Equal(t, Blocked, s.state(30), want)
		assert.Equal(t, "has waited over 3 limits for "+want, Advise(&s.app, &s.policy, Blocked).Cause)
		s.sync.Record.ExtraSeconds = 60
		assert.Equal(t, Waiting, s.state(30), "an extension counts")
	}
	s := given(blocked, window)
	s.settle(1)
	assert.Equal(t, Waiting, s.state(3000), "a weekend's freeze ends by itself")
}

func TestAnEndedSyncStaysSoUntilSomethingFollows(t *testing.T) {
	for want, changes := range map[State][]change{
		Ended:  {closed},
		Idle:   {closed, newer, func(s *situation) { s.sync.OutOfSync = false }},
		Failed: {func(s *situation) { s.app.Operation, s.app.Failed = nil, true }},
	} {
		assert.Equal(t, want, given(changes...).state(9999))
	}
}

func TestEveryNoticeOfAHubNamesTheDestination(t *testing.T) {
	for name, changes := range map[string][]change{
		"a timeout": nil, "a wait": {paused}, "a retry": {retries, closed}, "a hang": {terminating}, "a silence": {terminating, tenant},
	} {
		assert.Contains(t, given(append(changes, remote)...).next(60).Notice.Message, "prod-eu", name)
	}
}

func TestAuditReportsWhatEnforcingWouldAndChangesNothing(t *testing.T) {
	for name, changes := range map[string][]change{
		"a wait": {paused}, "a wait that is none": {paused, live(argocd.Unfinished)}, "a hook": {hook, protecting("*")},
		"a hang": {retries, compared, func(s *situation) { s.sync.Phase = argocd.Terminating }},
	} {
		enforced, audited := given(changes...), given(append(changes, audit)...)
		enforced.settle(11)
		enforced.sync.Refreshing = false
		before, step := audited.sync, audited.next(12)
		assert.Equal(t, enforced.settle(12).Notice.Reason, step.Notice.Reason, name)
		assert.Equal(t, Nothing, step.Action, name)
		assert.Equal(t, before, audited.sync, name)
	}
}
