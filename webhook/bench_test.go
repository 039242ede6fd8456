package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/syncgov/syncgov/test/recorded"
)

// usual is a handler as controller-runtime has one written: decode, change, encode, and diff.
func usual[T runtime.Object](empty func() T, change func(before, after T)) http.Handler {
	decoder := admission.NewDecoder(scheme.Scheme)
	return &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, req admission.Request) admission.Response {
		before, after := empty(), empty()
		if err := errors.Join(decoder.DecodeRaw(req.OldObject, before), decoder.Decode(req, after)); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		change(before, after)
		changed, err := json.Marshal(after)
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return admission.PatchResponseFromRaw(req.Object.Raw, changed)
	})}
}

// discard keeps the cost of recording an answer out of the measurement.
type discard http.Header

func (d discard) Header() http.Header          { return http.Header(d) }
func (discard) Write(body []byte) (int, error) { return len(body), nil }
func (discard) WriteHeader(int)                {}

// BenchmarkHandler is what `make bench` reports as handler CPU.
func BenchmarkHandler(b *testing.B) {
	log.SetLogger(logr.Discard())
	keepReplicas := usual(func() *appsv1.Deployment { return new(appsv1.Deployment) }, func(before, after *appsv1.Deployment) {
		after.Spec.Replicas = before.Spec.Replicas
	})
	inject := usual(func() *unstructured.Unstructured { return new(unstructured.Unstructured) }, func(_, after *unstructured.Unstructured) {
		after.SetAnnotations(map[string]string{"syncgov.io/syncTimeout": "1h", "syncgov.io/onSyncTimeout": "waitForUpdate"})
	})
	moved := func(size int) []byte {
		app := recorded.Application(size)
		return update("argoproj.io", "applications", app, strings.Replace(app, `"project":"default"`, `"project":"other"`, 1))
	}
	live, reapplied := repeated(b)
	for _, test := range []struct {
		name, path string
		review     []byte
		usual      http.Handler
	}{
		{"Deployment_7_KiB", "/mutate/objects", update("apps", "deployments", recorded.Deployment, newImage), keepReplicas},
		{"Deployment_7_KiB,_proving_a_no-op", "/mutate/objects", update("apps", "deployments", live, reapplied), keepReplicas},
		{"Application_20_KiB", "/mutate/applications", moved(20 << 10), inject},
		{"Application_500_KiB", "/mutate/applications", moved(500 << 10), inject},
	} {
		for name, handler := range map[string]http.Handler{"syncgov": testHandlers(b).mux(nil), "usual": test.usual} {
			b.Run(test.name+"/"+name, func(b *testing.B) {
				response, _ := admit(b, handler, test.path, test.review)
				require.NotEmpty(b, response.Patch)
				request := httptest.NewRequestWithContext(b.Context(), http.MethodPost, test.path, bytes.NewReader(test.review))
				request.Header.Set("Content-Type", "application/json")
				b.ReportAllocs()
				for b.Loop() {
					request.Body = io.NopCloser(bytes.NewReader(test.review))
					handler.ServeHTTP(discard{}, request)
				}
			})
		}
	}
}
