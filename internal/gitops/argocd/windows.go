package argocd

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Window is what the sync windows say of a sync.
type Window int

// It is unknown when a project or one of its windows cannot be read.
const (
	WindowUnknown Window = iota
	WindowOpen
	WindowClosed
)

// windowHorizon is how far ahead an opening is looked for. It covers a weekly schedule.
const windowHorizon = 8 * 24 * time.Hour

// maxWindowChecks bounds the look ahead, since an Application can name a project that its own team wrote.
// It is enough to step through the horizon minute by minute with 20 windows.
const maxWindowChecks = 250_000

// Windows is what the sync windows say of an Application at one moment.
type Windows struct {
	// Next is for a sync that would start now, and Running for the one under way, which `syncOverrun` may let finish.
	Next, Running Window
	// Endless is true when no opening is in sight, or a window is invalid and so blocks every sync.
	Endless bool
	// BlockTermination is true before Argo CD 3.5, which leaves a termination unanswered while they are closed.
	BlockTermination bool
}

// WindowsBlockTermination tells an Argo CD before 3.5 by its AppProject CRD, which lacks `syncOverrun`.
func WindowsBlockTermination(crd *object.Object) bool {
	const field = "versions.#(storage==true).schema.openAPIV3Schema.properties.spec.properties.syncWindows.items.properties.syncOverrun"
	return !crd.Spec.Get(field).Exists()
}

// Windows judges the Application by the windows of its project and of the global ones.
// Argo CD has the last word. This only keeps us from queueing what it would block, from taking its
// silence for a hang, and from believing a message that is out of date.
func (a *App) Windows(projects []object.Object, now time.Time) Windows {
	all, valid := a.readWindows(projects)
	blocking := all.blocking(now)
	switch {
	case len(blocking) == 0 && valid:
		return Windows{Next: WindowOpen, Running: WindowOpen}
	case len(blocking) == 0:
		return Windows{Endless: true}
	}
	judged := Windows{Next: WindowClosed, Running: WindowClosed, Endless: !valid || !all.opensSoon(now)}
	overruns := !slices.ContainsFunc(blocking, func(w syncWindow) bool { return !w.overrun })
	if valid && overruns && a.Operation != nil && len(all.blocking(a.Operation.StartedAt)) == 0 {
		judged.Running = WindowOpen
	}
	return judged
}

type syncWindow struct {
	deny, overrun bool
	// exempt is true for a person's sync, under `manualSync`.
	exempt   bool
	schedule cron.Schedule
	duration time.Duration
	zone     *time.Location
}

type syncWindows []syncWindow

func (a *App) readWindows(projects []object.Object) (all syncWindows, valid bool) {
	valid = true
	for i := range projects {
		for _, window := range projects[i].Spec.Get("syncWindows").Array() {
			if !a.inWindow(window) {
				continue
			}
			parsed, ok := parseWindow(window)
			parsed.exempt = a.Operation != nil && a.Operation.Manual && window.Get("manualSync").Bool()
			if valid = valid && ok; ok && (parsed.deny || window.Get("kind").Str == "allow") {
				all = append(all, parsed)
			}
		}
	}
	return all, valid
}

func (a *App) inWindow(window rawjson.Value) bool {
	to := a.Subject.Destination
	given, matched := 0, 0
	for field, names := range map[string][]string{"applications": {a.Name}, "clusters": {to.Server, to.Name}, "namespaces": {to.Namespace}} {
		patterns := window.Get(field).Array()
		if len(patterns) > 0 {
			given++
		}
		if slices.ContainsFunc(patterns, func(pattern rawjson.Value) bool { return globMatches(pattern.Str, names...) }) {
			matched++
		}
	}
	return matched > 0 && (matched == given || !window.Get("andOperator").Bool())
}

func parseWindow(window rawjson.Value) (_ syncWindow, valid bool) {
	text := window.Get("schedule").Str
	if !strings.Contains(text, " ") && strings.Contains(text, "TZ=") {
		return syncWindow{}, false // The parser panics on a zone that no schedule follows.
	}
	schedule, scheduleErr := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(text)
	duration, durationErr := time.ParseDuration(window.Get("duration").Str)
	zone, err := time.LoadLocation(window.Get("timeZone").Str)
	if err != nil {
		zone = time.UTC
	}
	return syncWindow{
		deny: window.Get("kind").Str == "deny", overrun: window.Get("syncOverrun").Bool(),
		schedule: schedule, duration: duration, zone: zone,
	}, scheduleErr == nil && durationErr == nil
}

// startAfter is zero for a date that never comes. As in Argo CD, such a window is always active.
func (w syncWindow) startAfter(at time.Time) time.Time { return w.schedule.Next(at.In(w.zone)) }

// blocking returns the windows that keep a sync from running: the active denials, or else all the allowances.
func (all syncWindows) blocking(at time.Time) syncWindows {
	var denying, idle syncWindows
	allowing := false
	for _, w := range all {
		switch active := w.startAfter(at.Add(-w.duration)).Before(at); {
		case w.deny && active:
			denying = append(denying, w)
		case active:
			allowing = true
		case !w.deny:
			idle = append(idle, w)
		}
	}
	if len(denying) == 0 && !allowing {
		denying = idle
	}
	if !slices.ContainsFunc(denying, func(w syncWindow) bool { return !w.exempt }) {
		return nil
	}
	return denying
}

// opensSoon steps from one change of the blocking windows to the next.
func (all syncWindows) opensSoon(now time.Time) bool {
	for at, checks := now, 0; at.Sub(now) < windowHorizon && checks < maxWindowChecks; checks += len(all) {
		blocking := all.blocking(at)
		if len(blocking) == 0 {
			return true
		}
		changes := make([]time.Time, len(blocking))
		for i, w := range blocking {
			changes[i] = w.nextChange(at)
		}
		next := slices.MinFunc(changes, time.Time.Compare)
		if !next.After(at) {
			return false
		}
		at = next
	}
	return false
}

// nextChange is just after the end of an active denial, or the start of an idle allowance.
func (w syncWindow) nextChange(at time.Time) time.Time {
	if !w.deny {
		return w.startAfter(at).Add(time.Second)
	}
	started := w.startAfter(at.Add(-time.Minute)) // So a freeze written as "* * * * *" takes few steps.
	if !started.Before(at) {
		started = w.startAfter(at.Add(-w.duration))
	}
	return started.Add(w.duration + time.Second)
}
