package argocd

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

func symptomsIn(t *testing.T, members string) *Symptoms {
	t.Helper()
	document, err := yaml.YAMLToJSON([]byte("{" + members + "}"))
	require.NoError(t, err)
	return Decode(new(object.Parse(rawjson.Parse(document)))).Symptoms
}

func TestDecodingASelfHeal(t *testing.T) {
	const (
		healing = `spec: {syncPolicy: {automated: {selfHeal: true}}}, `
		request = `{sync: {autoHealAttemptsCount: 7, revision: 9964e4e0c5d1b7a3f2e8d4c6b0a9f1e3d5c7b2a4, resources: [{kind: Job, name: a}]}}`
		history = `history: [{deployedAt: "2026-03-01T09:00:00Z"}, {deployedAt: "2026-03-01T10:00:00Z"}], `
	)
	at := func(hour int) time.Time { return time.Date(2026, 3, 1, hour, 0, 0, 0, time.UTC) }
	status := func(phase, more string) string {
		return `status: {` + history + more + ` operationState: {operation: ` + request + `, phase: ` + phase + `,
  startedAt: "2026-03-01T11:00:00Z", finishedAt: "2026-03-01T12:00:00Z", syncResult: {resources: [
    {kind: Job, name: a, hookType: PreSync}, {kind: Secret, name: b, status: PruneSkipped},
    {kind: Pod, name: c}, {kind: Pod, name: d}, {kind: Pod, name: e}, {kind: Pod, name: f}]}}}`
	}
	queued := SelfHeal{Count: 7, DeployedAt: at(10), Revision: "9964e4e", Resources: "Job/a", Recreated: "Job/a", Job: true}
	running, done := queued, queued
	running.StartedAt = at(11)
	done.StartedAt, done.FinishedAt, done.Resources = at(11), at(12), "Pod/c, Pod/d, Pod/e and 1 more"
	done.Recreated, done.Job = "", false
	undone := done
	undone.Drifted = true

	const outOfSync, leftover = `sync: {status: OutOfSync},`, `{status: OutOfSync, requiresPruning: true}`
	for name, test := range map[string]struct {
		app  string
		want *SelfHeal
	}{
		"queued":                   {healing + `operation: ` + request + `, status: {` + history + `}`, &queued},
		"queued beside the last":   {healing + `operation: ` + request + `, ` + status("Succeeded", ""), &queued},
		"no history":               {`metadata: {creationTimestamp: "2026-03-01T10:00:00Z"}, ` + healing + `operation: ` + request, &queued},
		"running":                  {healing + `operation: ` + request + `, ` + status("Running", ""), &running},
		"in sync":                  {healing + status("Succeeded", `sync: {status: Synced},`), &done},
		"undone":                   {healing + status("Succeeded", outOfSync), &undone},
		"not compared since":       {healing + status("Succeeded", outOfSync+`reconciledAt: "2026-03-01T11:00:00Z",`), &done},
		"only a leftover":          {healing + status("Succeeded", outOfSync+`resources: [`+leftover+`],`), &done},
		"a leftover and drift":     {healing + status("Succeeded", outOfSync+`resources: [{status: OutOfSync}, `+leftover+`],`), &undone},
		"failed":                   {healing + status("Failed", ""), nil},
		"terminating":              {healing + `operation: ` + request + `, ` + status("Terminating", ""), nil},
		"another sync is queued":   {healing + `operation: {sync: {}}, ` + status("Succeeded", ""), nil},
		"self-heal is now off":     {`spec: {syncPolicy: {automated: {}}}, ` + status("Succeeded", ""), nil},
		"it never had to be fixed": {healing + `status: {operationState: {phase: Succeeded, operation: {sync: {}}}}`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			if symptoms := symptomsIn(t, test.app); test.want == nil {
				assert.Nil(t, symptoms)
			} else {
				assert.Equal(t, &Symptoms{SelfHeal: test.want}, symptoms)
			}
		})
	}
}

func TestWhatADeletionWaitsFor(t *testing.T) {
	const guarded = `status: {resources: [{kind: Secret, name: a, status: Synced, requiresDeletionConfirmation: true}]}`
	for _, test := range []struct{ finalizers, approved, rest, want string }{
		{"example.com/other", "", "", "no finalizer is Argo CD's, so another controller must finish"},
		{resourcesFinalizer, "", "operation: {sync: {}}", "Argo CD waits for its sync to end"},
		{resourcesFinalizer, "", "status: {conditions: [{type: DeletionError, message: project is gone.}]}", "Argo CD waits for its resources to go; its last error: project is gone"},
		{resourcesFinalizer + ", " + preDeleteFinalizer, "", "", "Argo CD waits for its PreDelete hooks"},
		{postDeleteFinalizer, "", "", "Argo CD waits for its PostDelete hooks"},
		{postDeleteFinalizer + "/cleanup", "", "", "Argo CD waits for its delete hooks to be removed"},
		{resourcesFinalizer + "/background", "", "", "Argo CD waits for its resources to go"},
		{resourcesFinalizer, "", "status: {health: {status: Progressing, message: slow}}", "Argo CD waits for its resources to go (Progressing: slow)"},
		{resourcesFinalizer, "2026-03-01T09:00:00Z", guarded, "Argo CD waits for a person to confirm the deletion of Secret/a"},
		{resourcesFinalizer, "2026-03-01T11:00:00Z", guarded, "Argo CD waits for its resources to go, and still lists Secret/a"},
		{
			resourcesFinalizer, "", `status: {resources: [{kind: Pod, name: a, status: OutOfSync}, {kind: Pod, name: b, health: {status: Missing}},
  {kind: Pod, name: c, health: {status: Progressing}}, {kind: Pod, name: d, requiresPruning: true}]}`,
			"Argo CD waits for its resources to go, and still lists Pod/c, Pod/d",
		},
	} {
		deletion := symptomsIn(t, `metadata: {deletionTimestamp: "2026-03-01T10:00:00Z", finalizers: [`+test.finalizers+`],
  annotations: {`+deletionApproved+`: "`+test.approved+`"}}, `+test.rest).Deletion
		assert.Equal(t, test.want, deletion.Obstacle)
		assert.Equal(t, 10, deletion.Since.Hour())
	}
}
