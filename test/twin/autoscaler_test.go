package twin

import (
	"cmp"
	"fmt"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// scalerKind is also the name of its object, so a change of kind always replaces one by another.
type scalerKind string

const (
	noScaler     scalerKind = ""
	hpa          scalerKind = "hpa"
	hpaFromZero  scalerKind = "hpa-min-0"
	scaledObject scalerKind = "keda"
)

func (k scalerKind) resource() cluster.Resource {
	if k == scaledObject {
		return cluster.KEDAScaledObjects
	}
	return cluster.HPAs
}

const (
	pausedKey   = "autoscaling.keda.sh/paused"
	pausedAtKey = pausedKey + "-replicas"
)

// autoscaler stands in for the HPA controller and for KEDA. One of it acts in both twins, and only
// when a step says so, so that a seed always plays the same steps.
type autoscaler struct {
	kind   scalerKind
	paused bool
	// pausedAt is the count of paused-replicas, which wins over paused.
	pausedAt int
	// broken is what its status says, and so is never in a manifest.
	broken bool
}

func (a autoscaler) String() string {
	text := string(cmp.Or(a.kind, "no autoscaler"))
	switch {
	case a.pausedAt > 0:
		return fmt.Sprint(text, " paused at ", a.pausedAt)
	case a.paused:
		return text + " paused"
	case a.broken:
		return text + " broken"
	default:
		return text
	}
}

// absent is true if it will leave any count as it is.
func (a autoscaler) absent() bool { return a.kind == noScaler || a.paused && a.pausedAt == 0 }

// follows is true if it scales with the load.
func (a autoscaler) follows() bool { return !a.absent() && a.pausedAt == 0 && !a.broken }

// reaches says whether it would ever scale a workload from a count, or to it.
func (a autoscaler) reaches(count int) bool { return count > 0 || a.kind != hpa && a.pausedAt == 0 }

func (a autoscaler) manager() string {
	if a.kind == scaledObject {
		return "keda"
	}
	return "kube-controller-manager"
}

func (a autoscaler) render(kind manifests.Kind) document {
	target := fmt.Sprintf("scaleTargetRef: {apiVersion: %s, kind: %s, name: web}", kind.APIVersion, kind.Name)
	text := fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %s}, spec: {%s, minReplicas: %d, maxReplicas: 999,
  metrics: [{type: External, external: {metric: {name: jobs}, target: {type: AverageValue, averageValue: "5"}}}]}}`,
		a.kind, target, map[scalerKind]int{hpa: 1, hpaFromZero: 0}[a.kind])
	if a.kind == scaledObject {
		annotations := []string{"example.com/team=shop"}
		if a.paused {
			annotations = append(annotations, pausedKey+"=true")
		}
		if a.pausedAt > 0 {
			annotations = append(annotations, fmt.Sprint(pausedAtKey, "=", a.pausedAt))
		}
		text = fmt.Sprintf("{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: %s, annotations: %s}, spec: {%s, triggers: [{type: cron, metadata: {timezone: UTC}}]}}",
			a.kind, cluster.Map(annotations...), target)
	}
	return document{a.kind.resource(), string(a.kind), cluster.ToJSON(text)}
}

// readScaler takes the autoscaler from the cluster, where a pause by hand outlasts a deploy.
func (c twin) readScaler(kind scalerKind) autoscaler {
	if kind == noScaler {
		return autoscaler{}
	}
	live := c.Get(kind.resource(), string(kind))
	return autoscaler{
		kind:     kind,
		paused:   live.Get(manifests.Annotation(pausedKey)).Exists(),
		pausedAt: int(live.Get(manifests.Annotation(pausedAtKey)).Int()),
		broken:   live.Get(`status.conditions.#(status=="False")`).Exists(),
	}
}

// writeStatus writes the conditions that KEDA and the HPA controller would.
func (c twin) writeStatus(a autoscaler) {
	conditions := map[bool]string{
		false: `{type: ScalingActive, status: "True", reason: ValidMetricFound}`,
		true:  `{type: ScalingActive, status: "False", reason: FailedGetExternalMetric}`,
	}[a.broken] + `, {type: AbleToScale, status: "True", reason: SucceededGetScale}`
	if a.kind == scaledObject {
		conditions = map[bool]string{
			false: `{type: Ready, status: "True", reason: ScaledObjectReady}`,
			true:  `{type: Ready, status: "False", reason: TriggerError}`,
		}[a.broken]
	}
	c.Patch(a.kind.resource(), string(a.kind)+"/status", `{status: {conditions: [`+conditions+`]}}`)
}

// act scales as the real ones do: only if the count is wrong, and an HPA never from or to 0.
// It says whether it wrote.
func (a autoscaler) act(c twin, wanted int) bool {
	live := c.count()
	if live == wanted || a.pausedAt == 0 && (!a.reaches(live) || !a.reaches(wanted)) {
		return false
	}
	c.scale(wanted, a.manager())
	return true
}
