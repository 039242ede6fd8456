package deferral

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

const (
	version1 = `{"version":1,"apiVersion":"apps/v1","kind":"Deployment","namespace":"shop","name":"web","uid":"u1",` +
		`"count":3,"live":0,"at":"2026-03-01T12:00:00Z","autoscaler":"ScaledObject/web","toZero":true,"writer":"helm"}`
	version2 = `{"v":2,"count":3,"live":0,"at":"2026-03-01T12:00:00Z","until":"2026-03-01T12:12:00Z",` +
		`"autoscaler":"ScaledObject/web","toZero":true,"writer":"helm","uid":"u1","generation":4}`
)

func annotated(text string) *object.Object {
	return &object.Object{Ref: object.Ref{UID: "u1"}, Generation: 4, Annotations: object.StringMap{{Key: policy.AnnotationDeferred, Value: text}}}
}

func TestEveryVersionStaysReadable(t *testing.T) {
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	want := &Record{Version: 2, Count: 3, At: noon, Until: noon.Add(Window), Autoscaler: "ScaledObject/web", ToZero: true, Writer: "helm", UID: "u1", Generation: 4}
	assert.Equal(t, want, Of(annotated(version2)))
	assert.JSONEq(t, version2, want.Encode())

	lease := FromLease(annotated(version1))
	require.NotNil(t, lease)
	assert.Equal(t, object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web", UID: "u1"}, lease.Ref)
	assert.JSONEq(t, version2, lease.Record(annotated("")).Encode())
}

func TestWhatCannotBeUsedIsNoRecord(t *testing.T) {
	for _, edit := range [][2]string{{`"v":2`, `"v":3`}, {`"count":3`, `"count":-3`}, {`"count":3`, `"count":3000000000`}, {`"u1"`, `"a copy"`}, {"}", ""}} {
		assert.Nil(t, Of(annotated(strings.Replace(version2, edit[0], edit[1], 1))), edit)
	}
	for _, edit := range [][2]string{{`"version":1`, `"version":2`}, {`"count":3`, `"count":-1`}, {`"name":"web",`, ""}} {
		assert.Nil(t, FromLease(annotated(strings.Replace(version1, edit[0], edit[1], 1))), edit)
	}
}

func FuzzARecordSurvivesItsEncoding(f *testing.F) {
	f.Add(version1)
	f.Add(version2)
	f.Fuzz(func(t *testing.T, text string) {
		if record := Of(annotated(text)); record != nil && len(record.Encode()) <= MaxBytes {
			assert.Equal(t, record.Encode(), Of(annotated(record.Encode())).Encode())
		}
	})
}
