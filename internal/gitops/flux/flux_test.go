package flux

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func ago(age time.Duration) string { return rawjson.Quote(now.Add(-age).Format(time.RFC3339)) }

// is writes a condition, given as Type=Status/Reason.
func is(state, message string, age time.Duration) string {
	part := strings.FieldsFunc(state, func(r rune) bool { return r == '=' || r == '/' })
	return fmt.Sprintf(`{type: %s, status: %q, reason: %s, message: %q, lastTransitionTime: %s, observedGeneration: 1},`, part[0], part[1], part[2], message, ago(age))
}

type fixture struct{ kind, name, metadata, spec, conditions, status string }

func (f fixture) decode(t *testing.T) *Resource {
	document, err := yaml.YAMLToJSON(fmt.Appendf(nil,
		`{kind: %s, metadata: {name: %q, namespace: shop, generation: 1, resourceVersion: "7", creationTimestamp: %s, %s}, spec: {interval: 10m, %s}, status: {conditions: [%s], %s}}`,
		f.kind, f.name, ago(48*time.Hour), f.metadata, f.spec, f.conditions, f.status))
	require.NoError(t, err)
	return Decode(new(object.Parse(rawjson.Parse(document))))
}

func TestOneResource(t *testing.T) {
	const release, kustomization, hour = "HelmRelease", "Kustomization", time.Hour
	ready := is("Ready=True/UpgradeSucceeded", "done", hour)
	checking := func(age time.Duration) string {
		return is("Ready=Unknown/Progressing", "Reconciliation in progress", age) + is("Reconciling=True/Progressing", "Running health checks", age)
	}
	history := func(entries ...string) string {
		return "lastAttemptedRevision: b, lastAppliedRevision: a, history: [" + strings.Join(entries, ",") + "]"
	}
	entry := func(revision, result string, first, last time.Duration) string {
		return fmt.Sprintf("{metadata: {revision: %s}, lastReconciledStatus: %s, firstReconciled: %s, lastReconciled: %s}", revision, result, ago(first), ago(last))
	}
	succeeded := entry("a", "ReconciliationSucceeded", 30*hour, 9*hour)
	deleted := func(age time.Duration, finalizer string) string {
		return "deletionTimestamp: " + ago(age) + ", finalizers: [" + finalizer + "]"
	}
	edited := func(age time.Duration) string {
		return "generation: 2, managedFields: [{time: " + ago(age) + `, fieldsV1: {"f:spec": {}}}, {time: ` + ago(0) + `, fieldsV1: {"f:metadata": {}}}]`
	}
	for name, test := range map[string]struct {
		fixture
		state State
		age   time.Duration
		says  string
	}{
		"ready":     {fixture{kind: release, conditions: ready}, Ready, hour, "done"},
		"suspended": {fixture{kind: release, spec: "suspend: true", conditions: is("Stalled=True/RetriesExceeded", "", hour)}, Suspended, 0, `"suspend":false`},
		"stalled": {
			fixture{kind: release, conditions: is("Stalled=True/RetriesExceeded", "Failed to install", 8*hour) + is("Ready=False/InstallFailed", "no\x1b[2J room", 8*hour)},
			Stalled, 8 * hour, `Failed to install. InstallFailed: no \[2J room.*resetAt=7`,
		},
		"a build that fails":        {fixture{kind: kustomization, conditions: is("Ready=False/BuildFailed", "bad", time.Second)}, Failing, time.Second, "BuildFailed: bad"},
		"a source that comes":       {fixture{kind: release, conditions: is("Ready=False/SourceNotReady", "soon", time.Minute)}, Waiting, time.Minute, "soon"},
		"a source that never comes": {fixture{kind: release, conditions: is("Ready=False/SourceNotReady", "soon", hour)}, Failing, hour, "soon"},

		"a health check":        {fixture{kind: kustomization, conditions: checking(9 * time.Minute)}, Reconciling, 9 * time.Minute, "health checks"},
		"past its timeout":      {fixture{kind: kustomization, conditions: checking(8 * hour)}, Stuck, 8 * hour, "9m30s timeout.*kustomize-controller"},
		"within a long timeout": {fixture{kind: kustomization, spec: "timeout: 24h, healthChecks: [{kind: Job, name: db}]", conditions: checking(8 * hour)}, Stuck, 8 * hour, "on Job/db.*Repair"},
		"tried again and again": {
			fixture{kind: kustomization, conditions: checking(time.Minute), status: history(entry("b", "HealthCheckFailed", 8*hour, 2*time.Minute), succeeded)},
			Failing, 8 * hour, "HealthCheckFailed. Flux is trying again",
		},
		"failed after it had succeeded": {
			fixture{kind: kustomization, conditions: checking(time.Minute), status: history(entry("b", "HealthCheckFailed", 30*hour, 2*time.Minute))},
			Failing, 2 * time.Minute, "HealthCheckFailed",
		},
		"a new commit after a failure": {
			fixture{kind: kustomization, conditions: checking(time.Minute), status: history(entry("c", "HealthCheckFailed", 8*hour, 2*time.Minute), succeeded)},
			Reconciling, time.Minute, "health checks",
		},
		"an upgrade that is retried": {
			fixture{kind: release, conditions: is("Ready=Unknown/Progressing", "Running", time.Minute) + is("Released=False/UpgradeFailed", "hook", hour), status: "failures: 9"},
			Failing, hour, "UpgradeFailed: hook",
		},

		"just edited":        {fixture{kind: release, metadata: edited(time.Minute), conditions: ready}, Waiting, time.Minute, "yet"},
		"edited, and unseen": {fixture{kind: release, metadata: edited(hour), conditions: ready}, Stuck, hour, "helm-controller is down"},
		"never seen":         {fixture{kind: kustomization, status: "observedGeneration: -1"}, Stuck, 48 * hour, "has not looked"},

		"being deleted":       {fixture{kind: release, metadata: deleted(time.Minute, ownFinalizer), conditions: ready}, Deleting, time.Minute, ownFinalizer},
		"past its uninstall":  {fixture{kind: release, metadata: deleted(time.Minute, ownFinalizer), spec: "uninstall: {timeout: 30s}"}, DeletionStuck, time.Minute, `"suspend":true`},
		"a failed uninstall":  {fixture{kind: release, metadata: deleted(time.Minute, ownFinalizer), conditions: is("Ready=False/UninstallFailed", "hook", 0)}, DeletionStuck, time.Minute, "hook"},
		"another's finalizer": {fixture{kind: kustomization, metadata: deleted(hour, "example.com/backup")}, DeletionStuck, hour, "example.com/backup.*Ask the controller"},
	} {
		status := test.decode(t).alone(now)
		assert.Equal(t, test.state, status.State, name)
		assert.Regexp(t, test.says, status.Detail+" "+status.Fix, name)
		if test.age > 0 {
			assert.Equal(t, test.age, now.Sub(status.Since), name)
		}
	}
}

func TestChainsOfDependencies(t *testing.T) {
	set := NewSet()
	add := func(name, spec, conditions string) {
		set.Add(fixture{kind: "Kustomization", name: name, spec: spec, conditions: conditions}.decode(t))
	}
	waits := func(name, on string) {
		add(name, "dependsOn: [{name: fine}, "+on+"]", is("Ready=False/DependencyNotReady", "a dependency is not ready", 2*time.Hour))
	}
	add("fine", "", is("Ready=True/ReconciliationSucceeded", "", time.Hour))
	add("broken", "", is("Ready=False/BuildFailed", "", time.Hour))
	add("busy", "", is("Ready=Unknown/Progressing", "", time.Minute))
	add("paused", "suspend: true", is("Ready=True/ReconciliationSucceeded", "", time.Hour))
	add("behind-paused", "dependsOn: [{name: paused}]", is("Ready=False/DependencyNotReady", "dependency 'shop/paused' revision is not up to date", time.Hour))
	for name, on := range map[string]string{
		"first": "{name: broken}", "second": "{name: first}", "third": "{name: second}", "patient": "{name: busy}", "typo": "{name: brokn}",
		"hen": "{name: egg}", "egg": "{name: hen}", "abroad": "{name: db, namespace: platform}", "picky": "{name: fine, readyExpr: 'false'}",
	} {
		waits(name, on)
	}
	judged := func(name string) string {
		status := set.Judge(func(r *Resource) bool { return r.Name == name }, now)[0]
		return string(status.State) + ": " + status.Detail
	}
	for name, want := range map[string]string{
		"third":         "blocked: waits, through shop/second > shop/first, for shop/Kustomization/broken, which is failing",
		"patient":       "waiting: waits for shop/Kustomization/busy, which is reconciling",
		"behind-paused": "blocked: waits for shop/Kustomization/paused, which is suspended",
		"typo":          "blocked: waits for shop/Kustomization/brokn, which does not exist",
		"abroad":        "blocked: waits for platform/Kustomization/db, which does not exist",
		"hen":           "blocked: waits in a circle: shop/hen > shop/egg > shop/hen",
		"picky":         "failing: DependencyNotReady: a dependency is not ready",
	} {
		assert.Equal(t, want, judged(name))
	}
	set.Limit("Kustomization", "shop")
	assert.Equal(t, "blocked: waits for platform/Kustomization/db, which you may not read", judged("abroad"))
}
