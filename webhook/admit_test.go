package webhook

import (
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

func patches(*rules.Request) rules.Result {
	result := rules.Result{Notice: report.Notice{Reason: report.ValuesKept, Message: "Kept.", AuditMessage: "Would keep."}}
	result.Patch.Remove(rawjson.Pointer{"data"})
	return result
}

func denies(*rules.Request) rules.Result {
	return rules.Deny(metav1.StatusReasonForbidden, report.Notice{Reason: report.SyncHeld, Message: "Held."})
}

func TestTheModeAndDryRunsApplyToAnyRule(t *testing.T) {
	in := func(mode policy.Mode, rule rules.Rule) step {
		return step{rule, func(*rules.Request) policy.Mode { return mode }, answerDryRuns}
	}
	for name, test := range map[string]struct {
		steps            []step
		dryRun           bool
		outcome          outcome
		warnings, events []string
	}{
		"enforce patches":            {steps: []step{in(policy.Enforce, patches)}, outcome: patched, warnings: []string{"Kept."}, events: []string{"Kept."}},
		"audit only reports a patch": {steps: []step{in(policy.Audit, patches)}, outcome: allowed, warnings: []string{"Would keep."}, events: []string{"Would keep."}},
		"off does nothing":           {steps: []step{in(policy.Off, denies)}, outcome: allowed},
		"a denial ends the route":    {steps: []step{in(policy.Enforce, denies), in(policy.Enforce, patches)}, outcome: refused, events: []string{"Held."}},
		"an audited denial does not": {
			steps: []step{in(policy.Audit, denies), in(policy.Enforce, patches)}, outcome: patched,
			warnings: []string{"Would be refused: Held.", "Kept."}, events: []string{"Would be refused: Held.", "Kept."},
		},
		"a dry run leaves no Event":          {steps: []step{in(policy.Enforce, patches)}, dryRun: true, outcome: patched, warnings: []string{"Kept."}},
		"a rule that counts skips a dry run": {steps: []step{{denies, always, skipDryRuns}}, dryRun: true, outcome: allowed},
	} {
		t.Run(name, func(t *testing.T) {
			api := apitest.New(t)
			cfg, err := config.Parse(nil)
			require.NoError(t, err)
			h := newHandlers(host.New(cfg, api.Client, logr.Discard(), clock.RealClock{}))
			var running sync.WaitGroup
			running.Go(func() { h.recorder.Run(t.Context()) })
			t.Cleanup(running.Wait)

			req := ruletest.Create(t, `{kind: Secret, metadata: {namespace: shop, name: db}, data: {}}`)
			req.DryRun = test.dryRun
			answer := h.admit(test.steps, &review{Request: *req})
			assert.Equal(t, test.outcome, answer.outcome())
			assert.Equal(t, test.warnings, answer.warnings)

			// Events are written in order, so none can follow this one.
			h.recorder.Action(report.Notice{Object: req.Subject(), Reason: report.Fight, Message: "The end."})
			api.Await("the Events are written", func() bool { return len(api.Events("Fight")) > 0 })
			assert.ElementsMatch(t, test.events, append(api.Events("SyncHeld"), api.Events("ValuesKept")...))
			assert.Len(t, api.List(apiclient.Events), len(test.events)+1)
		})
	}
}
