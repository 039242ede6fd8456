package deadline

import (
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
)

// leastPatience is the shortest time that a worker gets to answer the window question.
const leastPatience = 10 * time.Second

// notePause records a pause at once, since the release may come while the governor is away.
func (s snapshot) notePause(wait argocd.Wait) Step {
	record := s.op.Record
	if record.Waiting && record.WaitsFor == wait {
		return Step{}
	}
	record.Waiting, record.WaitsFor, record.Hung, record.Silence = true, wait, false, ""
	return Step{Action: Remember, Record: record}
}

// noteRelease records the end of a pause, from which the clock starts again.
func (s snapshot) noteRelease() Step {
	record := s.op.Record
	record.Waiting, record.WaitsFor, record.ReleasedAt = false, "", s.stamp()
	record.Hung, record.Silence = false, ""
	if s.op.Wait == argocd.ForWindow && !s.asked() {
		return s.ask(record) // Or a worker that hangs now would pass for blocked when the window closes again.
	}
	return Step{Action: Remember, Record: record}
}

// noteNoPause records that a wait which the Application shows is none, for those who read only that. The clock stays.
func (s snapshot) noteNoPause() Step {
	record := s.op.Record
	record.ReleasedAt = s.op.StartedAt
	return Step{Action: Remember, Record: record}
}

func (s snapshot) ask(record argocd.Record) Step {
	record.AskedAt = s.stamp()
	return Step{Action: Remember, Record: record, Message: argocd.WindowQuestion}
}

func (s snapshot) asked() bool { return s.op.Message == argocd.WindowQuestion }

func (s snapshot) patience() time.Duration { return max(s.controller.Grace, leastPatience) }

func (s snapshot) noteHook() Step {
	record := s.op.Record
	if record.Protected {
		return Step{}
	}
	record.Protected = true
	return Step{Action: Remember, Record: record}
}

// noteHookEnd gives the rest of the sync a full clock, or a long migration would be followed by no
// deploy. A hook that failed earns none: Argo CD's own retries would then never end.
func (s snapshot) noteHookEnd() Step {
	record := s.op.Record
	if record.Protected = false; !s.op.Failing {
		record.HookEndedAt = s.stamp()
	}
	return Step{Action: Remember, Record: record}
}

// noteRevision gives each revision of one operation a clock of its own.
func (s snapshot) noteRevision() Step {
	record := s.op.Tracking()
	if s.op.Moved {
		record = unterminated(record)
		record.MovedAt, record.Changed = s.stamp(), false
	}
	return Step{Action: Remember, Record: record}
}
