package governor

import (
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
}

// follower notes the deletion of a followed object in the marks of its dependants. That puts them out
// of sync, so the deploy that brings the object back writes them too, and the webhook does the rest.
type follower struct {
	part
	loop *loop[types.NamespacedName]
	// deleted is by the loop's keys, which have the kind in their name.
	deleted *lru.Cache[types.NamespacedName, *followed]
}

func newFollower(runtime *host.Runtime) *follower {
	f := &follower{part: newPart(runtime)}
	f.deleted, _ = lru.New[types.NamespacedName, *followed](maxDeletions) // Fails only on a size below 1.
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
			return &followed{Ref: ref, dependants: keep.Dependants(o)}
		},
		Changed: func(key types.NamespacedName, before, after *followed) {
			if before != nil && (after == nil || after.UID != before.UID) {
				key.Name = before.String()
				f.deleted.Add(key, before)
				f.loop.queue.Add(key)
			}
		},
	})
}

func (f *follower) pass(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	gone, waiting := f.deleted.Peek(key)
	if !waiting || !f.namespaces.WaitForSync(ctx) {
		return 0, nil
	}
	// To the watch, an object that loses its label is deleted too.
	live, err := f.client.Get(ctx, dependantKinds[gone.Kind].Named(gone.Namespace, gone.Name))
	if err == nil && live.UID == gone.UID || err != nil && !apierrors.IsNotFound(err) {
		return 0, err
	}
	var failures []error
	for _, dependant := range gone.dependants {
		if err := f.note(ctx, gone, dependant); !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	return 0, errors.Join(failures...)
}

func (f *follower) note(ctx context.Context, gone *followed, dependant string) error {
	kind, name, _ := strings.Cut(dependant, "/")
	resource, known := dependantKinds[kind]
	if !known || name == "" || slices.Contains([]string{".", ".."}, name) || strings.ContainsAny(name, "/%") {
		return nil
	}
	target := resource.Named(gone.Namespace, name)
	if kind == "APIService" {
		target.Namespace = ""
	}
	o, err := f.client.Get(ctx, target)
	if err != nil {
		return err
	}
	subject := config.SubjectOf(schema.GroupVersionResource(resource).GroupResource(), &o, f.namespaces.Labels(gone.Namespace))
	subject.Namespace = gone.Namespace
	patch := keep.NoteLost(&o, gone.Ref)
	if mode, _ := f.config.ModeOf(policy.Keep, subject); mode != policy.Enforce || patch.Empty() {
		return nil
	}
	if err := f.client.Patch(ctx, target, &patch); err != nil {
		return err
	}
	f.recorder.Action(report.Notice{Object: o.Clone(), Reason: report.KeepYielded, Mode: policy.Enforce, Occasion: string(gone.UID), Message: fmt.Sprintf(
		"%s was deleted. The deploy that brings it back with new values also renews the values here that belong with them, and rolls the pods that read them.", gone)})
	return nil
}
