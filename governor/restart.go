package governor

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// atOnce has the Application judged again, now that a restart is known.
const atOnce = time.Millisecond

// restarter evicts Argo CD's application controller, the only way to free a stuck worker.
type restarter struct {
	part

	// busy makes many hung Applications share one eviction, and guards evictedAt.
	busy        sync.Mutex
	evictedAt   time.Time
	restartedAt atomic.Pointer[time.Time]
}

// latest is the last restart that this process knows of, ours or anyone's.
func (r *restarter) latest() time.Time {
	if at := r.restartedAt.Load(); at != nil {
		return *at
	}
	return time.Time{}
}

// restart sees to it that the controller is younger than a sync's hang, and says how
// soon to look at that sync again.
func (r *restarter) restart(ctx context.Context, app *argocd.App) (time.Duration, error) {
	if !r.busy.TryLock() {
		return time.Second, nil // Waiting here could take up every worker.
	}
	defer r.busy.Unlock()
	hungSince, cooldown := app.Operation.Record.HungSince(), r.config.Sync.RestartCooldown

	evictedAt, err := r.lastEviction(ctx)
	if err != nil {
		return 0, err
	}
	if evictedAt.After(hungSince) {
		r.restartedAt.Store(&evictedAt)
		return atOnce, nil
	}

	pod, doubt, err := r.findPod(ctx, app)
	now := r.clock.Now()
	switch {
	case err != nil:
		return 0, err
	case doubt != "":
		r.say(app, report.RestartSkipped, "doubt", "Argo CD's application controller was not restarted: "+doubt+". Restart the right pod by hand.")
		return cooldown, nil
	case pod.leaving:
		r.restartedAt.Store(&now)
		return atOnce, nil
	case pod.createdAt.After(hungSince):
		r.restartedAt.Store(&pod.createdAt)
		return atOnce, nil
	case now.Sub(evictedAt) < cooldown:
		wait := evictedAt.Add(cooldown).Sub(now)
		r.say(app, report.RestartSkipped, "cooldown", fmt.Sprintf("Argo CD's application controller was not restarted yet: sync.restartCooldown ends in %s.",
			policy.FormatDuration(wait.Round(time.Second))))
		return wait, nil
	}

	if err := r.evict(ctx, pod.Ref); err != nil {
		if apierrors.IsTooManyRequests(err) || apierrors.IsForbidden(err) {
			r.say(app, report.RestartSkipped, "refusal", fmt.Sprintf("The eviction of %s was refused, and will be tried again: %v.", pod.Ref, err))
		}
		return 0, fmt.Errorf("evicting %s: %s", pod.Ref, err.Error()) // Not wrapped: a missing pod is not a missing Application.
	}
	r.restartedAt.Store(&now)
	r.say(app, report.ControllerRestarted, "", fmt.Sprintf("Evicted %s to end a hung call. The new pod is asked to finish the termination.", pod.Ref))
	return atOnce, r.recordEviction(ctx, now)
}

// say reports once for each sync, try and obstacle, since one obstacle can follow another.
func (r *restarter) say(app *argocd.App, reason report.Reason, obstacle, message string) {
	occasion := app.Operation.StartedAt.String() + obstacle
	if tries := app.Operation.Record.FailedRestarts; tries > 0 {
		occasion += strconv.Itoa(tries)
	}
	r.recorder.State(report.Notice{Object: app.Ref, Reason: reason, Mode: policy.Enforce, Message: withDestination(app, message), Occasion: occasion})
}

type controllerPod struct {
	object.Ref
	createdAt time.Time
	// unreadySince is zero while it answers its probes.
	unreadySince time.Time
	leaving      bool
}

// findPod returns the controller's pod, or the reason why it cannot be told.
func (r *restarter) findPod(ctx context.Context, app *argocd.App) (pod controllerPod, doubt string, err error) {
	argo := r.config.ArgoCD
	if theirs := app.Operation.ControllerNamespace; theirs != "" && theirs != argo.Namespace {
		return pod, fmt.Sprintf("it runs in %q, and argocd.namespace is %s", theirs, argo.Namespace), nil
	}
	list, err := r.client.Get(ctx, apiclient.Target{Resource: apiclient.Pods, Namespace: argo.Namespace, Labels: argo.ControllerSelector.String()})
	if err != nil {
		return pod, "", fmt.Errorf("listing the controller's pods: %w", err)
	}
	pods := list.Document.Get("items").Array()
	if len(pods) != 1 {
		return pod, fmt.Sprintf("%d pods in %s match %s, and it takes exactly one", len(pods), argo.Namespace, argo.ControllerSelector), nil
	}
	found := object.Parse(pods[0])
	found.Kind = "Pod"
	pod = controllerPod{Ref: found.Ref, createdAt: found.Metadata.Get("creationTimestamp").Time(), leaving: found.Deleting}
	if ready := found.Status.Get(`conditions.#(type=="Ready")`); ready.Get("status").Str == "False" {
		pod.unreadySince = ready.Get("lastTransitionTime").Time()
	}
	return pod, "", nil
}

func (r *restarter) evict(ctx context.Context, pod object.Ref) error {
	target := apiclient.Pods.Named(pod.Namespace, pod.Name)
	target.Subresource = "eviction"
	_, err := r.client.Create(ctx, target, &policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
	})
	return err
}

// lease is where the cooldown outlives the leader that started it.
func (r *restarter) lease() apiclient.Target {
	return apiclient.Leases.Named(r.config.Install.Namespace, r.config.Install.RestartLease())
}

func (r *restarter) lastEviction(ctx context.Context) (time.Time, error) {
	lease, err := r.client.Get(ctx, r.lease())
	if err != nil && !apierrors.IsNotFound(err) {
		return time.Time{}, fmt.Errorf("reading the time of the last eviction: %w", err)
	}
	if recorded := lease.Spec.Get("renewTime").Time(); recorded.After(r.evictedAt) {
		r.evictedAt = recorded
	}
	return r.evictedAt, nil
}

func (r *restarter) recordEviction(ctx context.Context, at time.Time) error {
	r.evictedAt = at
	target := r.lease()
	err := r.client.Apply(ctx, target, apiclient.FieldManager, &coordinationv1.Lease{
		TypeMeta:   metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"},
		ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Name},
		Spec:       coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: at}},
	})
	if err != nil {
		return fmt.Errorf("recording the eviction: %w", err)
	}
	return nil
}
