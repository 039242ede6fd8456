package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/cli/unlock"
	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/storm"
)

// release is the stored revisions of one release.
type release struct {
	types.NamespacedName
	storedIn apiclient.Resource
	// recent are those of the last hour that could be read, oldest first, and stored counts all.
	recent []storm.Revision
	stored int

	// The rest is about the last revision.
	last                 helm.Revision
	storage              object.Ref
	since, firstDeployed time.Time
	byFlux               bool
}

func (e *examination) checkHelm(ctx context.Context) ([]Finding, error) {
	inSecrets, secretsErr := e.checkReleases(ctx, apiclient.Secrets)
	inConfigMaps, configMapsErr := e.checkReleases(ctx, apiclient.ConfigMaps)
	return append(inSecrets, inConfigMaps...), cmp.Or(secretsErr, configMapsErr)
}

func (e *examination) checkReleases(ctx context.Context, storedIn apiclient.Resource) ([]Finding, error) {
	releases := map[string]*release{}
	target := apiclient.Target{Resource: storedIn, Namespace: e.namespace, Labels: helm.StorageLabels}
	_, err := e.Client.List(ctx, target, func(storage *object.Object) {
		if labels, isRelease := helm.RevisionOf(storage); isRelease {
			labels.Release, labels.Status = strings.Clone(labels.Release), object.Intern(labels.Status)
			key := types.NamespacedName{Namespace: object.Intern(storage.Namespace), Name: labels.Release}
			if releases[key.String()] == nil {
				releases[key.String()] = &release{NamespacedName: key, storedIn: storedIn}
			}
			releases[key.String()].add(storage, labels, e.now)
		}
	})

	var findings []Finding
	for _, key := range slices.Sorted(maps.Keys(releases)) {
		r := releases[key]
		slices.SortFunc(r.recent, func(a, b storm.Revision) int { return cmp.Compare(a.Number, b.Number) })
		finding := r.unfinished(e.now)
		if finding.Message == "" {
			finding = e.looping(ctx, r)
		}
		if finding.Message != "" {
			finding.Object = r.Namespace + "/Release/" + r.Name
			findings = append(findings, finding)
		}
	}
	return findings, err
}

// add unpacks only what can matter.
func (r *release) add(storage *object.Object, labels helm.Revision, now time.Time) {
	r.stored++
	created := storage.Metadata.Get("creationTimestamp").Time()
	isLast, isRecent := labels.Number > r.last.Number, now.Sub(created) <= loopEndsAfter
	if isLast {
		r.last, r.storage, r.since, r.byFlux = labels, storage.Clone(), created, false
	}
	if !isRecent && !labels.IsPending() && !labels.IsUninstalling() {
		return
	}
	unpacked, err := helm.Unpack(storage)
	if err != nil {
		return
	}
	revision := storm.ReadRevision(r.Namespace, labels, unpacked)
	// A restore from a backup creates all revisions at once, and the clock of Helm's machine may be ahead.
	if revision.Began.IsZero() || created.Before(revision.Began) {
		revision.Began = created
	}
	if now.Sub(revision.Began) <= loopEndsAfter {
		r.recent = append(r.recent, revision)
	}
	if isLast {
		r.since, r.firstDeployed, r.byFlux = revision.Began, unpacked.FirstDeployed(), unpacked.ByFlux()
		if labels.IsUninstalling() {
			r.since = unpacked.StatusSince()
		}
	}
}

// unfinished finds a release that Helm has left in the middle of an operation.
func (r *release) unfinished(now time.Time) Finding {
	age, unlockIt := max(0, now.Sub(r.since)), fmt.Sprintf("syncgov unlock %s -n %s", r.Name, r.Namespace)
	level, precision := Warning, time.Minute
	if age <= helm.DefaultTimeout {
		level, precision = Info, time.Second
	}
	state := fmt.Sprintf("Revision %d has been %s for %s", r.last.Number, r.last.Status, formatLength(age.Round(precision)))
	switch {
	case r.last.IsUninstalling():
		return Finding{Level: level, Fix: unlock.FinishUninstall(r.storage.Kind, r.Namespace, r.Name), Message: state +
			`, so an upgrade fails with "has no deployed releases". If no Helm is still running for it, ` + unlockIt +
			" lets you upgrade it again. To delete what is left of it instead, without its post-delete hooks:"}
	case r.last.IsPending() && level == Warning && !r.byFlux: // Flux frees its own.
		return Finding{Level: level, Fix: unlockIt, Message: state + `, so Helm answers "another operation is in progress". If no Helm is still running for it:`}
	default:
		return Finding{}
	}
}
