package webhook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/test/recorded"
)

// testHandlers has the default configuration, no cluster, and an HPA on the recorded Deployment.
func testHandlers(tb testing.TB) *handlers {
	cfg, err := config.Parse(nil)
	require.NoError(tb, err)
	h := newHandlers(host.New(cfg, new(apiclient.Client), logr.Discard(), clock.RealClock{}))
	h.client, h.replicas.Current = nil, func(replicas.ScalerKind) bool { return true }
	web := object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
	h.replicas.Autoscalers.Replace(nil, &replicas.Autoscaler{Name: "web", Target: replicas.TargetOf(web)})
	return h
}

// update is an AdmissionReview, with its members in the API server's order.
func update(group, resource, before, after string) []byte {
	kind := fmt.Sprintf(`{"group":%q,"version":"v1","resource":%q}`, group, resource)
	return []byte(`{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"7f0b2891-916f-4ed6-b7cd-27bff1815a8c",` +
		`"resource":` + kind + `,"requestResource":` + kind + `,"name":"web","namespace":"shop","operation":"UPDATE",` +
		`"userInfo":{"username":"system:serviceaccount:flux-system:kustomize-controller","groups":["system:serviceaccounts","system:authenticated"]},` +
		`"object":` + strings.TrimSpace(after) + `,"oldObject":` + strings.TrimSpace(before) + `,"dryRun":false,` +
		`"options":{"kind":"UpdateOptions","apiVersion":"meta.k8s.io/v1","fieldManager":"kustomize-controller"}}}`)
}

var newImage = strings.Replace(recorded.DeploymentReapplied, "shop/web:1.4.0", "shop/web:1.5.0", 1)

func post(handler http.Handler, path string, body []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body)) //nolint:noctx // It goes nowhere.
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, request)
	return recorder
}

// admit returns the response to a review, and the review's object with the response's patch applied.
func admit(tb testing.TB, handler http.Handler, path string, body []byte) (*admissionv1.AdmissionResponse, string) {
	var asked, answered admissionv1.AdmissionReview
	require.NoError(tb, json.Unmarshal(body, &asked))
	require.NoError(tb, json.Unmarshal(post(handler, path, body).Body.Bytes(), &answered))
	require.Equal(tb, asked.Request.UID, answered.Response.UID)
	if answered.Response.Patch == nil {
		return answered.Response, string(asked.Request.Object.Raw)
	}
	patch, err := jsonpatch.DecodePatch(answered.Response.Patch)
	require.NoError(tb, err)
	patched, err := patch.Apply(asked.Request.Object.Raw)
	require.NoError(tb, err)
	return answered.Response, string(patched)
}
