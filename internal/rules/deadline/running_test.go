package deadline

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

func live(progress argocd.Progress) change {
	return func(s *situation) {
		s.cluster.live = map[string]argocd.Progress{"web": progress, "db-migrate": progress}
	}
}

func rollout(told argocd.Progress) change {
	return func(s *situation) {
		s.sync.Awaited = []argocd.Resource{{Kind: "StatefulSet", Name: "db"}, {Group: "argoproj.io", Kind: "Rollout", Name: "web", Progress: told}}
	}
}

func hook(s *situation) {
	s.sync.Awaited = []argocd.Resource{{Group: "batch", Kind: "Job", Name: "db-migrate", Hook: true}}
}

func protecting(globs string) change {
	return func(s *situation) { _ = s.policy.Set(policy.ProtectHooks, globs) }
}

func ceiling(s *situation)       { s.policy.Ceiling = time.Hour }
func seenProtected(s *situation) { s.sync.Record.Protected = true }
func blocked(s *situation)       { s.sync.Wait = argocd.ForWindow }
func open(s *situation)          { s.cluster.windows.Running = argocd.WindowOpen }
func seenUnpaused(s *situation)  { s.sync.Record.ReleasedAt = start }
func skipped(s *situation)       { s.sync.Skipped, s.sync.Wait = true, argocd.ForReconcile }
func filtered(s *situation)      { s.sync.Filtered = true }
func changed(s *situation)       { s.sync.Record.Changed = true }
func stillRunning(s *situation)  { s.sync.Phase = argocd.Running }

func TestWaits(t *testing.T) {
	unknown, hidden := rollout(argocd.ProgressUnknown), rollout(argocd.MaybePaused)
	checkSteps(t, []stepCase{
		{"a Rollout is read while it is awaited", []change{unknown, live(argocd.Unfinished)}, 1, Nothing, "", 1.5},
		{"paused behind another's health", []change{unknown, live(argocd.Paused)}, 10, Remember, report.SyncWaiting, 10.5},
		{"stuck behind another's health", []change{hidden, live(argocd.Unfinished)}, 10, Terminate, report.SyncTimedOut, never},
		{"stuck beside something suspended", []change{paused, live(argocd.Unfinished)}, 1, Remember, "", never},
		{"keeps its clock", []change{paused, seenUnpaused, live(argocd.Unfinished)}, 10, Terminate, report.SyncTimedOut, never},
		{"resumed, with a worker that hangs", []change{paused, seenPaused, live(argocd.Done)}, 20, Remember, "", 20.5},
		{"out of reach, it gets its limit twice", []change{hidden}, 10, Nothing, report.SyncWaiting, 20},
		{"and no more", []change{hidden}, 20, Terminate, report.SyncTimedOut, never},

		{"a fix supersedes a paused canary", []change{paused, seenPaused, supersedes, newer}, 2, Terminate, report.SyncSuperseded, never},
		{"also past a shorter limit", []change{paused, seenPaused, newer, func(s *situation) { s.policy.SupersedeAfter = time.Hour }}, 30, Nothing, report.SyncWaiting, 60},
		{"and a prune confirmation", []change{supersedes, newer, func(s *situation) { s.sync.Wait = argocd.ForPruneAnswer }}, 2, Terminate, report.SyncSuperseded, never},
		{"but not while it could not start", []change{supersedes, newer, window}, 2, Nothing, "", 2.5},

		{"a closed window is read again", []change{blocked, window, seenPaused}, 10, Nothing, report.SyncWaiting, 10.5},
		{"of one that cannot be read, Argo CD is asked", []change{blocked, seenPaused}, 10, Remember, report.SyncWaiting, 10.5},
		{"an open one releases the sync", []change{blocked, open, seenPaused}, 30, Remember, "", 30.5},
		{"which ends if the worker hangs", []change{blocked, open, func(s *situation) { s.sync.Record.ReleasedAt = at(30) }}, 40, Terminate, report.SyncTimedOut, never},

		{"a skipped sync is left alone", []change{skipped, seenPaused, supersedes, newer}, 60, Nothing, report.SyncWaiting, never},
		{"its termination is not hung", []change{terminating, skipped, mayRestart}, 60, Remember, report.SyncWaiting, never},
		{"nor does it stay so", []change{terminating, hung, skipped, seenPaused, mayRestart}, 60, Nothing, report.SyncWaiting, never},
		{"its retry waits", []change{retries, closed, skipped}, 60, Nothing, "", never},
	})
}

func TestAnOrdinarySyncCostsNoCallBeforeItIsDue(t *testing.T) {
	s := given(hook)
	s.next(9)
	assert.Zero(t, s.cluster.reads)
}

func TestProtectedHooks(t *testing.T) {
	protected := protecting("backup, db-*")
	checkSteps(t, []stepCase{
		{"noted at once", []change{hook, protected}, 1, Remember, "", 10},
		{"not terminated", []change{hook, protected, seenProtected}, 999, Nothing, report.SyncWaiting, never},
		{"not superseded", []change{hook, protected, seenProtected, supersedes, newer}, 2, Nothing, report.SyncWaiting, never},
		{"not behind a prune either", []change{hook, protected, func(s *situation) { s.sync.Wait = argocd.ForPruneAnswer }, seenPaused, supersedes, newer}, 2, Nothing, report.SyncWaiting, never},
		{"up to the ceiling", []change{hook, protected, seenProtected, ceiling}, 59, Nothing, report.SyncWaiting, 60},
		{"and no further", []change{hook, protected, seenProtected, ceiling}, 60, Terminate, report.SyncTimedOut, never},
		{"another hook is ended", []change{hook, protecting("backup")}, 10, Terminate, report.SyncTimedOut, never},
		{"a workload of that name too", []change{rollout(argocd.Unfinished), protecting("*")}, 10, Terminate, report.SyncTimedOut, never},
		{"a Job is read past the limit", []change{hook, protected, seenProtected, live(argocd.Unfinished)}, 20, Nothing, report.SyncWaiting, 20.5},
		{"and needs no protection once complete", []change{hook, protected, seenProtected, live(argocd.Done)}, 20, Remember, "", 20.5},
		{"a missed termination is not repeated on it", []change{terminating, stillRunning, hook, protected}, 10, Remember, "", never},
	})
	assert.True(t, given(protected).next(10).Exact, "a hook may start before the termination lands")
	assert.Contains(t, given(hook, protected, ceiling).next(10).Notice.Message, "waits for the protected hook Job/db-migrate. Not terminated while the hook runs, up to maxSyncTimeout (1h).")
	assert.Contains(t, given(hook, protected, ceiling).next(60).Message, "past its 1h limit")
	s := given(hook, protected)
	assert.Equal(t, Waiting, StateOf(&s.app, &s.policy))
}

func TestTheClockAfterAProtectedHook(t *testing.T) {
	for name, test := range map[string]struct {
		given      []change
		ended, due float64
	}{
		"starts again":           {nil, 30, 40},
		"within the ceiling":     {[]change{ceiling}, 55, 60},
		"unless the hook failed": {[]change{func(s *situation) { s.sync.Failing = true }}, 30, 10},
	} {
		s := given(append(test.given, seenProtected)...)
		s.sync.Record = s.next(test.ended).Record
		due, _ := Due(&s.app, &s.policy)
		assert.Equal(t, at(test.due), due, name)
	}
}

func TestEachRevisionHasItsOwnClock(t *testing.T) {
	s := given(terminating, stillRunning, func(s *situation) { s.sync.Untracked, s.sync.Moved = true, true })
	step := s.next(10)
	require.Equal(t, Remember, step.Action)
	s.sync.Record, s.sync.Untracked, s.sync.Moved = step.Record, false, false
	assert.Equal(t, Step{Wake: at(20)}, s.next(10))
	assert.Contains(t, s.next(20).Message, "ran 10m, past its 10m limit")

	assert.Equal(t, Step{Wake: at(12)}, given(func(s *situation) { s.sync.Resolving = true }).next(10))
}

func TestManifestGeneratePaths(t *testing.T) {
	offered := func(s *situation) { s.sync.Record.OfferedAt = at(11) }
	refreshing := func(s *situation) { s.sync.Refreshing = true }
	superseded := func(s *situation) { s.sync.Record.Cause = argocd.Superseded }
	checkSteps(t, []stepCase{
		{"any commit does not supersede", []change{filtered, supersedes, newer}, 5, Nothing, "", 10},
		{"a sign of a change is noted", []change{filtered, supersedes, newer, func(s *situation) { s.controller.ShowedChange = true }}, 1, Remember, "", never},
		{"and does", []change{filtered, supersedes, newer, changed}, 5, Terminate, report.SyncSuperseded, never},
		{"Argo CD is asked afterwards", []change{filtered, closed, newer}, 11, Offer, "", never},
		{"once", []change{filtered, closed, newer, offered}, 11, Nothing, "", never},
		{"not in a hold", []change{filtered, fails, closed, newer}, 11, Nothing, "", never},
		{"not behind a window", []change{filtered, closed, newer, window}, 11, Nothing, "", 11.5},
		{"not during another refresh", []change{filtered, closed, newer, refreshing}, 11, Nothing, "", never},
		{"a retry waits for the answer", []change{filtered, retries, closed, offered, refreshing}, 11.25, Nothing, "", 11.5},
		{"and goes on if that is no", []change{filtered, retries, closed, newer, offered}, 11.25, Retry, report.SyncRetried, never},
		{"but not in a Git outage", []change{filtered, retries, closed, func(s *situation) { s.sync.Unknown = true }}, 60, Nothing, "", never},
		{"a sync superseded in vain starts again", []change{filtered, closed, superseded, newer, offered}, 11.25, Retry, report.SyncRetried, never},
		{"but not over later drift", []change{filtered, closed, superseded, newer, offered}, 60, Nothing, "", never},
	})
	s := given(filtered, retries, closed, newer, offered)
	assert.Equal(t, s.sync.Revision, s.next(60).Revision, "what auto-sync declined might prune everything")
	s.sync.OutOfSync = false
	assert.Equal(t, s.sync.Newer, s.next(60).Revision, "the commit may have been reverted")
	assert.Contains(t, given(filtered, newer).next(10).Message, "the newer v2 syncs if it changes this Application")
}

func TestACancellationIsFinal(t *testing.T) {
	assert.Equal(t, policy.WaitForUpdate, given(retries, orphaned).next(10).Record.Then)
	assert.Equal(t, policy.WaitForUpdate, given(retries, failed, func(s *situation) { s.sync.Record.Requeued = true }).next(10).Record.Then)
	assert.Equal(t, policy.WaitForUpdate, given(retries, failed, func(s *situation) { s.sync.Record.Overwritten = true }).next(10).Record.Then)

	s := given(retries, func(s *situation) { s.sync.Phase = argocd.Terminating })
	s.sync.Record, s.sync.Phase = s.next(1).Record, argocd.Running
	again := s.next(10)
	assert.Equal(t, Terminate, again.Action, "a busy worker overwrote it")
	assert.Empty(t, again.Record.Cause, "it is no timeout")
}

func TestOverwrittenTerminationsAreFew(t *testing.T) {
	for name, recordLasts := range map[string]bool{"with the record": true, "when that is overwritten too": false} {
		s, history, actions := given(mayRestart), new(History), []Action{}
		var step Step
		for range 8 {
			if !recordLasts {
				s.controller.Seen = history.Of(s.app.Key())
			}
			if step = s.next(10); step.Action != Nothing {
				history.Attempt(s.app.Key(), &step)
				if actions = append(actions, step.Action); recordLasts {
					s.sync.Record = step.Record
				}
			}
		}
		assert.Equal(t, []Action{Terminate, Terminate, Terminate, Terminate, Remember}, actions, name)
		assert.Equal(t, report.SyncHung, step.Notice.Reason, name)
		assert.Equal(t, recordLasts, StateOf(&s.app, &s.policy) == Hung, name)
	}
}

func TestAHangBlamesNothingThatWasAwaitedBefore(t *testing.T) {
	assert.Equal(t, "Sync of 9964e4e ran 10m, past its 10m limit.", given(hook, live(argocd.Done)).next(10).Record.Summary)

	for summary, changes := range map[string][]change{
		"Sync of 9964e4e ran 10m, past its 10m limit.":       nil,
		"Sync of 9964e4e ran 10m, past supersedeAfter (2m).": {supersedes, newer},
	} {
		s := given(changes...)
		s.sync.Record, s.sync.Phase = s.next(10).Record, argocd.Terminating
		require.Contains(t, s.sync.Record.Summary, "db-migrate")
		step := s.next(12)
		assert.Equal(t, summary, step.Record.Summary)
		assert.NotContains(t, step.Message, "db-migrate")
	}
}
