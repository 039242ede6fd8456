package chart

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

// The chart reads argocd.controllerSelector too. Were it to pick other pods, the webhook would never see Argo CD's.
func TestTheChartAndTheBinaryReadASelectorAlike(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(22, 2))}
	term := func() string {
		key, value, space := g.pick("app", "a.b/c_d", "in"), g.pick("x", "y-1.z", "notin"), g.pick("", " ")
		return space + g.pick(key, "!"+space+key, key+space+g.pick("=", "==", "!=")+space+g.pick(value, ""),
			key+g.pick(" in", " notin")+space+"("+value+g.pick("", ","+space+"w")+")") + space
	}
	var samples []string
	for range 200 {
		samples = append(samples, strconv.Quote(term()+g.pick("", ","+term())))
	}
	chart := chartOf(t, map[string]string{
		"templates/_proxy.tpl": readFile(t, cluster.Chart(), "templates", "_proxy.tpl"),
		"templates/all.yaml": `selectors:
{{- range .Values.samples }}
- matchExpressions: {{- include "syncgov.proxy.expressions" . | nindent 2 }}
{{- end }}`,
	})
	output, err := tryRenderChart(t, tools.Helm4, chart, `{"samples": [`+strings.Join(samples, ",")+"]}")
	require.NoError(t, err, output)
	var rendered struct{ Selectors []metav1.LabelSelector }
	require.NoError(t, yaml.Unmarshal([]byte(output), &rendered))
	require.Len(t, rendered.Selectors, len(samples))
	assert.NotContains(t, refusedBySchema(t, "selectorText", samples), true)

	for i, sample := range samples {
		byBinary, err := config.Parse([]byte("argocd: {controllerSelector: " + sample + "}"))
		require.NoError(t, err, sample)
		byChart, err := metav1.LabelSelectorAsSelector(&rendered.Selectors[i])
		require.NoError(t, err, sample)
		for range 50 {
			pod := labels.Set{}
			for range 3 {
				pod[g.pick("app", "a.b/c_d", "in", "other")] = g.pick("x", "y-1.z", "notin", "w", "")
			}
			require.Equal(t, byBinary.ArgoCD.ControllerSelector.Matches(pod), byChart.Matches(pod), "%s on %v", sample, pod)
		}
	}
}
