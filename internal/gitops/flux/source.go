package flux

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// SourceGroup has the kinds from which Flux deploys.
const SourceGroup = "source.toolkit.fluxcd.io"

// SourceKinds leaves out ExternalArtifact, whose status says nothing of what it was made from.
var SourceKinds = []string{"Bucket", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository"}

func (k Key) isSource() bool { return slices.Contains(SourceKinds, k.Kind) }

func (r *Resource) decodeSource(o *object.Object) {
	ref := o.Spec.Get("sourceRef")
	if r.Kind == HelmRelease.Kind {
		ref = o.Spec.Get("chartRef")
	}
	if ref.Exists() {
		r.source = Key{rawjson.Text(ref.Get("kind")), cmp.Or(rawjson.Text(ref.Get("namespace")), r.Namespace), rawjson.Text(ref.Get("name"))}
	} else if namespace, name, made := strings.Cut(rawjson.Text(o.Status.Get("helmChart")), "/"); made {
		r.source, r.makesSource = Key{"HelmChart", namespace, name}, true
	}
	if r.Kind == "HelmRepository" && o.Spec.Get("type").Str == "oci" { // No controller gives that one a status.
		r.ready, r.unseenSince = condition{status: metav1.ConditionTrue}, time.Time{}
	}
}

// withSource judges a Resource with what it deploys from. A source that cannot fetch keeps its last
// artifact, so Flux goes on calling all that use it ready.
func (s *Set) withSource(r *Resource, now time.Time) Status {
	status := r.alone(now)
	if r.suspended || !r.deleted.IsZero() {
		return status
	}
	cause, found := s.sourceTrouble(r, now)
	if !found {
		return status
	}
	detail := fmt.Sprintf("gets nothing new from %s, which is %s: %s", cause.Key, cause.State, cause.Detail)
	if cause.State == missing {
		detail = "gets nothing from " + cause.String() + ", which does not exist"
	}
	fix := "Start with " + cause.String() + ". " + cause.Fix
	switch starved := r.ready.isFalse() && slices.Contains(sourceWaits, r.ready.reason); {
	case status.NeedsAttention() && !starved:
		status.Detail += ". Also, it " + detail
		status.Fix = "No correction arrives until " + cause.String() + " works. " + status.Fix
	case cause.State == Suspended && !status.NeedsAttention():
		status.State, status.Since, status.Root, status.Detail, status.Fix = Waiting, time.Time{}, cause.Key, detail, fix
	case cause.State == missing && status.State != Ready && !status.NeedsAttention(): // It may come with the same commit.
	default:
		if starved {
			cause.Since = cmp.Or(cause.Since, status.Since)
		}
		status.State, status.Since, status.Root, status.Detail, status.Fix = Blocked, cause.Since, cause.Key, detail, fix
	}
	return status
}

// missing is the state of a source that does not exist. It is never shown.
const missing State = "missing"

// sourceTrouble prefers a HelmChart's own source, whose failure is usually the chart's too.
func (s *Set) sourceTrouble(r *Resource, now time.Time) (Status, bool) {
	source := s.resources[r.source]
	switch {
	case !r.source.isSource() || source == nil && s.unread(r.source):
		return Status{}, false
	case source == nil:
		return Status{Key: r.source, State: missing, Fix: "Create it, or correct the reference to it."}, true
	}
	own := source.alone(now)
	if own.State == Stalled && r.makesSource {
		own.Fix = "Correct spec.chart of " + r.String() + ", from which Flux makes it."
	}
	if !r.isSource() {
		if further, found := s.sourceTrouble(source, now); found && (further.State != Suspended || !own.NeedsAttention()) {
			return further, true
		}
	}
	return own, own.NeedsAttention() || own.State == Suspended
}

// UnreadSources names those that were not looked at, and that a namespace deploys from. Empty means any.
func (s *Set) UnreadSources(namespace string) string {
	unread := map[string]bool{}
	for _, r := range s.resources {
		if r.isSource() || namespace != "" && r.Namespace != namespace {
			continue
		}
		key := r.source
		if chart := s.resources[key]; chart != nil {
			key = chart.source
		}
		if key.Name != "" && (!key.isSource() || s.unread(key)) {
			unread[key.String()] = true
		}
	}
	return abridge(slices.Sorted(maps.Keys(unread)), ", ")
}
