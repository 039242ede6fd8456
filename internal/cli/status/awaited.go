package status

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// maxExamined bounds the calls for a large wave. The rest of it is only named.
const maxExamined = 32

// Awaited is a hook or a resource that a sync waits for. Its JSON form is public.
type Awaited struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Hook      bool   `json:"hook,omitempty"`
	// Why is what keeps it or its pods from finishing. It is read only for one Application at a time.
	Why string `json:"why,omitempty"`
}

func (a Awaited) String() string {
	if a.Hook {
		return "hook " + a.Kind + "/" + a.Name
	}
	return a.Kind + "/" + a.Name
}

// ReadAwaited looks at what the sync of a described Application waits for.
func (r *Reader) ReadAwaited(ctx context.Context, app *inventory.Application, status *Application) {
	for i := range status.Awaited[:min(len(status.Awaited), maxExamined)] {
		if remote := app.Remote(); remote != "" {
			status.Awaited[i].Why = "it is in " + remote + ", so look at its pods there"
			continue
		}
		resource := app.Unfinished[i]
		if _, known := r.reasons[resource]; !known {
			reason, err := r.examine(ctx, resource)
			if err != nil {
				reason = "cannot tell: " + err.Error()
			}
			r.reasons[resource] = reason
		}
		status.Awaited[i].Why = r.reasons[resource]
	}
}

func (r *Reader) examine(ctx context.Context, resource argocd.Resource) (string, error) {
	kinds, err := r.cluster.Kinds()
	if err != nil {
		return "", err
	}
	kind, served := kinds.Of(schema.GroupKind{Group: resource.Group, Kind: resource.Kind})
	if !served {
		return "this cluster has no such kind", nil
	}
	if !kind.Namespaced {
		resource.Namespace = ""
	}
	live, err := r.cluster.Client.Get(ctx, kind.Resource.Named(resource.Namespace, resource.Name))
	switch {
	case apierrors.IsNotFound(err):
		return "it does not exist", nil
	case err != nil:
		return "", err
	case live.Deleting:
		return "it is being deleted, and has the finalizers " + cmp.Or(live.Finalizers.Raw, "[]"), nil
	case argocd.ReadProgress(&live) == argocd.Paused:
		return "it is paused", nil
	case kind.Resource == apiclient.ScaledObjects && live.Status.Get(`conditions.#(type=="Paused").status`).Str == "True":
		return "its status says Paused, though it has no pause annotation", nil
	case kind.Resource == apiclient.Pods:
		return cmp.Or(podTrouble(&live), "it runs"), nil
	}
	var selector metav1.LabelSelector
	if json.Unmarshal([]byte(live.Spec.Get("selector").Raw), &selector) != nil || !live.Spec.Get("template").Exists() {
		return falseCondition(&live), nil //nolint:nilerr // It has no pods of its own.
	}
	return r.examinePods(ctx, &live, &selector)
}

func (r *Reader) examinePods(ctx context.Context, owner *object.Object, selector *metav1.LabelSelector) (string, error) {
	labels, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return "", err
	}
	var troubles []string
	total := 0
	pods := apiclient.Target{Resource: apiclient.Pods, Namespace: owner.Namespace, Labels: labels.String()}
	if _, err := r.cluster.Client.List(ctx, pods, func(pod *object.Object) {
		if total++; podTrouble(pod) != "" {
			troubles = append(troubles, "Pod/"+pod.Name+": "+podTrouble(pod))
		}
	}); err != nil {
		return "", err
	}
	slices.Sort(troubles)
	switch {
	case len(troubles) > 1:
		return fmt.Sprintf("%d of %d pods do not run, such as %s", len(troubles), total, troubles[0]), nil
	case len(troubles) == 1:
		return troubles[0], nil
	}
	// A quota or an admission policy leaves no pod to look at. A Deployment repeats why, and other kinds have an Event.
	refusal := owner.Status.Get(`conditions.#(type=="ReplicaFailure").message`).Str
	if total > 0 {
		return cmp.Or(refusal, "its pods run"), nil
	}
	about := fields.SelectorFromSet(fields.Set{"involvedObject.uid": string(owner.UID), "reason": "FailedCreate"})
	_, err = r.cluster.Client.List(ctx, apiclient.Events.In(owner.Namespace).Where(about.String()), func(event *object.Object) {
		refusal = event.Document.Get("message").Str
	})
	return strings.TrimSuffix("it has no pod: "+refusal, ": "), err
}

// podTrouble is empty for a pod that is ready or has succeeded. It quotes nothing that a container wrote.
func podTrouble(pod *object.Object) string {
	if pod.Status.Get("phase").Str == "Succeeded" {
		return ""
	}
	for _, container := range slices.Concat(pod.Status.Get("initContainerStatuses").Array(), pod.Status.Get("containerStatuses").Array()) {
		if trouble := containerTrouble(container); trouble != "" {
			return "container " + container.Get("name").Str + " " + trouble
		}
	}
	if phase := pod.Status.Get("phase").Str; phase != "Running" {
		return cmp.Or(reasonOf(pod.Status), reasonOf(pod.Status.Get(`conditions.#(status=="False")`)), "it is "+cmp.Or(phase, "Pending"))
	}
	return falseCondition(pod)
}

func containerTrouble(container rawjson.Value) string {
	exit := func(state rawjson.Value) string {
		return fmt.Sprintf("exited with code %d (%s)", state.Get("exitCode").Int(), cmp.Or(state.Get("reason").Str, "Error"))
	}
	waiting, ended, before := container.Get("state.waiting"), container.Get("state.terminated"), container.Get("lastState.terminated")
	switch reason := waiting.Get("reason").Str; {
	case ended.Get("exitCode").Int() != 0:
		return exit(ended)
	case before.Get("exitCode").Int() != 0 && (reason == "CrashLoopBackOff" || reason == "" && !container.Get("ready").Bool()):
		return fmt.Sprintf("keeps crashing (%s): it %s", cmp.Or(reason, "restarted"), exit(before))
	case reason != "" && reason != "PodInitializing":
		return "waits: " + reasonOf(waiting)
	default:
		return ""
	}
}

func falseCondition(o *object.Object) string {
	return reasonOf(o.Status.Get(`conditions.#(status=="False")`))
}

func reasonOf(state rawjson.Value) string {
	return strings.Trim(state.Get("reason").Str+": "+state.Get("message").Str, ": ")
}
