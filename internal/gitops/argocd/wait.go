package argocd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Wait is a deliberate pause of a sync, worded to follow "waits for".
type Wait string

// The pauses that are no fault of the sync.
const (
	NotWaiting     Wait = ""
	ForWindow      Wait = "a sync window to open"
	ForPruneAnswer Wait = "a person to confirm pruning"
	ForResume      Wait = "a person to resume"
	ForReconcile   Wait = "a person to remove " + skipAnnotation
	// ForShutWindow is ForWindow where no opening is in sight.
	ForShutWindow Wait = "a sync window to open, and none is in sight for 8 days: a window is always closed, is invalid, or cannot be read"
)

// On adds the objects that a wait for a person is about.
func (w Wait) On(objects string) Wait {
	switch w {
	case ForResume:
		return w + Wait(" "+cmp.Or(objects, "a suspended workload"))
	case ForPruneAnswer:
		return Wait(strings.TrimSpace(string(w) + " " + objects))
	default:
		return w
	}
}

const blockedByWindow = "Sync operation blocked by sync window"

// WindowQuestion takes the place of Argo CD's message, to learn whether a worker still stands behind
// it. One that is blocked writes its own again at once, and one that hangs does not.
const WindowQuestion = blockedByWindow + ", as Argo CD last said. syncgov waits for it to say so again, or to go on."

// awaiting matches Argo CD's "waiting for completion of hook batch/Job/db-migrate and 2 more hooks".
var awaiting = regexp.MustCompile(`(?i)^waiting for ([a-z ]+?) ([a-z0-9.-]*)/(\w+)/([\w.:-]+)( and \d+ more)?`)

// readWait tells what a sync in flight waits for. It repeats only what it recognises of Argo CD's
// message, since an apply error in there can quote a Secret.
func (op *Operation) readWait(o *object.Object, state rawjson.Value) {
	var hooks, resources []Resource
	for _, task := range state.Get("syncResult.resources").Array() {
		switch phase := Phase(task.Get("hookPhase").Str); {
		case phase == Failed || phase == Errored:
			op.Failing = true
		case phase == Running && task.Get("hookType").Str != "":
			hooks = append(hooks, readResource(task, true))
		case phase == Running:
			resources = append(resources, readResource(task, false))
		}
	}
	op.Awaited = hooks

	if match := awaiting.FindStringSubmatch(op.Message); match != nil {
		named := Resource{Group: match[2], Kind: match[3], Name: match[4], Namespace: rawjson.Text(o.Spec.Get("destination.namespace"))}
		op.readAwaiting(o, match[1], named, match[5], resources)
	} else if strings.HasPrefix(op.Message, blockedByWindow) {
		op.Wait, op.Activity = ForWindow, "blocked by a sync window"
	} else if attempts := state.Get("retryCount").Int(); attempts > 0 {
		op.Activity = fmt.Sprintf("in Argo CD's own retry %d", attempts)
	}
	if op.Skipped {
		op.Wait = ForReconcile
	}
}

func (op *Operation) readAwaiting(o *object.Object, what string, named Resource, more string, resources []Resource) {
	switch subject := named.String() + more; what {
	case "completion of hook":
		named.Hook = true
		op.Awaited, op.Activity = including(op.Awaited, named), "waiting for hook "+subject
	case "pruning confirmation of":
		if !op.pruneConfirmed(o) {
			op.Wait, op.WaitsOn, op.Activity = ForPruneAnswer, subject, "waiting for consent to prune "+subject
		}
	case "healthy state of":
		running := len(resources)
		if resources = including(resources, named); running > 0 && len(resources) > running {
			subject = Names(resources[:running]) // Argo CD 3.2 first names a wave that has yet to start.
		}
		health := readHealth(o.Status)
		for i := range resources {
			resources[i].Progress = health.of(&resources[i])
		}
		op.Awaited, op.Activity = append(op.Awaited, resources...), "waiting for "+subject+" to be healthy"
		if paused := slices.DeleteFunc(resources, func(r Resource) bool { return r.Progress != Paused }); len(paused) > 0 {
			op.Wait, op.WaitsOn = ForResume, Names(paused)
		}
	default:
		op.Activity = "waiting for " + what + " " + subject
	}
}

func including(resources []Resource, named Resource) []Resource {
	if slices.ContainsFunc(resources, func(r Resource) bool { return r.Kind == named.Kind && r.Name == named.Name }) {
		return resources
	}
	return append(resources, named)
}

// pruneConfirmed is Argo CD's own test: an approval counts for the syncs that had started by then.
func (op *Operation) pruneConfirmed(o *object.Object) bool {
	approvedAt, err := time.Parse(time.RFC3339, o.Annotations.Get(deletionApproved))
	return err == nil && !approvedAt.Before(op.StartedAt)
}
