package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// failure chooses the Status to which client-go reacts as it would to the failure itself.
func failure(request *http.Request, call call, err error) *metav1.Status {
	status := &metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure,
		Code: http.StatusServiceUnavailable, Reason: metav1.StatusReasonServiceUnavailable,
		Message: fmt.Sprintf("syncgov-proxy got no answer to %s %s from the API server: %v", request.Method, request.URL.EscapedPath(), err),
	}
	lost := utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
	switch {
	case errors.Is(err, errFull):
		status.Code, status.Reason, status.Message = http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, err.Error()
		status.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	case isTimeout(err): // No Retry-After: with one, client-go would send the call 11 times.
		status.Code, status.Reason, status.Message = http.StatusGatewayTimeout, metav1.StatusReasonTimeout, "syncgov-proxy ended the call: "+err.Error()
		if request.Method != http.MethodGet {
			status.Message += "; the API server may have carried it out"
		}
	// After this code alone does an informer try the watch again without listing everything.
	case call.Verb == "watch" && (lost || utilnet.IsConnectionRefused(err) || utilnet.IsTimeout(err)):
		status.Code, status.Reason = http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests
	case request.Method == http.MethodGet && lost:
		status.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	}
	return status
}

func answer(request *http.Request, status *metav1.Status) *http.Response {
	body, _ := json.Marshal(status) //nolint:errchkjson // A Status always encodes.
	header := http.Header{"Content-Type": {"application/json"}}
	if status.Details != nil {
		header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	return &http.Response{
		StatusCode: int(status.Code), Header: header, Request: request,
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}
