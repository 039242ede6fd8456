package governor

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/syncgov/syncgov/internal/deadline"
	"github.com/syncgov/syncgov/internal/policy"
)

var (
	applicationsGauge = prometheus.NewDesc("syncgov_applications",
		"Applications that the governor watches. Only the leader reports it.", nil, nil)
	syncsGauge = prometheus.NewDesc("syncgov_syncs",
		"Syncs by state: running, waiting, terminating, hung, retrying or held. Only the leader reports it.", []string{"state"}, nil)
)

// census counts at each scrape, so that no gauge can drift from the mirror.
type census struct{ *governor }

func (census) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- applicationsGauge
	descriptions <- syncsGauge
}

func (c census) Collect(samples chan<- prometheus.Metric) {
	if !c.apps.IsFilled() {
		return
	}
	apps := c.apps.Values()
	counts := map[deadline.State]int{}
	for _, app := range apps {
		if app.Sync == nil {
			continue
		}
		if p := c.policyOf(app); p.Mode != policy.Off {
			counts[deadline.StateOf(app, &p)]++
		}
	}
	samples <- prometheus.MustNewConstMetric(applicationsGauge, prometheus.GaugeValue, float64(len(apps)))
	for _, state := range deadline.ActiveStates {
		samples <- prometheus.MustNewConstMetric(syncsGauge, prometheus.GaugeValue, float64(counts[state]), string(state))
	}
}
