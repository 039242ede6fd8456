package deadline

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

var start = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func at(minutes float64) time.Time { return start.Add(time.Duration(minutes * float64(time.Minute))) }

// situation begins as an automated sync that started at minute 0, with a limit of 10m.
type situation struct {
	app        argocd.App
	sync       argocd.Operation
	policy     policy.Sync
	controller Controller
	cluster    fakeCluster
}

type fakeCluster struct {
	windows argocd.Windows
	managed bool
	live    map[string]argocd.Progress
	reads   int
}

type change func(*situation)

func given(changes ...change) *situation {
	s := &situation{
		app: argocd.App{Ref: object.Ref{Namespace: "argocd", Name: "shop", UID: "1"}, AutoSync: true},
		sync: argocd.Operation{
			Phase: argocd.Running, StartedAt: start, Requested: true, Record: argocd.Record{StartedAt: start},
			Revision: argocd.Revision{"9964e4e0c5d1b7a3f2e8d4c6b0a9f1e3d5c7b2a4"}, Activity: "waiting for hook Job/db-migrate",
		},
		policy: policy.Sync{Mode: policy.Enforce, Settings: policy.Settings{
			Timeout: 10 * time.Minute, OnTimeout: policy.WaitForUpdate, RetryLimit: 3, RetryBackoff: time.Minute,
		}},
		controller: Controller{Namespace: "argocd", Grace: 2 * time.Minute, QuietSince: at(10)},
	}
	s.app.Operation = &s.sync
	for _, apply := range changes {
		apply(s)
	}
	return s
}

// next answers what Next asks, as its caller must.
func (s *situation) next(minute float64) Step {
	controller := s.controller
	controller.Progress = map[argocd.Resource]argocd.Progress{}
	for ; ; s.cluster.reads++ {
		step := Next(&s.app, &s.policy, controller, at(minute))
		if !step.Needs.Any() {
			return step
		}
		if step.Needs.Windows {
			controller.Windows = &s.cluster.windows
		}
		if step.Needs.Managed {
			controller.Managed = &s.cluster.managed
		}
		for _, resource := range step.Needs.Progress {
			controller.Progress[resource] = s.cluster.live[resource.Name]
		}
	}
}

// settle stores the records that the steps at one moment write, and returns the step after them.
func (s *situation) settle(minute float64) Step {
	for {
		step := s.next(minute)
		if step.Action != Remember && step.Action != Refresh {
			return step
		}
		s.sync.Record, s.sync.Message = step.Record, cmp.Or(step.Message, s.sync.Message)
		s.sync.Refreshing = s.sync.Refreshing || step.Action == Refresh
	}
}

func (s *situation) state(minute float64) State { return StateAt(&s.app, &s.policy, at(minute)) }

func audit(s *situation)      { s.policy.Mode = policy.Audit }
func retries(s *situation)    { s.policy.OnTimeout = policy.Retry }
func fails(s *situation)      { s.policy.OnTimeout = policy.Fail }
func supersedes(s *situation) { s.policy.SupersedeAfter = 2 * time.Minute }
func newer(s *situation)      { s.sync.Newer, s.sync.OutOfSync = argocd.Revision{"v2"}, true }
func byPerson(s *situation)   { s.sync.Manual = true }
func manual(s *situation)     { s.app.AutoSync = false }
func deleting(s *situation)   { s.app.Deleting = true }
func orphaned(s *situation)   { s.sync.Requested = false }
func mayRestart(s *situation) { s.controller.MayRestart = true }
func oldArgoCD(s *situation)  { s.cluster.windows.BlockTermination = true }
func hung(s *situation)       { s.sync.Record.Hung = true }

func window(s *situation) {
	s.cluster.windows.Next, s.cluster.windows.Running = argocd.WindowClosed, argocd.WindowClosed
}

// seenPaused has the governor note the pause that the changes before it have set up, or one that is over.
func seenPaused(s *situation) {
	if step := s.next(12); step.Action == Remember && step.Record.Waiting {
		s.sync.Record = step.Record
	}
	s.sync.Record.Waiting = true
}

func paused(s *situation) {
	s.sync.Wait, s.sync.Awaited = argocd.ForResume, []argocd.Resource{{Kind: "Canary", Name: "web", Progress: argocd.Paused}}
}

func terminating(s *situation) {
	s.sync.Phase, s.sync.Annotated = argocd.Terminating, true
	s.sync.Record.Cause, s.sync.Record.TerminatedAt, s.sync.Record.Then = argocd.PastDeadline, at(10), s.policy.OnTimeout
}

func failed(s *situation) {
	terminating(s)
	s.sync.Phase, s.sync.FinishedAt, s.sync.Requested = argocd.Failed, at(10), false
}

func closed(s *situation) {
	failed(s)
	s.sync.Record.Closed, s.sync.Annotated = true, false
}

// never stands for the zero Wake.
const never = -1

type stepCase struct {
	name   string
	given  []change
	minute float64
	action Action
	reason report.Reason
	wake   float64
}

func checkSteps(t *testing.T, cases []stepCase) {
	t.Helper()
	for _, test := range cases {
		step, wake := given(test.given...).next(test.minute), at(test.wake)
		if test.wake == never {
			wake = time.Time{}
		}
		assert.Equal(t, test.action, step.Action, test.name)
		assert.Equal(t, test.reason, step.Notice.Reason, test.name)
		assert.Equal(t, wake, step.Wake, test.name)
	}
}

func TestNext(t *testing.T) {
	checkSteps(t, []stepCase{
		{"before the deadline", nil, 9.9, Nothing, "", 10},
		{"at the deadline", nil, 10, Terminate, report.SyncTimedOut, never},
		{"unlimited", []change{func(s *situation) { s.policy.Timeout = 0 }, paused}, 999, Nothing, "", never},
		{"audit only reports", []change{audit}, 10, Nothing, report.SyncTimedOut, never},
		{"off does not even that", []change{func(s *situation) { s.policy.Mode = policy.Off }}, 10, Nothing, "", never},
		{"a stale record goes first", []change{func(s *situation) { s.app.StaleRecord = true }}, 10, Forget, "", never},
		{"an overwritten termination is repeated", []change{terminating, func(s *situation) { s.sync.Phase = argocd.Running }}, 10, Terminate, report.SyncTimedOut, never},

		{"nothing newer waits", []change{supersedes}, 5, Nothing, "", 10},
		{"something newer waits, but it is young", []change{supersedes, newer}, 1, Nothing, "", 2},
		{"superseded", []change{supersedes, newer}, 2, Terminate, report.SyncSuperseded, never},
		{"a person's sync is not", []change{supersedes, newer, byPerson}, 5, Nothing, "", 10},
		{"nor when the newer one changes nothing", []change{supersedes, newer, func(s *situation) { s.sync.OutOfSync = false }}, 5, Nothing, "", 10},
		{"nor when auto-sync is off", []change{supersedes, newer, manual}, 5, Nothing, "", 10},

		{"a pause is noted", []change{paused}, 1, Remember, "", 10},
		{"and reported at the deadline", []change{paused, seenPaused}, 10, Nothing, report.SyncWaiting, never},
		{"a release is noted", []change{seenPaused}, 30, Remember, "", never},
		{"and starts the clock again", []change{func(s *situation) { s.sync.Record.ReleasedAt = at(30) }}, 31, Nothing, "", 40},

		{"within the grace", []change{terminating}, 11, Nothing, report.SyncTimedOut, 12},
		{"past the grace", []change{terminating}, 12, Remember, report.SyncHung, never},
		{"a person's termination hangs too", []change{func(s *situation) { s.sync.Phase = argocd.Terminating }}, 12, Remember, report.SyncHung, never},
		{"behind a window too", []change{terminating, window}, 12, Remember, report.SyncHung, never},
		{"unless Argo CD answers none there", []change{terminating, window, oldArgoCD, seenPaused}, 60, Nothing, report.SyncWaiting, 60.5},
		{"when that opens, Argo CD is woken", []change{terminating, seenPaused}, 60, Remember, "", never},
		{"and gets its grace", []change{terminating, func(s *situation) { s.sync.Record.ReleasedAt = at(60) }}, 61, Nothing, report.SyncTimedOut, 62},
		{"a removed operation is put back", []change{terminating, orphaned}, 10, Terminate, "", never},
		{"but once only", []change{terminating, orphaned, func(s *situation) { s.sync.Record.Requeued = true }}, 60, Nothing, "", never},
		{"hung stays hung", []change{terminating, hung}, 60, Nothing, report.SyncHung, never},
		{"or asks for a restart", []change{terminating, hung, mayRestart}, 12, Restart, report.SyncHung, never},
		{"never in audit", []change{terminating, hung, mayRestart, audit}, 12, Nothing, report.SyncHung, never},
		{"another's restart serves", []change{terminating, hung, mayRestart, func(s *situation) { s.controller.RestartedAt = at(11) }}, 12, Remember, report.SyncHung, never},

		{"a failure gets our message", []change{failed}, 10, Close, report.SyncTimedOut, never},
		{"a success does not", []change{failed, func(s *situation) { s.sync.Phase = argocd.Succeeded }}, 10, Forget, "", never},
		{"waitForUpdate does nothing", []change{closed}, 60, Nothing, "", never},
		{"retry", []change{retries, closed}, 11.1, Retry, report.SyncRetried, never},
		{"not while a window is closed", []change{retries, closed, window}, 60, Nothing, report.SyncWaiting, 60.5},
		{"not past the limit", []change{retries, closed, func(s *situation) { s.sync.Record.Attempt = 3 }}, 60, Close, report.SyncTimedOut, never},
		{"not over a queued operation", []change{retries, closed, func(s *situation) { s.sync.Requested = true }}, 60, Nothing, "", never},
		{"not when a newer revision will sync", []change{retries, closed, newer}, 60, Close, report.SyncTimedOut, never},
		{"but a person's, when none will", []change{retries, closed, newer, manual, byPerson}, 60, Retry, report.SyncRetried, never},
		{"not after auto-sync was switched off", []change{retries, closed, manual}, 60, Close, report.SyncTimedOut, never},
		{"not during deletion", []change{retries, closed, deleting}, 60, Nothing, "", never},
		{"not for a failure from before the policy", []change{closed, retries}, 60, Nothing, "", never},
		{"a hold outlasts a newer revision", []change{fails, closed, newer}, 60, Nothing, "", never},
	})
}

func TestMessages(t *testing.T) {
	const summary = "Sync of 9964e4e ran 10m30s, past its 10m limit, waiting for hook Job/db-migrate. "
	for want, changes := range map[string][]change{
		"Terminated; the next commit syncs by itself, and Argo CD will not self-heal this Application until then.": nil,
		"Would be terminated; sync again once the cause is fixed.":                                                 {audit, manual},
		"Terminated; the newer v2 comes next.":                                                                     {retries, newer},
		"Terminated; the changed source comes next.":                                                               {newer, func(s *situation) { s.sync.Newer = s.sync.Revision }},
		"Terminated; automated syncs are held, new commits too, until a person syncs (argocd app sync argocd/shop) or runs syncgov release argocd/shop.": {fails, newer},
	} {
		assert.Equal(t, summary+want, given(changes...).next(10.5).Notice.Message)
	}
	assert.Regexp(t, `Terminated; retry 1 of 3 in 1m(\ds)?\.$`, given(retries).next(10).Message)
	assert.NotContains(t, given(func(s *situation) { s.sync.Revision = argocd.Revision{"\x1b[2J"} }).next(10).Message, "\x1b")
}

func TestALapsedRetryOrHoldNeverReturns(t *testing.T) {
	for name, test := range map[string]struct{ announced, lapse change }{
		"a retry, at a newer commit":    {retries, newer},
		"a retry, with auto-sync off":   {retries, manual},
		"a retry, under another policy": {retries, fails},
		"a hold, under another policy":  {fails, retries},
	} {
		step := given(test.announced, closed, test.lapse, func(s *situation) {
			s.sync.Record.Summary, s.sync.Message = "It ran long.", "It ran long. Terminated; retry 1 of 3 in 1m. Argo CD said: no"
		}).next(10)
		require.Equal(t, Close, step.Action, name)
		assert.Regexp(t, `^It ran long\. Terminated; (the newer|the next commit|sync again)[^.]*\. Argo CD said: no$`, step.Message, name)

		asBefore := given(test.announced, closed, func(s *situation) { s.sync.Record = step.Record })
		assert.Zero(t, asBefore.next(999), name)
		assert.Equal(t, Ended, StateOf(&asBefore.app, &asBefore.policy), name)
	}
}

func TestBackoffDoublesWithJitterUpToItsCap(t *testing.T) {
	for attempt, minutes := range map[int]float64{0: 1, 1: 2, 2: 4, 3: 8, 4: 10, 99: 10} {
		s := given(retries, closed, func(s *situation) { s.sync.Record.Attempt, s.policy.RetryLimit = attempt, 100 })
		wake := s.next(10).Wake
		assert.WithinRange(t, wake, at(10+minutes), at(10+1.1*minutes), attempt)
		s.app.UID = "2"
		assert.NotEqual(t, wake, s.next(10).Wake)
	}
}

func TestARestartThatDoesNotHelpIsFollowedByNudgesAndAnother(t *testing.T) {
	s := given(terminating, hung, mayRestart, func(s *situation) { s.controller.Cooldown = 30 * time.Minute })
	restartedAt := at(12)
	for _, pause := range []time.Duration{30 * time.Minute, time.Hour, 2 * time.Hour} {
		s.controller.RestartedAt = restartedAt
		var writes []time.Duration
		now := restartedAt
		for step := (Step{}); step.Action != Restart; step = Next(&s.app, &s.policy, s.controller, now) {
			if now = later(now, step.Wake); step.Action == Remember {
				s.sync.Record, writes = step.Record, append(writes, now.Sub(restartedAt)/time.Second)
			}
			require.Less(t, len(writes), 20)
		}
		assert.Equal(t, []time.Duration{0, 5, 10, 20, 40, 80, 160, pause / time.Second}, writes)
		restartedAt = now.Add(time.Second)
	}
}

func TestStates(t *testing.T) {
	for want, changes := range map[State][]change{
		Running: nil, Waiting: {paused}, Terminating: {terminating}, Hung: {terminating, hung},
		Retrying: {retries, closed}, Holding: {fails, failed}, Ended: {closed, fails},
		Idle: {func(s *situation) { s.app.Operation = nil }},
	} {
		s := given(changes...)
		assert.Equal(t, want, StateOf(&s.app, &s.policy))
	}
}
