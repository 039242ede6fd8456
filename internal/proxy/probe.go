package proxy

import (
	"context"
	"fmt"
	"net/http"
)

// Probe asks the sidecar whose metrics are at address whether it serves. The kubelet runs it inside
// the container: a mesh sends what comes to the pod's IP to its own proxy, which starts after ours.
func Probe(ctx context.Context, address string) error {
	if err := onLoopback("--probe", address); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	return nil
}
