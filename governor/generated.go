package governor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/kube/runnable"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/keep"
)

// maxDeletions bounds those that wait for their turn.
const maxDeletions = 4096

// dependantKinds are those that a mark can name.
var dependantKinds = map[string]apiclient.Resource{
	"Secret": apiclient.Secrets, "ConfigMap": apiclient.ConfigMaps, "Deployment": apiclient.Deployments,
	"StatefulSet": apiclient.StatefulSets, "Rollout": apiclient.Rollouts,
	"DaemonSet":  {Group: "apps", Version: "v1", Resource: "daemonsets"},
	"APIService": {Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
}

// followed is a Secret or ConfigMap with generated values that other objects read or share.
type followed struct {
	object.Ref
	dependants []string
	restored   bool
}

// follower notes the deletion of a followed object in the marks of its dependants. That puts them out
// of sync, so the deploy that brings the object back writes them too, and the webhook does the rest.
// If the object comes back from a backup instead, it takes the note back.
type follower struct {
	part
	loop *loop[types.NamespacedName]
	// waiting is by the loop's keys, which have the kind in their name.
	waiting *lru.Cache[types.NamespacedName, *followed]
}

func newFollower(runtime *host.Runtime) *follower {
	f := &follower{part: newPart(runtime)}
	f.waiting, _ = lru.New[types.NamespacedName, *followed](maxDeletions) // Fails only on a size below 1.
	f.loop = newLoop(f.log, "generated", f.config.API.Concurrency, f.pass)
	return f
}

func (f *follower) run(ctx context.Context) {
	runnable.All(ctx, f.loop.run, f.watch("Secret").Run, f.watch("ConfigMap").Run)
}

func (f *follower) watch(kind string) *informer.Informer[followed] {
	return informer.New(f.client, informer.Options[followed]{
		Target: apiclient.Target{Resource: dependantKinds[kind], Labels: policy.LabelFollowed},
		Decode: func(o *object.Object) *followed {
			ref := o.Clone()
			ref.APIVersion, ref.Kind = "v1", kind // A list leaves them out.
			return &followed{Ref: ref, dependants: keep.Dependants(o), restored: keep.Restored(o)}
		},
		Changed: func(key types.NamespacedName, before, after *followed) {
			deleted := before != nil && (after == nil || after.UID != before.UID)
			if deleted || before == nil && after.restored {
				source := cmp.Or(before, after)
				key.Name = source.String()
				f.waiting.Add(key, source)
				f.loop.queue.Add(key)
			}
		},
	})
}

func (f *follower) pass(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	source, found := f.waiting.Peek(key)
	if !found || !f.namespaces.WaitForSync(ctx) {
		return 0, nil
	}
	live, err := f.client.Get(ctx, dependantKinds[source.Kind].Named(source.Namespace, source.Name))
	if err != nil && !apierrors.IsNotFound(err) {
		return 0, err
	}
	dependants, lost := source.dependants, !keep.Restored(&live)
	if lost && live.UID == source.UID { // To the watch, an object that loses its label is deleted too.
		return 0, nil
	}
	if lost && live.Exists() { // It is back already, so it must take part in the deploy that renews the others.
		dependants = append(slices.Clip(dependants), source.String())
	}
	var failures []error
	for _, dependant := range dependants {
		if err := f.note(ctx, source, dependant, lost); !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	return 0, errors.Join(failures...)
}

func (f *follower) note(ctx context.Context, source *followed, dependant string, lost bool) error {
	kind, name, _ := strings.Cut(dependant, "/")
	resource, known := dependantKinds[kind]
	if !known || name == "" || slices.Contains([]string{".", ".."}, name) || strings.ContainsAny(name, "/%") {
		return nil
	}
	target := resource.Named(source.Namespace, name)
	if kind == "APIService" {
		target.Namespace = ""
	}
	o, err := f.client.Get(ctx, target)
	if err != nil {
		return err
	}
	subject := config.SubjectOf(schema.GroupVersionResource(resource).GroupResource(), &o, f.namespaces.Labels(source.Namespace))
	subject.Namespace = source.Namespace
	patch := keep.NoteLost(&o, source.Ref, lost)
	if mode, _ := f.config.ModeOf(policy.Keep, subject); mode != policy.Enforce || patch.Empty() {
		return nil
	}
	if err := f.client.Patch(ctx, target, &patch); err != nil || !lost {
		return err
	}
	f.recorder.Action(report.Notice{Object: o.Clone(), Reason: report.KeepYielded, Mode: policy.Enforce, Occasion: string(source.UID), Message: fmt.Sprintf(
		"%s was deleted. The deploy that brings it back with new values also renews the values here that belong with them, and rolls the pods that read them.", source)})
	return nil
}
