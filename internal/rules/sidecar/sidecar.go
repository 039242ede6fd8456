// Package sidecar injects `syncgov proxy` into the pods that ask for it.
package sidecar

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/sidecar/fit"
	"github.com/syncgov/syncgov/internal/rules/validation"
)

// Rule says which pods get the sidecar. The zero Rule gives it to none.
type Rule policy.Sidecars

// Injector applies a Rule to new pods.
type Injector struct {
	Rule
	// Room says what a namespace allows a new pod of an owner. It may wait. Nil allows anything.
	Room func(namespace string, owner object.Ref) (fit.Room, error)
}

// wants says whether the webhook, when it enforces, gives a pod the sidecar.
func (r Rule) wants(pod *object.Object) bool {
	enabled, err := policy.ParseProxyLabel(pod.Labels.Get(policy.LabelProxy))
	if disabled := err == nil && !enabled; disabled {
		return false
	}
	return enabled && r.Enabled || r.ArgoCD.BoundCalls && r.ArgoCD.Is(pod.Namespace, pod.Labels)
}

// Lacks says whether a pod asks for the sidecar, by its label or as Argo CD's controller, and runs
// without it. The advice is a sentence with the cause and the cure. The caller applies the mode.
func (r Rule) Lacks(pod *object.Object) (advice string, lacks bool) {
	labelled, _ := policy.ParseProxyLabel(pod.Labels.Get(policy.LabelProxy))
	phase := pod.Status.Get("phase").Str
	if !labelled && !r.wants(pod) || Has(pod) || pod.Deleting || phase == "Succeeded" || phase == "Failed" {
		return "", false
	}
	if !r.wants(pod) {
		return "Set the chart's proxy.enabled, and then restart the pod.", true
	}
	if _, err := Add(pod, Options{Image: r.Image, Resources: r.Resources}); err != nil {
		return fmt.Sprintf("It cannot be injected: %v.", err), true
	}
	return "It was created while syncgov was down or not set to inject, or had no room under a LimitRange or quota, which an InvalidSetting Event " +
		"would say. Restart the pod, or use syncgov inject.", true
}

// Inject adds the sidecar to a new pod, and sets the relist interval of Argo CD's controller.
func (r Injector) Inject(req *rules.Request) rules.Result {
	pod := &req.After
	if req.Operation != admissionv1.Create || pod.Kind != "Pod" {
		return rules.Result{}
	}
	var change Change
	if r.wants(pod) {
		// A controller's pod is never refused: its template was accepted, and nobody would see the refusal.
		if problems := policy.Validate(pod.Labels, pod.Annotations); len(problems) > 0 && !controllerOf(pod).Exists() {
			return validation.Refuse(problems)
		}
		change = r.add(pod)
	}
	if interval := r.ArgoCD.RelistInterval; interval != nil && r.ArgoCD.Is(pod.Namespace, pod.Labels) {
		change.setRelistInterval(pod, *interval)
	}
	return rules.Result{Patch: change.Patch, Notice: change.notice(pod)}
}

// add leaves a pod without the sidecar wherever the sidecar could stop it. The API server calls
// again when a later webhook has changed the pod, and the answer may then be another.
func (r Injector) add(pod *object.Object) (change Change) {
	options, err := Options{Image: r.Image, Resources: r.Resources}, error(nil)
	if r.Room != nil && !written(pod) {
		if options.Room, err = r.Room(pod.Namespace, ownerOf(pod)); err != nil {
			err = fmt.Errorf("its namespace's LimitRanges and quotas cannot be read: %w", err)
		}
	}
	if err == nil {
		change, err = Add(pod, options)
	}
	if err != nil && !written(pod) {
		change = Change{Caveats: []string{fmt.Sprintf("The pod runs without the sidecar: %v.", err)}, refused: true}
		if Has(pod) {
			change.withdraw(pod)
		}
	}
	return change
}

func (c *Change) notice(pod *object.Object) report.Notice {
	notice := report.Notice{Reason: report.ProxyInjected, Message: strings.Join(c.Caveats, " ")}
	switch {
	case len(c.Added) > 0:
		rest := strings.TrimSpace(strings.Join(c.Added, ", and ") + ". " + notice.Message)
		notice.Message, notice.AuditMessage = "Added "+rest, "Would add "+rest
		if c.refused {
			notice.Reason = report.InvalidSetting
		}
	case c.refused || len(c.Caveats) > 0 && !Has(pod): // With the sidecar there, an earlier call has said the same.
		notice.Reason = report.InvalidSetting
	default:
		return report.Notice{}
	}
	notice.Occasion = notice.Message
	// A pod with a generated name has none yet.
	if pod.Name == "" {
		notice.Object = ownerOf(pod)
	}
	return notice
}

// ownerOf is the zero Ref for a pod without a controller.
func ownerOf(pod *object.Object) object.Ref {
	owner := controllerOf(pod)
	if !owner.Exists() {
		return object.Ref{}
	}
	return object.Ref{
		APIVersion: owner.Get("apiVersion").Str, Kind: owner.Get("kind").Str,
		Namespace: pod.Namespace, Name: owner.Get("name").Str, UID: types.UID(owner.Get("uid").Str),
	}
}

func controllerOf(o *object.Object) rawjson.Value { return o.Owners.Get("#(controller==true)") }
