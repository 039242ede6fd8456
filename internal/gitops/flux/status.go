package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/syncgov/syncgov/internal/policy"
)

// State is where a Resource stands.
type State string

// The states in which nobody has to act.
const (
	Ready       State = "ready"
	Reconciling State = "reconciling"
	Waiting     State = "waiting"
	Suspended   State = "suspended"
	Deleting    State = "deleting"
)

// The states that need a person.
const (
	Stalled       State = "stalled"
	Failing       State = "failing"
	Stuck         State = "stuck"
	Blocked       State = "blocked"
	DeletionStuck State = "deletion-stuck"
)

const (
	// patience is how long a controller may take to notice a change, or a source to come.
	patience = 5 * time.Minute
	// longest bounds any one step. A Kustomization's timeout defaults to its interval, which may be a day.
	longest = time.Hour
	// timeoutsPerStep allows for Helm, which gives the whole timeout to each hook and then to the release.
	timeoutsPerStep = 3
	ownFinalizer    = "finalizers.fluxcd.io"
)

// Status is the verdict on a Resource. Its JSON form is public.
type Status struct {
	Key
	State    State  `json:"state"`
	Revision string `json:"revision,omitempty"`
	// Since is the earliest time at which it is known to have been in this state.
	Since  time.Time `json:"since,omitzero"`
	Detail string    `json:"detail,omitempty"`
	// Root is the end of the chain of dependencies that it waits for, or the source that holds it up.
	Root Key    `json:"root,omitzero"`
	Fix  string `json:"fix,omitempty"`
}

// NeedsAttention is true where Flux will not succeed until a person acts.
func (s *Status) NeedsAttention() bool {
	return slices.Contains([]State{Stalled, Failing, Stuck, Blocked, DeletionStuck}, s.State)
}

// Age is how long it has been in its state, or nothing where that is not known.
func (s *Status) Age(now time.Time) string {
	if s.Since.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(0, now.Sub(s.Since)))
}

// Sentence words the Status.
func (s *Status) Sentence(now time.Time) string {
	state := strings.Replace(string(s.State), string(DeletionStuck), "stuck deleting", 1)
	if s.Since.IsZero() {
		return fmt.Sprintf("It is %s: %s.", state, s.Detail)
	}
	return fmt.Sprintf("It has been %s for %s: %s.", state, s.Age(now), strings.TrimSuffix(s.Detail, "."))
}

// alone judges a Resource without its dependencies.
func (r *Resource) alone(now time.Time) Status {
	switch {
	case !r.deleted.IsZero():
		return r.deletion(now)
	case r.suspended:
		return r.status(Suspended, time.Time{}, "Flux leaves it alone until it is resumed", "To resume it: "+r.setSuspend(false))
	case !r.unseenSince.IsZero() && now.Sub(r.unseenSince) > patience && !r.inStep():
		return r.status(Stuck, r.unseenSince, "Flux has not looked at its present spec", r.checkController())
	case !r.unseenSince.IsZero() && !r.inStep():
		return r.status(Waiting, r.unseenSince, "Flux has not looked at its present spec yet", "")
	case r.stalled.isTrue():
		return r.stall()
	case r.ready.isFalse():
		return r.notReady(now)
	case r.ready.isTrue() && !r.reconciling.isTrue():
		return r.status(Ready, r.ready.since, r.ready.message, "")
	default:
		return r.progress(now)
	}
}

func (r *Resource) status(state State, since time.Time, detail, fix string) Status {
	return Status{Key: r.Key, State: state, Revision: r.revision, Since: since, Detail: detail, Fix: fix}
}

// inStep is true while Flux applies or waits, during which it looks at no change.
func (r *Resource) inStep() bool { return r.ready.status == metav1.ConditionUnknown }

func (r *Resource) stall() Status {
	detail, fix := "Flux has given up. "+r.stalled.String(), "Correct its spec, and Flux tries again."
	if r.ready.isFalse() && r.ready.message != r.stalled.message {
		detail += ". " + r.ready.String()
	}
	if r.Kind == HelmRelease.Kind && slices.Contains([]string{"RetriesExceeded", "MissingRollbackTarget"}, r.stalled.reason) {
		fix = "Flux tries again when its chart or values change. If the cause lay elsewhere, clear it and run: " + r.request("requestedAt", "resetAt")
	}
	return r.status(Stalled, r.stalled.since, detail, fix)
}

// sourceWaits are the reasons with which Flux says that a source has no artifact.
var sourceWaits = []string{"SourceNotReady", "ArtifactFailed", "NoSourceArtifact"}

// notReady tells a failure from the waits that every new cluster and many commits go through.
func (r *Resource) notReady(now time.Time) Status {
	waits := append([]string{dependencyNotReady, "HealthCheckCanceled"}, sourceWaits...)
	since := r.ready.since
	if slices.Contains(waits, r.ready.reason) && now.Sub(since) <= patience {
		return r.status(Waiting, since, r.ready.String(), "")
	}
	if r.lastFailure.reason == r.ready.reason && r.lastFailure.since.Before(since) {
		since = r.lastFailure.since
	}
	return r.status(Failing, since, r.ready.String(), "Clear the cause. Flux tries again by itself, or at once after: "+r.request("requestedAt"))
}

func (r *Resource) progress(now time.Time) Status {
	since := cmp.Or(r.reconciling.since, r.ready.since)
	if r.inStep() {
		since = r.ready.since
	}
	step := cmp.Or(r.reconciling.message, r.ready.message)
	if r.healthy.status == metav1.ConditionUnknown {
		step = r.healthy.message
	}
	if strings.Contains(step, "health checks") && len(r.healthChecks) > 0 {
		step += ", on " + strings.Join(r.healthChecks, ", ")
	}
	const repair = "Repair the objects that it waits for. Flux takes no new commit until they are healthy, or its spec.timeout has passed."
	switch elapsed := now.Sub(since); {
	case elapsed > timeoutsPerStep*r.timeout:
		return r.status(Stuck, since, fmt.Sprintf("%s. That is far past its %s timeout", step, policy.FormatDuration(r.timeout)), r.checkController())
	case elapsed > longest:
		return r.status(Stuck, since, step, repair)
	case r.lastFailure.isFalse() && r.inStep():
		return r.status(Failing, r.lastFailure.since, fmt.Sprintf("%s. Flux is trying again: %s", r.lastFailure, step), repair)
	default:
		return r.status(Reconciling, since, step, "")
	}
}

func (r *Resource) deletion(now time.Time) Status {
	detail := "finalizers: " + strings.Join(r.finalizers, ", ")
	waitsForFlux := slices.Contains(r.finalizers, ownFinalizer)
	failed := waitsForFlux && r.ready.isFalse() && r.ready.reason == "UninstallFailed"
	leave := "To have Flux let go, and leave behind what it deployed: " + r.setSuspend(true)
	switch {
	case failed:
		return r.status(DeletionStuck, r.deleted, r.ready.String()+"; "+detail, "Clear the cause, and Flux finishes. "+leave)
	case now.Sub(r.deleted) <= min(r.timeout, longest):
		return r.status(Deleting, r.deleted, detail, "")
	case waitsForFlux:
		return r.status(DeletionStuck, r.deleted, detail, "The log of "+r.controller()+" has the cause, unless it is not running. "+leave)
	default:
		return r.status(DeletionStuck, r.deleted, "Flux is done with it; "+detail, "Ask the controller that set the finalizer. Removing it by hand skips that controller's clean-up.")
	}
}
