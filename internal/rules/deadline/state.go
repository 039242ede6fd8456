package deadline

import (
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
)

// State is where an Application stands, in one word for metrics and the CLI.
type State string

// The states.
const (
	Idle        State = "idle"
	Running     State = "running"
	Waiting     State = "waiting"
	Terminating State = "terminating"
	Hung        State = "hung"
	Retrying    State = "retrying"
	Holding     State = "held"
	// Blocked is a sync that syncgov will not or cannot end, and that is not going to end by itself.
	Blocked State = "blocked"
	// Ended is a sync that we ended, with nothing to follow but the next commit.
	Ended State = "ended"
	// Failed is Ended for an automated Application's sync that failed by itself.
	Failed State = "failed"
)

// ActiveStates are those in which syncgov has something to do or to refuse.
var ActiveStates = []State{Running, Waiting, Blocked, Terminating, Hung, Retrying, Holding}

// patientLimits is how many of its limits a sync may wait before a person is called.
const patientLimits = 3

// StateAt is StateOf, but that a wait with no end in sight becomes Blocked in time.
func StateAt(app *argocd.App, p *policy.Sync, now time.Time) State {
	state, op := StateOf(app, p), app.Operation
	waits := state == Waiting && WaitOf(app, p) != argocd.ForWindow || state == Terminating && op.Skipped
	if waits && p.Timeout > 0 && now.Sub(clockStart(op))/patientLimits >= limit(op, p) {
		return Blocked
	}
	return state
}

// StateOf names the state of an Application.
func StateOf(app *argocd.App, p *policy.Sync) State {
	switch op := app.Operation; {
	case op == nil || op.Phase.Finished():
		return restingState(app, p)
	case op.Phase != argocd.Terminating && op.Record.Overwritten:
		return Hung
	case op.Phase != argocd.Terminating && WaitOf(app, p) != argocd.NotWaiting:
		return Waiting
	case op.Phase != argocd.Terminating:
		return Running
	case op.Record.Hung:
		return Hung
	case op.Record.Silence != "":
		return Blocked
	default:
		return Terminating
	}
}

func restingState(app *argocd.App, p *policy.Sync) State {
	op := app.Operation
	_, retrying := RetryAt(app, p)
	switch enforced := p.Mode == policy.Enforce; {
	case enforced && retrying:
		return Retrying
	case enforced && Held(app, p):
		return Holding
	case !endedByUs(op) && app.Failed:
		return Failed
	case !endedByUs(op) || op.Requested || app.Deleting:
		return Idle
	case op.Newer != nil && !op.OutOfSync && !op.Filtered: // Git has come to match the cluster, as after a revert.
		return Idle
	default:
		return Ended
	}
}
