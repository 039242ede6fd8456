package governor

import (
	"errors"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/deadline"
	"github.com/syncgov/syncgov/internal/rules/stuck"
)

var (
	applicationsGauge = prometheus.NewDesc("syncgov_applications",
		"Applications that the governor watches. Only the leader reports it.", nil, nil)
	syncsGauge = prometheus.NewDesc("syncgov_syncs",
		"Syncs by state: running, waiting, blocked, terminating, hung, retrying or held. Only the leader reports it.", []string{"state"}, nil)
	stateGauge = prometheus.NewDesc("syncgov_application_state",
		"1 for each Application that needs a person: hung, blocked, held, ended, failed, self-heal-loop or deletion-stuck. Only the leader reports it.",
		[]string{"namespace", "name", "project", "state"}, nil)
)

// registeredCollector returns the registry's one, which all the managers of a process share.
func registeredCollector() *applicationCollector {
	fresh := new(applicationCollector)
	if taken, ok := errors.AsType[prometheus.AlreadyRegisteredError](metrics.Registry.Register(fresh)); ok {
		return taken.ExistingCollector.(*applicationCollector)
	}
	return fresh
}

// applicationCollector counts at each scrape, so that no gauge can drift from the informers.
type applicationCollector struct {
	mu      sync.Mutex
	sources []*stuckReporter
}

func (c *applicationCollector) add(source *stuckReporter) (remove func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sources = append(c.sources, source)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sources = slices.DeleteFunc(c.sources, func(each *stuckReporter) bool { return each == source })
	}
}

func (*applicationCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- applicationsGauge
	descriptions <- syncsGauge
	descriptions <- stateGauge
}

func (c *applicationCollector) Collect(samples chan<- prometheus.Metric) {
	c.mu.Lock()
	synced := slices.DeleteFunc(slices.Clone(c.sources), func(source *stuckReporter) bool { return !source.governor.apps.HasSynced() })
	c.mu.Unlock()
	if len(synced) == 0 {
		return
	}
	total := counts{syncs: map[deadline.State]int{}, needPerson: map[stateLabels]bool{}}
	for _, source := range synced {
		total.add(source)
	}
	samples <- prometheus.MustNewConstMetric(applicationsGauge, prometheus.GaugeValue, float64(total.applications))
	for _, state := range deadline.ActiveStates {
		samples <- prometheus.MustNewConstMetric(syncsGauge, prometheus.GaugeValue, float64(total.syncs[state]), string(state))
	}
	for app := range total.needPerson {
		samples <- prometheus.MustNewConstMetric(stateGauge, prometheus.GaugeValue, 1, app.namespace, app.name, app.project, string(app.state))
	}
}

type stateLabels struct {
	namespace, name, project string
	state                    deadline.State
}

type counts struct {
	applications int
	syncs        map[deadline.State]int
	// needPerson is a set, because one series that came twice would fail the whole scrape.
	needPerson map[stateLabels]bool
}

func (c *counts) add(source *stuckReporter) {
	g := source.governor
	apps, now := g.apps.Values(), g.clock.Now()
	c.applications += len(apps)
	for _, app := range apps {
		if app.Operation == nil && app.Symptoms == nil && !app.Failed {
			continue
		}
		p := g.policyOf(app)
		if p.Mode == policy.Off {
			continue
		}
		sync, verdict := deadline.StateAt(app, &p, now), source.verdict(app, &p)
		if sync == deadline.Hung && app.Namespace != g.config.ArgoCD.Namespace && !g.history.Of(app.Key()).Vouched {
			sync = deadline.Blocked // Whoever writes an Application can write that it hangs.
		}
		c.syncs[sync]++
		if state := verdict.Over(sync); stuck.NeedsPerson(state) {
			c.needPerson[stateLabels{app.Namespace, app.Name, app.Subject.Project, state}] = true
		}
	}
}
