package argocd

import (
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/test/recorded"
)

// stuck is the recorded Application, changed by merge patches in YAML.
func stuck(t *testing.T, changes ...string) []byte {
	return []byte(recorded.Changed(t, recorded.StuckApplication, changes...))
}

func decode(document []byte) *App { return Decode(new(object.Parse(rawjson.Parse(document)))) }

func apply(patch *rawjson.Patch, document []byte) ([]byte, error) {
	decoded, err := jsonpatch.DecodePatch(patch.Bytes())
	if err != nil {
		return nil, err
	}
	return decoded.Apply(document)
}

func TestDecodeKeepsNothingOfTheDocument(t *testing.T) {
	document := stuck(t, `{metadata: {annotations: {syncgov.io/syncTimeout: 5m}}, status: {sync: {revision: newer}, reconciledAt: null}}`)
	app, want := decode(document), decode(stuck(t, `{metadata: {annotations: {syncgov.io/syncTimeout: 5m}}, status: {sync: {revision: newer}, reconciledAt: null}}`))
	clear(document)
	assert.Equal(t, want, app)
	assert.Equal(t, "9677b6c", app.Operation.Revision.String())
	assert.True(t, app.AutoSync)
	assert.False(t, app.Operation.Manual)
}

func TestWhatCountsAsANewerRevision(t *testing.T) {
	for status, want := range map[string]Revision{
		`{sync: {revision: b}, reconciledAt: "2026-12-25T08:00:00Z"}`:                                        {"b"},
		`{sync: {revision: b}, reconciledAt: "2026-12-25T07:00:00Z"}`:                                        nil,
		`{sync: {revision: main, status: Unknown}, reconciledAt: "2026-12-25T08:00:00Z"}`:                    nil,
		`{sync: {revisions: [a, c]}, reconciledAt: null, operationState: {syncResult: {revisions: [a, b]}}}`: {"a", "c"},

		`{sync: {revision: a}, reconciledAt: null, operationState: {syncResult: {revision: a}}}`:                                      nil,
		`{sync: {revision: a, comparedTo: {source: {path: fixed}}}, reconciledAt: null, operationState: {syncResult: {revision: a}}}`: {"a"},
	} {
		assert.Equal(t, want, decode(stuck(t, "status: "+status)).Operation.Newer, status)
	}
}

func TestARollingSyncCountsAsAutoSync(t *testing.T) {
	const child = `{metadata: {ownerReferences: [{kind: ApplicationSet}]}, spec: {syncPolicy: {automated: {enabled: false}}}}`
	assert.False(t, decode(stuck(t, child)).AutoSync)
	assert.True(t, decode(stuck(t, child, `{operation: {initiatedBy: {username: applicationset-controller}}}`)).AutoSync)
}

func TestWhenAnOperationIsQueued(t *testing.T) {
	for change, want := range map[string]bool{
		`{}`:                               false,
		`{status: {operationState: null}}`: true,
		`{status: {operationState: {phase: Failed}}}`:       true,
		`{operation: null, status: {operationState: null}}`: false,
	} {
		assert.Equal(t, want, decode(stuck(t, change)).Queued, change)
	}
}

func TestARecordOfTheFirstFormatIsReadWhole(t *testing.T) {
	const stored = `{"v":1,"startedAt":"2026-12-25T07:09:19Z","attempt":2,"waiting":true,"releasedAt":"2026-12-25T07:10:00Z",` +
		`"terminatedAt":"2026-12-25T08:10:00.5Z","cause":"deadline","summary":"Sync ran 1h.","then":"retry","requeued":true,` +
		`"hung":true,"restartedAt":"2026-12-25T08:12:00Z","nudges":3,"closed":true}`
	assert.Equal(t, stored, ParseRecord(stored).String()) //nolint:testifylint // The very bytes.
	for _, garbage := range []string{"", "null", `{"attempt":1}`, `{"v":1,"nudges":-1}`, `{"v":1,"startedAt":"soon"}`} {
		assert.Zero(t, ParseRecord(garbage), garbage)
	}
}

func TestARecordSurvivesTheLossOfEitherCopy(t *testing.T) {
	document := stuck(t)
	app := decode(document)
	record := Record{Version: 1, StartedAt: app.Operation.StartedAt, Cause: PastDeadline, Summary: `"quoted" ~/ text`}
	terminated, err := apply(app.Terminate(record, "why", false), document)
	require.NoError(t, err)
	for _, loss := range []string{`{}`, `{"metadata":{"annotations":null}}`, `{"status":{"operationState":{"operation":{"info":null}}}}`} {
		rest, err := jsonpatch.MergePatch(terminated, []byte(loss))
		require.NoError(t, err)
		assert.Equal(t, record, decode(rest).Operation.Record, loss)
	}
}

func TestTerminateIsConditionalOnTheSyncAlone(t *testing.T) {
	const annotated = `{metadata: {annotations: {a: b}}}`
	patch := decode(stuck(t, annotated)).Terminate(Record{}, "why", false)
	for change, applies := range map[string]bool{
		`{metadata: {resourceVersion: "999"}}`:                            true,
		`{metadata: {annotations: {syncgov.io/record: extended}}}`:        false,
		`{metadata: {uid: recreated}}`:                                    false,
		`{status: {operationState: {phase: Succeeded}}}`:                  false,
		`{status: {operationState: {startedAt: "2026-12-25T09:00:00Z"}}}`: false,
	} {
		_, err := apply(patch, stuck(t, annotated, change))
		assert.Equal(t, applies, err == nil, change)
	}
}

func TestRetryRepeatsTheOperationAtItsCommit(t *testing.T) {
	record := Record{StartedAt: time.Date(2026, 12, 25, 7, 9, 19, 0, time.UTC), Cause: PastDeadline, Then: policy.Retry, Closed: true}
	document := stuck(t, `{operation: null, status: {operationState: {phase: Failed, syncResult: {revision: abc}, operation: {
  initiatedBy: {automated: null, username: admin}, sync: {revision: main, source: null, unknownToUs: true},
  info: [{name: Reason, value: theirs}, {name: syncgov.io/record, value: '`+record.String()+`'}]}}}}`)
	retried, err := apply(decode(document).Retry(1, Revision{"abc"}), document)
	require.NoError(t, err)
	assert.JSONEq(t, `{"initiatedBy":{"username":"admin"},"retry":{"limit":5},"sync":{"prune":true,"revision":"abc","unknownToUs":true},
		"info":[{"name":"Reason","value":"theirs"},{"name":"syncgov.io/record","value":"{\"v\":1,\"attempt\":1}"}]}`, rawjson.Parse(retried).Get("operation").Raw)
}

func TestIgnoredBy(t *testing.T) {
	parse := func(text string) *object.Object {
		document, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(t, err)
		return new(object.Parse(rawjson.Parse(document)))
	}
	difference := Difference{
		Object:   object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
		Pointers: []rawjson.Pointer{{"spec", "replicas"}}, Managers: []string{"kube-controller-manager", "keda"},
	}
	const key = "resource.customizations.ignoreDifferences."
	for text, want := range map[string]bool{
		`{}`: false,
		`data: {` + key + `apps_Deployment: "managedFieldsManagers: [kube-controller-manager]"}`:        false,
		`data: {` + key + `all: "managedFieldsManagers:\r\n- keda\r\n- kube-controller-manager\r\n"}`:   true,
		`data: {` + key + `apps_StatefulSet: "jsonPointers: [/spec/replicas]"}`:                         false,
		`data: {` + key + `apps_Deployment: "jqPathExpressions: [.spec.replicas]"}`:                     true,
		`spec: {ignoreDifferences: [{group: apps, kind: "*", jsonPointers: [/spec]}]}`:                  true,
		`spec: {ignoreDifferences: [{group: apps, kind: Deployment, name: db, jsonPointers: [/spec]}]}`: false,
	} {
		assert.Equal(t, want, difference.IgnoredBy(parse(text), parse(text)), text)
	}
}

func TestASyncByHandPrunesWhereAutoSyncWould(t *testing.T) {
	const prunes = `{spec: {syncPolicy: {automated: {prune: true}}}}`
	for name, test := range map[string]struct {
		policy, resources string
		want              bool
	}{
		"something has left Git":  {prunes, `{name: a, requiresPruning: true}, {name: b}`, true},
		"nothing has":             {prunes, `{name: b}`, false},
		"a hook is still there":   {prunes, `{name: a, requiresPruning: true, hook: true}, {name: b}`, false},
		"everything has":          {prunes, `{name: a, requiresPruning: true}`, false},
		"auto-sync may not prune": {`{spec: {syncPolicy: {automated: {prune: false}}}}`, `{name: a, requiresPruning: true}, {name: b}`, false},
	} {
		assert.Equal(t, test.want, decode(stuck(t, test.policy, `{status: {resources: [`+test.resources+`]}}`)).PruneDue, name)
	}
}
