package deadline

import (
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/policy"
)

// recheck is how often a sync that depends on such an object is looked at. They are not watched.
const recheck = 30 * time.Second

// observation is what a running sync really waits for. The Application only repeats the worker's
// last report, and shows one health for all its resources.
type observation struct {
	wait argocd.Wait
	// on names the objects that the wait is about.
	on string
	// hook is the protected hook that is running, if any.
	hook     *argocd.Resource
	activity string
	// maybePaused is true when an awaited Rollout is out of reach, and its health is hidden.
	maybePaused bool
	// changesUnseen is true when this may change with no write to the Application.
	changesUnseen bool
}

func (o observation) waitsFor() argocd.Wait { return o.wait.On(sanitized(o.on)) }

// observe reads what the decision depends on. An ordinary sync costs no call until it is due.
func (s snapshot) observe(due bool) observation {
	seen := observation{wait: s.op.Wait, on: s.op.WaitsOn, activity: s.op.Activity}
	switch {
	case !s.op.Requested: // No worker will go on with it.
		seen.wait = argocd.NotWaiting
	case seen.wait == argocd.ForWindow:
		seen.changesUnseen = due
		if seen.wait = s.windowWait(); seen.wait == argocd.NotWaiting {
			seen.activity = ""
		}
	case seen.wait == argocd.ForResume:
		seen.wait = argocd.NotWaiting // Until a resource below confirms it.
	}

	var paused []argocd.Resource
	careful, done := due || s.op.Record.Waiting || s.op.Wait == argocd.ForResume, 0
	for _, awaited := range s.op.Awaited {
		protected, progress := protects(s.policy, awaited), awaited.Progress
		if careful || protected || awaited.IsRollout() {
			if live := s.progress(awaited); live != argocd.ProgressUnknown {
				progress = live
				seen.changesUnseen = seen.changesUnseen || due || awaited.IsRollout()
			}
		}
		switch {
		case progress == argocd.Done:
			done++
		case protected:
			seen.hook = &awaited
		case awaited.Hook || !s.op.Requested:
		case progress == argocd.Paused:
			paused = append(paused, awaited)
		case progress == argocd.MaybePaused:
			seen.maybePaused = true
		}
	}
	if len(paused) > 0 && seen.wait == argocd.NotWaiting {
		seen.wait, seen.on = argocd.ForResume, argocd.Names(paused)
	}
	if done > 0 && done == len(s.op.Awaited) {
		seen.activity = ""
	}
	return seen
}

// windowWait checks Argo CD's word that a window blocks the sync.
func (s snapshot) windowWait() argocd.Wait {
	if s.asked() && s.reached(s.op.Record.AskedAt.Add(s.patience())) {
		return argocd.NotWaiting
	}
	switch windows := s.windows(); {
	case windows.Running == argocd.WindowOpen:
		return argocd.NotWaiting
	case windows.Running == argocd.WindowUnknown || windows.Endless:
		return argocd.ForShutWindow
	default:
		return argocd.ForWindow
	}
}

// recheckAt comes sooner under a short limit, which a pause must not slip through.
func (s snapshot) recheckAt() time.Time {
	if s.policy.Timeout > 0 {
		return s.now.Add(min(recheck, s.policy.Timeout))
	}
	return s.now.Add(recheck)
}

func protects(p *policy.Sync, r argocd.Resource) bool { return r.Hook && p.ProtectHooks.Match(r.Name) }

func forHook(hook argocd.Resource) argocd.Wait {
	return argocd.Wait("the protected hook " + sanitized(hook.String()))
}

// WaitOf says what a running sync waits for, from the Application alone. Where the governor has
// looked further, its record decides.
func WaitOf(app *argocd.App, p *policy.Sync) argocd.Wait {
	op := app.Operation
	record := op.Record
	hook := slices.IndexFunc(op.Awaited, func(r argocd.Resource) bool { return protects(p, r) })
	switch {
	case op.Skipped:
		return argocd.ForReconcile
	case record.Waiting && record.WaitsFor != argocd.NotWaiting:
		return record.WaitsFor
	case op.Wait != argocd.NotWaiting && (record.Waiting || record.ReleasedAt.IsZero()):
		return op.Wait.On(sanitized(op.WaitsOn))
	case record.Waiting:
		return argocd.ForResume.On("")
	case hook >= 0 && (record.Protected || record.HookEndedAt.IsZero()):
		return forHook(op.Awaited[hook])
	default:
		return argocd.NotWaiting
	}
}
