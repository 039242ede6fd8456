package chart

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
)

func TestTheServiceMonitor(t *testing.T) {
	endpoint := func(values string) string {
		return render(t, "metrics: {serviceMonitor: {enabled: true, "+values+"}}")["ServiceMonitor/syncgov"].Get("spec.endpoints.0").Raw
	}
	assert.JSONEq(t, `{"port": "metrics", "honorLabels": true}`, endpoint(""))
	assert.JSONEq(t, `{"port": "metrics", "honorLabels": true, "interval": "15s",
		"relabelings": [{"targetLabel": "cluster", "replacement": "eu"}], "metricRelabelings": [{"action": "labeldrop", "regex": "pod"}]}`,
		endpoint("interval: 15s, relabelings: [{targetLabel: cluster, replacement: eu}], metricRelabelings: [{action: labeldrop, regex: pod}]"))
}

func TestEveryAlertCarriesANamespaceAndLinksToItsSection(t *testing.T) {
	rules := render(t, "metrics: {alerts: {enabled: true}}")["PrometheusRule/syncgov"].Get("spec.groups.0.rules").Array()
	assert.Equal(t, "syncgov-system", rules[0].Get("labels.namespace").Str)
	for _, rule := range rules[1:] {
		assert.NotContains(t, rule.Get("expr").Str, " by (", "it would drop the labels of a central Prometheus")
		assert.False(t, rule.Get("labels.namespace").Exists(), "it would replace an Application's")
	}
	sections := map[string]string{}
	for section := range strings.SplitSeq(readFile(t, "..", "..", "docs", "on-call.md"), "\n## ") {
		heading, text, _ := strings.Cut(section, "\n")
		sections[strings.ToLower(strings.ReplaceAll(heading, " ", "-"))] = text
	}
	for _, rule := range rules {
		_, anchor, _ := strings.Cut(rule.Get("annotations.runbook_url").Str, "/docs/on-call.md#")
		assert.Contains(t, sections[anchor], "`"+rule.Get("alert").Str+"`")
	}
}

func TestEveryPanelFollowsTheChosenCluster(t *testing.T) {
	dashboard := gjson.Parse(readFile(t, cluster.Chart(), "files", "dashboard.json"))
	assert.Equal(t, ".*", dashboard.Get(`templating.list.#(name=="cluster").allValue`).Str, "it must also match series with no such label")
	for _, query := range dashboard.Get("panels.#.targets.#.expr|@flatten").Array() {
		assert.Equal(t, strings.Count(query.Str, "syncgov_"), strings.Count(query.Str, `{cluster=~"$cluster"`), query.Str)
	}
}
