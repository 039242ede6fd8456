package replicas

import (
	"cmp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Target is a workload, as an autoscaler names it.
type Target struct {
	schema.GroupKind
	Namespace, Name string
}

// TargetOf names a workload.
func TargetOf(workload object.Ref) Target {
	return Target{GroupKind: workload.GroupKind(), Namespace: workload.Namespace, Name: workload.Name}
}

// ScalerKind tells the things apart that can own a count.
type ScalerKind uint8

// The kinds of Autoscaler.
const (
	HPA ScalerKind = iota
	ScaledObject
	// Rollout has taken a Deployment over, through workloadRef with scaleDown.
	Rollout
	// Manager is what syncgov.io/scaledBy names.
	Manager
)

func (k ScalerKind) String() string {
	return [...]string{"HorizontalPodAutoscaler", "ScaledObject", "Rollout", "field manager"}[k]
}

// State is what an autoscaler says of itself.
type State uint8

// The states of an Autoscaler. One without a status is Working.
const (
	Working State = iota
	// Failing cannot raise the count.
	Failing
	// Disabled is an HPA that found its workload at 0, and will leave it there.
	Disabled
	// NoMetrics is a ScaledObject whose HPA is Failing. KEDA itself still leaves 0.
	NoMetrics
	// Paused is KEDA's pause without a count, and the other two are paused-replicas.
	Paused
	PausedAtCount
	PausedAtZero
)

func (s State) String() string {
	return [...]string{"working", "cannot scale", "disabled at 0", "has no metrics", "paused", "paused at a count", "paused at 0"}[s]
}

// Autoscaler is whatever owns a count in place of the deploy tool.
type Autoscaler struct {
	Name   string
	Target Target
	// Labels, Selected and ByArgoCD stand in for those of the workload, which a Scale does not show.
	Labels             object.StringMap
	Selected, ByArgoCD bool

	Kind  ScalerKind
	State State
	// Active is true once its controller has said that it scales, and Minimum is the count that it then upholds.
	Active  bool
	Minimum int32
	// ToZero is true if it may itself take the workload to 0.
	ToZero bool
	// Leaving is true while a finalizer holds up its deletion. It owns nothing any more.
	Leaving bool
}

func (a *Autoscaler) String() string {
	if a.Kind == Manager {
		return a.Kind.String() + " " + a.Name
	}
	return a.Kind.String() + "/" + a.Name
}

// Enforced says whether the hook on /scale acts for this autoscaler.
// Once Argo CD has taken a release over, Helm's claim is stale, and keeping it would hide
// the autoscaler from the argocd-cm entry.
func (a *Autoscaler) Enforced(scope policy.Scope, feature policy.Feature) bool {
	return a.Selected && !a.ByArgoCD && scope.Mode(feature, a.Labels) == policy.Enforce
}

// DecodeAutoscaler copies the view out of an HPA, a ScaledObject or a Rollout. It is nil for a
// Rollout that scales no Deployment down, and for one that names no possible workload.
func DecodeAutoscaler(o *object.Object, selector labels.Selector) *Autoscaler {
	scaler := Autoscaler{Leaving: o.Deleting, Selected: selector.Matches(o.Labels), ByArgoCD: argocd.Deployed(o)}
	reference := o.Spec.Get("scaleTargetRef")
	target := object.Ref{APIVersion: reference.Get("apiVersion").Str, Kind: reference.Get("kind").Str, Name: reference.Get("name").Str}
	switch o.Kind {
	case Rollout.String():
		reference = o.Spec.Get("workloadRef")
		if scaleDown := reference.Get("scaleDown").Str; scaleDown != "onsuccess" && scaleDown != "progressively" || reference.Get("kind").Str != "Deployment" {
			return nil
		}
		target = object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: reference.Get("name").Str}
		scaler.Kind, scaler.ToZero = Rollout, true
	case ScaledObject.String():
		target.APIVersion, target.Kind = cmp.Or(target.APIVersion, "apps/v1"), cmp.Or(target.Kind, "Deployment")
		scaler.Kind, scaler.State, scaler.ToZero = ScaledObject, stateOfKEDA(o), true
		scaler.Active = condition(o, "Ready").Get("status").Str == "True"
	default:
		scaler.State, scaler.ToZero = stateOfHPA(o), o.Spec.Get("minReplicas").Raw == "0"
		scaler.Active = condition(o, "ScalingActive").Get("status").Str == "True"
		if condition(o, "AbleToScale").Get("status").Str == "True" { // That takes no metrics.
			scaler.Minimum = int32(o.Spec.Get("minReplicas").Num)
		}
	}
	if target.Name == "" || len(content.IsPathSegmentName(target.Name)) > 0 { // Nothing checks the name in a custom resource.
		return nil
	}
	target.Namespace, target.Kind = o.Namespace, properKind(target.Kind)
	scaler.Target, scaler.Labels = TargetOf(target.Clone()), o.Labels.Clone(policy.Prefix)
	if scaler.Name = scaler.Target.Name; scaler.Name != o.Name { // Most share it with their workload.
		scaler.Name = strings.Clone(o.Name)
	}
	return &scaler
}

// properKind follows the HPA controller, which also knows a kind by its name in lower case.
func properKind(written string) string {
	for _, workload := range Workloads {
		if written == strings.ToLower(workload.Kind.Kind) {
			return workload.Kind.Kind
		}
	}
	return written
}

func condition(o *object.Object, conditionType string) rawjson.Value {
	return o.Status.Get(`conditions.#(type=="` + conditionType + `")`)
}

// falseCondition returns the condition of a type, if its status is False.
func falseCondition(o *object.Object, conditionType string) rawjson.Value {
	if found := condition(o, conditionType); found.Get("status").Str == "False" {
		return found
	}
	return rawjson.Value{}
}

func stateOfHPA(o *object.Object) State {
	switch inactive := falseCondition(o, "ScalingActive"); {
	case inactive.Get("reason").Str == "ScalingDisabled":
		return Disabled
	case inactive.Exists() || falseCondition(o, "AbleToScale").Exists():
		return Failing
	default:
		return Working
	}
}

// stateOfKEDA goes by the annotations, since the Paused condition does not tell the pauses apart.
func stateOfKEDA(o *object.Object) State {
	const paused = "autoscaling.keda.sh/paused"
	isSet := func(key string) bool { // For KEDA, any value but a plain false.
		text, set := o.Annotations.Lookup(key)
		value, err := strconv.ParseBool(text)
		return set && (value || err != nil)
	}
	text, atCount := o.Annotations.Lookup(paused + "-replicas")
	switch count, err := strconv.Atoi(text); {
	case atCount && err == nil && count == 0:
		return PausedAtZero
	case atCount && err == nil:
		return PausedAtCount
	case atCount || isSet(paused):
		return Paused
	case isSet(paused+"-scale-out") || falseCondition(o, "Ready").Exists():
		return Failing
	default:
		return Working
	}
}
