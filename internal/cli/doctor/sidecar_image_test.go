package doctor

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
)

func TestAPodThatWaitsForTheSidecarsImage(t *testing.T) {
	for _, test := range []struct{ container, reason, want string }{
		{"syncgov-proxy", "ImagePullBackOff", `^warning shop/Pod/p: .*waits for the image private/syncgov:1 .*proxy.imagePullSecrets`},
		{"syncgov-proxy", "ErrImageNeverPull", `^warning .*image.repository`},
		{"syncgov-proxy", "PodInitializing", "^ok"},
		{"migrate", "ImagePullBackOff", "^ok"},
	} {
		c := running(t, "")
		c.Put(apiclient.Pods, fmt.Sprintf(`{kind: Pod, metadata: {name: p, namespace: shop}, spec: {initContainers: [{name: %[1]s, image: "private/syncgov:1"}]},
			status: {phase: Pending, initContainerStatuses: [{name: %[1]s, state: {waiting: {reason: %s}}}]}}`, test.container, test.reason))
		assert.Regexp(t, test.want, found(t, c, Sidecar), test)
	}
}
