package replicas

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

func TestJudge(t *testing.T) {
	const late = time.Hour
	fewer, more := deferral.Record{Count: 2, Live: 7}, deferral.Record{Count: 12, Live: 7}
	byKEDA, byFlux := deferral.Record{Count: 2, Live: 7, ToZero: true}, deferral.Record{Count: 2, ToZero: true, Writer: "kustomize-controller"}
	failing, moved := &Autoscaler{State: Failing}, deployment{generation: 2}
	for name, test := range map[string]struct {
		record       deferral.Record
		now          deployment
		facts        Deferred
		freedAt, age time.Duration
		want         Verdict
	}{
		"the autoscaler stands":            {fewer, atSeven, Deferred{Holder: &Autoscaler{}}, 0, 0, StillHeld},
		"it goes":                          {fewer, atSeven, Deferred{}, 10 * time.Minute, 10 * time.Minute, Due},
		"it goes much later":               {more, atSeven, Deferred{}, late, late, Lapsed},
		"in the same operation":            {fewer, atSeven, Deferred{InOperation: true}, late, late, Due},
		"in an operation of days":          {fewer, atSeven, Deferred{InOperation: true}, 48 * late, 48 * late, Lapsed},
		"it went while we were down":       {fewer, atSeven, Deferred{Unseen: true}, 0, 5 * time.Minute, Due},
		"for long":                         {fewer, atSeven, Deferred{Unseen: true}, 0, late, Lapsed},
		"for long, more":                   {more, atSeven, Deferred{Unseen: true}, 0, late, Due},
		"for weeks":                        {more, atSeven, Deferred{Unseen: true}, 0, 500 * time.Hour, Lapsed},
		"we went down after the deploy":    {more, atSeven, Deferred{Unseen: true}, late, late, Lapsed},
		"it breaks, more":                  {more, atSeven, Deferred{Holder: failing}, 0, 0, Due},
		"it breaks, fewer":                 {fewer, atSeven, Deferred{Holder: failing}, 0, 0, StillHeld},
		"it scales, and goes":              {fewer, deployment{count: 70, generation: 2}, Deferred{InOperation: true}, 0, 0, Settled},
		"there and back":                   {fewer, deployment{count: 7, generation: 3}, Deferred{}, 0, 0, Settled},
		"the count is there":               {fewer, deployment{count: 2}, Deferred{}, 0, 0, Settled},
		"KEDA leaves it at 0":              {byKEDA, moved, Deferred{LeftByScaler: true}, 0, 0, Due},
		"much later":                       {byKEDA, moved, Deferred{LeftByScaler: true}, late, late, Lapsed},
		"but Flux has asked all along":     {byFlux, moved, Deferred{LeftByScaler: true}, late, late, Due},
		"a person's 0, after KEDA":         {byKEDA, moved, Deferred{}, 0, 0, Settled},
		"a person's 0, which an HPA obeys": {fewer, moved, Deferred{LeftByScaler: true}, 0, 0, Settled},
	} {
		test.record.At, test.record.Until, test.record.Generation = noon, noon.Add(deferral.Window), 1
		deferred := test.facts
		deferred.Record, deferred.Field, deferred.Workload, deferred.FreedAt = &test.record, SpecReplicas, new(ruletest.Object(t, test.now.String())), noon.Add(test.freedAt)
		assert.Equal(t, test.want, deferred.Judge(noon.Add(test.age)), name)
	}
}

func TestALeaseCountsOnlyIfItsWriteWasStoredAndIsTheLast(t *testing.T) {
	lease := deferral.Lease{
		Ref: object.Ref{UID: "u1"}, Count: 2, Live: 7, Generation: 1, LastApplied: true,
		Writer: "helm", WrittenAt: noon.Format(time.RFC3339), Owners: []string{"helm"},
	}
	for name, test := range map[string]struct {
		now  deployment
		owed bool
	}{
		"stored":            {deployment{generation: 2, owner: "helm/apply"}, true},
		"the HPA owns it":   {deployment{generation: 2, owner: atSeven.owner, annotations: lastApplied(`"replicas":2`)}, true},
		"refused":           {deployment{generation: 1, owner: "helm/apply"}, false},
		"deployed again":    {deployment{generation: 3, owner: "helm/apply", second: 1}, false},
		"applied again":     {deployment{generation: 3, annotations: lastApplied(`"replicas":7`)}, false},
		"a person's choice": {deployment{generation: 3, owner: "kubectl/scale"}, false},
	} {
		assert.Equal(t, test.owed, SpecReplicas.FromLease(&lease, new(ruletest.Object(t, test.now.String()))) != nil, name)
	}
}

func TestOnlyTheOperationThatMadeTheWriteExtendsIt(t *testing.T) {
	for state, want := range map[string]bool{
		`phase: Running, startedAt: "2026-03-01T11:58:00Z"`:                                       true,
		`phase: Running, startedAt: "2026-03-01T12:30:00Z"`:                                       false,
		`phase: Succeeded, startedAt: "2026-03-01T11:58:00Z", finishedAt: "2026-03-01T12:59:55Z"`: true,
		`phase: Succeeded, startedAt: "2026-03-01T11:58:00Z", finishedAt: "2026-03-01T12:05:00Z"`: false,
		``: false,
	} {
		app := ruletest.Object(t, fmt.Sprintf(`status: {operationState: {%s}}`, state))
		assert.Equal(t, want, InOperation(&app, &deferral.Record{At: noon}, noon.Add(time.Hour)), state)
	}
}

func TestHasStaleClaim(t *testing.T) {
	for owner, want := range map[string][2]bool{
		"keda/scale": {true, false}, "syncgov/scale": {true, true}, "kubectl/scale": {}, "helm/apply": {},
	} {
		workload := ruletest.Object(t, deployment{count: 7, owner: owner}.String())
		assert.Equal(t, want, [2]bool{HasStaleClaim(&workload, nil), HasStaleClaim(&workload, &Autoscaler{})}, owner)
	}
}
