package webhook

import (
	"bytes"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	testclock "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
	"github.com/syncgov/syncgov/test/recorded"
)

// repeated gives the recorded Deployment, and its manifest applied again, once an earlier apply has left its record.
func repeated(tb testing.TB) (live, reapplied string) {
	before := object.Parse(rawjson.ParseString(recorded.Deployment))
	record := deferral.Record{Count: 2, Live: 7, At: time.Now(), Until: time.Now().Add(time.Minute), UID: before.UID, Generation: before.Generation}
	withRecord := func(text string) string {
		var patch rawjson.Patch
		patch.Set(rawjson.ParseString(text), object.AnnotationsAt.Child(policy.AnnotationDeferred), rawjson.Quote(record.Encode()))
		patch.Set(rawjson.ParseString(text), object.LabelsAt.Child(policy.LabelDeferred), `"true"`)
		decoded, err := jsonpatch.DecodePatch(patch.Bytes())
		require.NoError(tb, err)
		patched, err := decoded.Apply([]byte(text))
		require.NoError(tb, err)
		return string(patched)
	}
	return withRecord(recorded.Deployment), withRecord(recorded.DeploymentReapplied)
}

func TestTheSameManifestBecomesTheLiveObject(t *testing.T) {
	live, reapplied := repeated(t)
	_, admitted := admit(t, testHandlers(t).mux(nil), "/mutate/objects", update("apps", "deployments", live, reapplied))
	assert.JSONEq(t, live, strings.Replace(admitted, `"generation":-1`, `"generation":2`, 1), "the API server sets the generation")
}

func TestARealChangeLandsWithTheCountAndItsOwnerKept(t *testing.T) {
	response, admitted := admit(t, testHandlers(t).mux(nil), "/mutate/objects", update("apps", "deployments", recorded.Deployment, newImage))
	result := object.Parse(rawjson.ParseString(admitted))
	assert.EqualValues(t, 7, replicas.SpecReplicas.Count(&result))
	assert.Contains(t, admitted, "shop/web:1.5.0")
	for _, entry := range result.Entries {
		assert.Equal(t, entry.Subresource == "scale", replicas.Owns(&entry), entry.Manager)
	}
	assert.Less(t, len(response.Patch), 1000, "the patch is narrow")
}

func TestADryRunGetsTheSamePatchAndLeavesNoState(t *testing.T) {
	h, review := testHandlers(t), update("apps", "deployments", recorded.Deployment, newImage)
	stopped := replicas.NewRule(testclock.NewFakePassiveClock(time.Now()))
	stopped.Autoscalers = h.replicas.Autoscalers
	h.replicas = stopped
	dry, _ := admit(t, h.mux(nil), "/mutate/objects", bytes.Replace(review, []byte(`"dryRun":false`), []byte(`"dryRun":true`), 1))
	stored, _ := admit(t, h.mux(nil), "/mutate/objects", review)
	assert.Equal(t, stored, dry)
}

func TestAStatusWriteThatGetsThroughIsNeverRefused(t *testing.T) {
	bad := strings.Replace(recorded.StuckApplication, `"labels":`, `"annotations":{"syncgov.io/syncTimeout":"ten"},"labels":`, 1)
	response, _ := admit(t, testHandlers(t).mux(nil), "/validate/applications",
		update("argoproj.io", "applications", bad, strings.Replace(bad, `"phase":"Running"`, `"phase":"Failed"`, 1)))
	assert.True(t, response.Allowed)
}
