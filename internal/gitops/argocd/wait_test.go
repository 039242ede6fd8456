package argocd

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

const awaitingRollout = `{status: {operationState: {message: waiting for healthy state of argoproj.io/Rollout/web, syncResult: {resources: [
  {group: argoproj.io, kind: Rollout, namespace: shop, name: web, hookPhase: Running}, {kind: Service, hookPhase: Succeeded}]}}}}`

func TestWhatASyncWaitsFor(t *testing.T) {
	message := func(text string) string { return `{status: {operationState: {message: "` + text + `"}}}` }
	annotated := func(key, value string) string { return `{metadata: {annotations: {` + key + `: "` + value + `"}}}` }
	const suspended, hook = `{status: {health: {status: Suspended}}}`, "waiting for hook Job/db-migrate"
	prune := message("waiting for pruning confirmation of /ConfigMap/a")
	for name, test := range map[string]struct {
		changes  []string
		wait     Wait
		activity string
	}{
		"a hook beside a suspended CronJob": {[]string{suspended}, NotWaiting, hook},
		"a paused Rollout":                  {[]string{awaitingRollout, suspended}, ForResume, "waiting for Rollout/web to be healthy"},
		"a slow Job behind a later wave":    {[]string{message("waiting for healthy state of batch/Job/a and 2 more resources")}, NotWaiting, "waiting for Job/a and 2 more to be healthy"},
		"a prune, as 3.2 says it":           {[]string{message("Waiting for pruning confirmation of v1/ConfigMap/a")}, ForPruneAnswer, "waiting for consent to prune ConfigMap/a"},
		"a prune, as 3.6 says it":           {[]string{prune}, ForPruneAnswer, "waiting for consent to prune ConfigMap/a"},
		"a prune that has been confirmed":   {[]string{prune, annotated(deletionApproved, "2026-12-25T07:09:19Z")}, NotWaiting, ""},
		"one confirmed for an earlier sync": {[]string{prune, annotated(deletionApproved, "2026-12-25T07:09:18Z")}, ForPruneAnswer, "waiting for consent to prune ConfigMap/a"},
		"a later wave, as 3.2 names it":     {[]string{awaitingRollout, message("waiting for healthy state of /ConfigMap/a")}, NotWaiting, "waiting for Rollout/web to be healthy"},
		"a window":                          {[]string{message("Sync operation blocked by sync window")}, ForWindow, "blocked by a sync window"},
		"a deletion":                        {[]string{message("waiting for deletion of hook batch/Job/a")}, NotWaiting, "waiting for deletion of hook Job/a"},
		"Argo CD's own retry":               {[]string{message("failed"), `{status: {operationState: {retryCount: 2}}}`}, NotWaiting, "in Argo CD's own retry 2"},
		"an Application that is skipped":    {[]string{annotated(skipAnnotation, "True")}, ForReconcile, hook},
		"a skip that Argo CD ignores":       {[]string{annotated(skipAnnotation, "yes")}, NotWaiting, hook},
		"an error that quotes a Secret":     {[]string{message("error when patching password: hunter2")}, NotWaiting, ""},
	} {
		op := decode(stuck(t, test.changes...)).Operation
		assert.Equal(t, test.wait, op.Wait, name)
		assert.Equal(t, test.activity, op.Activity, name)
	}
}

func TestEveryRunningHookIsAwaited(t *testing.T) {
	op := decode(stuck(t, `{status: {operationState: {message: waiting for completion of hook batch/Job/warm and 2 more hooks, syncResult: {resources: [
  {group: batch, kind: Job, namespace: db, name: migrate, hookType: PreSync, hookPhase: Running},
  {group: batch, kind: Job, namespace: db, name: backup, hookType: PreSync, hookPhase: Failed}]}}}}`)).Operation
	assert.Equal(t, []Resource{
		{Group: "batch", Kind: "Job", Namespace: "db", Name: "migrate", Hook: true},
		{Group: "batch", Kind: "Job", Namespace: "shop", Name: "warm", Hook: true},
	}, op.Awaited)
	assert.True(t, op.Failing)
}

func TestWhatTheApplicationTellsOfARollout(t *testing.T) {
	const own = `resources: [{group: argoproj.io, kind: Rollout, namespace: shop, name: web, health: {status: `
	for status, want := range map[string]Progress{
		`health: {status: Suspended}`:   Paused,
		`health: {status: Progressing}`: ProgressUnknown,
		`health: {status: Missing}`:     MaybePaused,
		`health: {status: Degraded}`:    MaybePaused,
		`health: {status: Progressing, message: "Caused by apps/Deployment:shop/api"}`:            Paused,
		`health: {status: Progressing, message: "Caused by apps/Deployment:shop/api and 1 more"}`: ProgressUnknown,
		`health: {status: Progressing, message: "Caused by argoproj.io/Rollout:shop/web"}`:        ProgressUnknown,
		`health: {status: Degraded, message: "Caused by argoproj.io/Rollout:shop/web"}`:           ProgressUnknown,
		`health: {status: Degraded}, ` + own + `Suspended}}]`:                                     Paused,
		`health: {status: Degraded}, ` + own + `Progressing}}]`:                                   Unfinished,
	} {
		awaited := decode(stuck(t, awaitingRollout, `{status: {`+status+`}}`)).Operation.Awaited
		require.Len(t, awaited, 1)
		assert.Equal(t, want, awaited[0].Progress, status)
	}
}

func TestReadProgress(t *testing.T) {
	const ready = `replicas: 2, updatedReplicas: 2, availableReplicas: 2`
	for live, want := range map[string]Progress{
		`kind: Rollout, status: {phase: Paused}`:                                                Paused,
		`kind: Rollout, status: {pauseConditions: [{reason: CanaryPauseStep}]}`:                 Paused,
		`kind: Rollout, spec: {paused: true}, status: {phase: Degraded}`:                        Unfinished,
		`kind: Rollout, status: {phase: Progressing}`:                                           Unfinished,
		`kind: Rollout, status: {phase: Healthy, observedGeneration: "3"}`:                      Done,
		`kind: Rollout, status: {phase: Healthy, observedGeneration: "2"}`:                      Unfinished,
		`kind: Deployment, spec: {paused: true}`:                                                Paused,
		`kind: Deployment, spec: {replicas: 2}, status: {observedGeneration: 3, ` + ready + `}`: Done,
		`kind: Deployment, spec: {replicas: 3}, status: {observedGeneration: 3, ` + ready + `}`: Unfinished,
		`kind: Job, spec: {suspend: true}`:                                                      Paused,
		`kind: Job, status: {conditions: [{type: Complete, status: "True"}]}`:                   Done,
		`kind: Job, status: {conditions: [{type: Failed, status: "True"}]}`:                     Unfinished,
		`kind: ScaledObject, status: {conditions: [{type: Paused, status: "True"}]}`:            Unfinished,
		`kind: Pod`: ProgressUnknown,
	} {
		document, err := yaml.YAMLToJSON([]byte(`{metadata: {generation: 3}, ` + live + `}`))
		require.NoError(t, err)
		assert.Equal(t, want, ReadProgress(new(object.Parse(rawjson.Parse(document)))), live)
	}
}

func TestDeploysLocally(t *testing.T) {
	for destination, want := range map[string]bool{
		`{}`:                               true,
		`{server: null, name: in-cluster}`: true,
		`{server: null, name: prod}`:       false,
		`{server: "https://prod.example"}`: false,
	} {
		assert.Equal(t, want, decode(stuck(t, `{spec: {destination: `+destination+`}}`)).DeploysLocally(), destination)
	}
}

func TestAScaledObjectIsPausedByItsAnnotations(t *testing.T) {
	for annotation, want := range map[string]Progress{
		`paused: "true"`: Paused, `paused: "false"`: Unfinished, `paused-replicas: "0"`: Paused, `paused-scale-in: "true"`: Paused,
	} {
		assert.Equal(t, want, ReadProgress(parse(t, `{kind: ScaledObject, metadata: {annotations: {autoscaling.keda.sh/`+annotation+`}}}`)), annotation)
	}
}
