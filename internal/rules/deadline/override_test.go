package deadline

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

func TestAnExtendedSync(t *testing.T) {
	extended := func(s *situation) { s.sync.Record.ExtraSeconds, s.sync.Record.ExtendedAt = 7200, at(5) }
	checkSteps(t, []stepCase{
		{"runs past its limit", []change{extended}, 10, Nothing, "", 130},
		{"and is ended at the new one", []change{extended}, 130, Terminate, report.SyncTimedOut, never},
		{"or at the ceiling, whatever its record says", []change{extended, ceiling}, 10, Nothing, "", 60},
		{"is not superseded for as long", []change{extended, supersedes, newer}, 10, Nothing, "", 125},
	})
	s := given(extended)
	assert.Equal(t, report.SyncExtended, s.next(6).Override.Reason)
	assert.Zero(t, s.next(66).Override, "a new leader does not repeat old news")
	assert.Zero(t, given(extended, audit).next(6).Override)
}

func TestExtendSaysWhoAndUntilWhen(t *testing.T) {
	for want, changes := range map[string][]change{
		"its limit is now 40m, which ends at 2026-01-01T12:40:00Z.": nil,
		"its limit is now 40m, counted once the wait is over.":      {paused},
		"it is not superseded before 2026-01-01T12:35:00Z.":         {supersedes, func(s *situation) { s.policy.Timeout = 0 }},
	} {
		s := given(changes...)
		done, err := Extend(&s.app, &s.policy, 30*time.Minute, "alice\x1b", at(5))
		require.NoError(t, err)
		assert.Equal(t, "Sync of 9964e4e was extended by alice ; "+want, done.Notice.Message)
	}
}

func TestALiftedHoldStaysLifted(t *testing.T) {
	s := given(fails, failed)
	done, err := Lift(&s.app, &s.policy, "alice", at(11))
	require.NoError(t, err)
	assert.Contains(t, done.Notice.Message, "The hold was released by alice; the next commit syncs by itself")

	s.sync.Record.HoldLiftedAt = at(11)
	assert.Equal(t, policy.WaitForUpdate, s.next(11).Record.Then)
	assert.Equal(t, report.HoldReleased, s.next(12).Override.Reason)

	s = given(fails, terminating)
	_, err = Lift(&s.app, &s.policy, "alice", at(11))
	require.ErrorContains(t, err, "still being terminated")
}
