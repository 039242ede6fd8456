package fit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func decode[T any](t *testing.T, text string) (value T) {
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value), text)
	return value
}

// show gives each resource as request/limit.
func show(resources corev1.ResourceRequirements) string {
	var parts []string
	for _, name := range []corev1.ResourceName{"cpu", "memory", "ephemeral-storage", "example.com/gpu"} {
		if request, has := resources.Requests[name]; has {
			text := request.String() + "/"
			if limit, has := resources.Limits[name]; has {
				text += limit.String()
			}
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, " ")
}

func TestResources(t *testing.T) {
	const (
		bestEffort = "containers: [{}]"
		burstable  = "containers: [{resources: {requests: {cpu: 100m, memory: 100Mi}, limits: {cpu: 200m, memory: 200Mi}}}]"
		guaranteed = "containers: [{resources: {requests: {cpu: 1000m}, limits: {cpu: 1, memory: 1Gi}}}]"
		shared     = bestEffort + ", resources: {requests: {memory: 128Mi}, limits: {memory: 128Mi}}"
	)
	for name, c := range map[string]struct {
		pod, chosen, limit, scope, hard, used string
		siblings                              int64
		want                                  string
	}{
		"defaults":                       {pod: bestEffort, want: "10m/ 32Mi/256Mi"},
		"an empty budget is none":        {pod: bestEffort + ", resources: {}", want: "10m/ 32Mi/256Mi"},
		"CPU is limited beside limits":   {pod: burstable, want: "10m/250m 32Mi/256Mi"},
		"Guaranteed":                     {pod: guaranteed, want: "250m/250m 256Mi/256Mi"},
		"an init container that bursts":  {pod: guaranteed + ", initContainers: [{}]", want: "10m/250m 32Mi/256Mi"},
		"chosen":                         {pod: bestEffort, chosen: "requests: {cpu: 20m}, limits: {memory: 1Gi}", want: "20m/ 32Mi/1Gi"},
		"a request above the limit":      {pod: bestEffort, chosen: "requests: {memory: 1Gi}", want: "10m/ 1Gi/1Gi"},
		"a limit too low to work":        {pod: bestEffort, chosen: "limits: {memory: 1Mi}", want: "10m/ 1Mi/64Mi"},
		"a minimum":                      {pod: bestEffort, limit: "type: Container, min: {cpu: 50m, memory: 512Mi}", want: "50m/ 512Mi/512Mi"},
		"a maximum":                      {pod: burstable, limit: "type: Container, max: {cpu: 200m, memory: 200Mi}", want: "10m/200m 32Mi/200Mi"},
		"a maximum too low":              {pod: bestEffort, limit: "type: Container, max: {memory: 32Mi}", want: "LimitRange/l leaves too little memory for it"},
		"a ratio":                        {pod: burstable, limit: "type: Container, maxLimitRequestRatio: {cpu: 4, memory: 4}", want: "63m/250m 64Mi/256Mi"},
		"a ratio that floats miss":       {pod: burstable, chosen: "limits: {cpu: 403m}", limit: "type: Container, maxLimitRequestRatio: {cpu: 4.03}", want: "101m/403m 32Mi/256Mi"},
		"defaults are not taken":         {pod: bestEffort, limit: "type: Container, default: {cpu: 4, ephemeral-storage: 9Gi, example.com/gpu: 1}", want: "10m/250m 32Mi/256Mi 1Mi/64Mi 0/0"},
		"a pod's maximum":                {pod: burstable, limit: "type: Pod, max: {memory: 300Mi}", want: "10m/250m 32Mi/100Mi"},
		"a pod at its maximum":           {pod: burstable, limit: "type: Pod, max: {cpu: 200m}", want: "LimitRange/l leaves too little cpu for it"},
		"a pod's minimum":                {pod: "containers: [{resources: {requests: {memory: 1Gi}}}]", limit: "type: Pod, min: {memory: 1Gi}", want: "10m/ 32Mi/1Gi"},
		"a pod's own budget":             {pod: shared, hard: "limits.memory: 128Mi", want: ""},
		"a budget under a minimum":       {pod: shared, limit: "type: Container, min: {memory: 200Mi}", want: "the pod's spec.resources leaves too little memory for it"},
		"a budget under a default":       {pod: shared, limit: "type: Container, default: {memory: 1Gi}", want: "32Mi/128Mi"},
		"a quota with room":              {pod: burstable, hard: "limits.memory: 1Ei, pods: 1", want: "10m/250m 32Mi/256Mi"},
		"a quota with little":            {pod: burstable, hard: "cpu: 105m, limits.memory: 1000Mi", used: "limits.memory: 700Mi", want: "5m/250m 32Mi/100Mi"},
		"a full quota":                   {pod: burstable, hard: "limits.memory: 200Mi", want: "ResourceQuota/q leaves too little memory for it"},
		"Guaranteed under a quota":       {pod: guaranteed, hard: "requests.cpu: 1100m", want: "100m/100m 256Mi/256Mi"},
		"room for the siblings":          {pod: burstable, hard: "limits.memory: 900Mi", siblings: 2, want: "10m/250m 32Mi/100Mi"},
		"all the room is the siblings'":  {pod: burstable, hard: "limits.memory: 600Mi", siblings: 2, want: "ResourceQuota/q leaves too little memory for it"},
		"siblings that would not fit":    {pod: burstable, hard: "limits.memory: 300Mi", siblings: 9, want: "10m/250m 32Mi/100Mi"},
		"a quota of another scope":       {pod: burstable, scope: "scopes: [Terminating]", hard: "limits.memory: 0", want: "10m/250m 32Mi/256Mi"},
		"a quota of the pod's class":     {pod: burstable + ", priorityClassName: a", scope: "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [b]}]}", hard: "cpu: 101m", want: "1m/250m 32Mi/256Mi"},
		"BestEffort stays out of quotas": {pod: bestEffort, scope: "scopes: [NotBestEffort]", hard: "cpu: 9", want: ""},
	} {
		pod := &corev1.Pod{Spec: decode[corev1.PodSpec](t, "{"+c.pod+"}")}
		got, err := Resources(pod, Wish(pod, decode[corev1.ResourceRequirements](t, "{"+c.chosen+"}")), Room{
			LimitRanges: decode[[]corev1.LimitRange](t, "[{metadata: {name: l}, spec: {limits: [{"+c.limit+"}]}}]"),
			Quotas:      decode[[]corev1.ResourceQuota](t, fmt.Sprintf("[{metadata: {name: q}, spec: {%s}, status: {hard: {%s}, used: {%s}}}]", c.scope, c.hard, c.used)),
			Siblings:    c.siblings,
		})
		if err != nil {
			assert.EqualError(t, err, c.want, name)
		} else {
			assert.Equal(t, c.want, show(got), name)
		}
	}
}

func TestMemoryWithoutALimitIsAShareOfThePods(t *testing.T) {
	for limits, want := range map[string]int64{"cpu: 1": 256 << 20, "memory: 8Gi": 256 << 20, "memory: 512Mi": 128 << 20, "memory: 100Mi": 64 << 20} {
		pod := &corev1.Pod{Spec: decode[corev1.PodSpec](t, "{resources: {limits: {"+limits+"}}}")}
		assert.Equal(t, want, Memory(pod, corev1.ResourceRequirements{}), limits)
	}
}
