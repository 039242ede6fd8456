package deadline

import (
	"errors"
	"fmt"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
)

// newsFor is how long a person's override is worth an Event. The API server keeps one no longer.
const newsFor = time.Hour

// Override is a person's change to what syncgov does with one sync. It lives in that sync's record,
// so it holds under any owner of the Application and touches no later sync.
type Override struct {
	Patch  *rawjson.Patch
	Notice report.Notice
	// Caveat, if any, is for the person alone.
	Caveat string
}

// Extend adds time to the limit of the running sync.
func Extend(app *argocd.App, p *policy.Sync, more time.Duration, user string, now time.Time) (Override, error) {
	op := app.Operation
	switch state := StateOf(app, p); {
	case p.Mode != policy.Enforce:
		return Override{}, fmt.Errorf("its deadlines are in mode %s (%s), so syncgov ends none of its syncs", p.Mode, p.ModeOrigin)
	case app.Queued:
		return Override{}, errors.New("its sync is queued, and the clock has not started")
	case state == Terminating || state == Hung || state == Blocked || op != nil && !op.Phase.Finished() && op.Record.Cause != "":
		return Override{}, errors.New("its sync is already being terminated")
	case state != Running && state != Waiting:
		return Override{}, errors.New("no sync is running")
	case p.Timeout == 0 && p.SupersedeAfter == 0:
		return Override{}, errors.New("its sync has no limit")
	}

	s, before := snapshot{app: app, op: op, policy: p, now: now}, deadlineAt(op, p)
	if s.reached(before) && WaitOf(app, p) == argocd.NotWaiting {
		more += now.Sub(before) // The time counts from now, as when syncgov was away at the deadline.
	}
	extended := *op
	record := &extended.Record
	wanted := min(record.Extension()+more+time.Second-1, policy.MaxDuration).Truncate(time.Second)
	record.ExtraSeconds, record.ExtendedAt, record.By = int64(wanted/time.Second), s.stamp(), sanitized(user)

	var caveat string
	if ceiling := ceilingAt(op, p); !ceiling.IsZero() {
		room, named := ceiling.Sub(before), "the maxSyncTimeout of its rule in sync.rules ("+policy.FormatDuration(p.Ceiling)+")"
		if room <= 0 || s.reached(ceiling) && !op.Record.Waiting {
			return Override{}, errors.New("its sync already has " + named)
		}
		if more > room {
			record.ExtraSeconds, caveat = int64((op.Record.Extension()+room)/time.Second), "That is less than you asked for: it is "+named+"."
		}
	}
	s.op = &extended
	return Override{Patch: app.Remember(*record, ""), Notice: s.extendedNotice(), Caveat: caveat}, nil
}

// Lift ends a hold, after which the sync counts as one under waitForUpdate.
func Lift(app *argocd.App, p *policy.Sync, user string, now time.Time) (Override, error) {
	switch state := StateOf(app, p); state {
	case Holding:
	case Terminating, Hung, Blocked:
		return Override{}, errors.New("its sync is still being terminated, and a hold begins only after that")
	default:
		return Override{}, fmt.Errorf("it is not held; its state is %s", state)
	}
	lifted := *app.Operation
	s := snapshot{app: app, op: &lifted, policy: p, now: now}
	lifted.Record.HoldLiftedAt, lifted.Record.By = s.stamp(), sanitized(user)
	closing := s.close(policy.WaitForUpdate)
	return Override{Patch: app.Amend(closing.Record, closing.Message), Notice: s.liftedNotice()}, nil
}

func (s snapshot) overrideNotice() report.Notice {
	switch {
	case s.op == nil:
	case s.now.Sub(s.op.Record.HoldLiftedAt) < newsFor:
		return s.liftedNotice()
	case s.now.Sub(s.op.Record.ExtendedAt) < newsFor && s.op.Record.HoldLiftedAt.IsZero():
		return s.extendedNotice()
	}
	return report.Notice{}
}

func (s snapshot) extendedNotice() report.Notice {
	record := s.op.Record
	outcome := "its limit is now " + seconds(limit(s.op, s.policy))
	switch {
	case s.policy.Timeout == 0:
		outcome = "it is not superseded before " + clockTime(record.ExtendedAt.Add(record.Extension()))
	case WaitOf(s.app, s.policy) != argocd.NotWaiting:
		outcome += ", counted once the wait is over"
	default:
		outcome += ", which ends at " + clockTime(deadlineAt(s.op, s.policy))
	}
	notice := s.notice(report.SyncExtended, fmt.Sprintf("%s was extended by %s; %s.", s.subject(), sanitized(record.By), outcome))
	notice.Occasion += record.ExtendedAt.Format(time.RFC3339Nano)
	return notice
}

func (s snapshot) liftedNotice() report.Notice {
	outlook := s.outlook(argocd.Record{Then: policy.WaitForUpdate})
	return s.notice(report.HoldReleased, fmt.Sprintf("The hold was released by %s; %s.", sanitized(s.op.Record.By), outlook))
}

func clockTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }
