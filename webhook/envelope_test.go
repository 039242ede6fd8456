package webhook

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/test/recorded"
)

func addSeeds(f *testing.F) {
	f.Add(update("apps", "deployments", recorded.Deployment, newImage))
	f.Add(update("argoproj.io", "applications", recorded.StuckApplication, recorded.StuckApplication))
	f.Add(update("", "secrets", `{"data":{"a":"1"}}`,
		`{"metadata":{"name":"\"}\\","labels":{"syncgov.io/storms":"report"},"annotations":{"syncgov.io/keep":"/data/a","é\u2028":"\ud83d\ude00"}}}`))
	f.Add([]byte(`{"request":{"uid":"1","operation":"CREATE","dryRun":true,"object":null,"options":null}}`))
}

// encodeAgain gives a document as an API server would send it: valid text, and no key twice.
func encodeAgain(body []byte) ([]byte, error) {
	var generic any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(body, &generic); err != nil {
		return nil, err
	}
	return json.Marshal(generic)
}

func FuzzFastPathAgainstAFullDecode(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, body []byte) {
		var full admissionv1.AdmissionReview
		body, err := encodeAgain(body)
		if err != nil || kjson.UnmarshalCaseSensitivePreserveInts(body, &full) != nil || full.Request == nil || full.Request.UID == "" {
			t.Skip()
		}
		fast, err := parseReview(body)
		require.NoError(t, err)
		want := full.Request
		assert.Equal(t, want.UID, fast.uid)
		assert.Equal(t, want.Operation, fast.Operation)
		assert.Equal(t, []string{want.Resource.Group, want.Resource.Resource, want.SubResource, want.UserInfo.Username},
			[]string{fast.Resource.Group, fast.Resource.Resource, fast.Subresource, fast.User})
		assert.Equal(t, want.DryRun != nil && *want.DryRun, fast.DryRun)
		compareObject(t, want.Object.Raw, &fast.After)
		compareObject(t, want.OldObject.Raw, &fast.Before)
	})
}

func compareObject(t *testing.T, raw []byte, fast *object.Object) {
	var full struct {
		metav1.PartialObjectMetadata
		Spec json.RawMessage `json:"spec"`
	}
	if kjson.UnmarshalCaseSensitivePreserveInts(raw, &full) != nil {
		return
	}
	assert.Equal(t, object.Ref{APIVersion: full.APIVersion, Kind: full.Kind, Namespace: full.Namespace, Name: full.Name, UID: full.UID}, fast.Ref)
	assert.Equal(t, string(full.Spec), fast.Spec.Raw)
	assert.Len(t, fast.Labels, len(full.Labels))
	for key, value := range full.Labels {
		assert.Equal(t, value, fast.Labels.Get(key))
	}
	assert.Len(t, fast.Annotations, len(full.Annotations))
	for key, value := range full.Annotations {
		assert.Equal(t, value, fast.Annotations.Get(key))
	}
	entries := fast.Entries
	require.Len(t, entries, len(full.ManagedFields))
	for i, entry := range full.ManagedFields {
		assert.Equal(t, entry.Manager, entries[i].Name)
	}
}
