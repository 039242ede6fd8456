package doctor

import (
	"context"
	"fmt"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/sidecar"
)

const (
	curePull = "Check the chart's image values. For a private registry, put a pull Secret into the pod's namespace, and name it in proxy.imagePullSecrets."
	cureLoad = "It is never pulled, and this node lacks it. Set the chart's image.repository to a registry of yours."
)

// imageCures has the kubelet's reasons for a container that waits on its image.
var imageCures = map[string]string{
	"ErrImagePull": curePull, "ImagePullBackOff": curePull, "InvalidImageName": curePull,
	"RegistryUnavailable": curePull, "SignatureValidationFailed": curePull, "ErrImageNeverPull": cureLoad,
}

// waitingForImage looks at every pending pod, as one with the sidecar in its manifest needs no label.
func (e *examination) waitingForImage(ctx context.Context) (findings []Finding, err error) {
	pending := apiclient.Target{Resource: apiclient.Pods, Namespace: e.namespace, Fields: "status.phase=Pending"}
	_, err = e.Client.List(ctx, pending, func(pod *object.Object) {
		const own = `#(name=="` + sidecar.Name + `")`
		reason := pod.Status.Get("initContainerStatuses." + own + ".state.waiting.reason").Str
		if cure, waits := imageCures[reason]; waits && !pod.Deleting {
			findings = append(findings, Finding{
				Level: Warning, Object: named(pod.Ref),
				Message: fmt.Sprintf("It cannot start: its sidecar waits for the image %s (%s).", pod.Spec.Get("initContainers."+own+".image").Str, reason),
				Fix:     cure + " Then delete the pod. If its manifest has the sidecar, make the change there.",
			})
		}
	})
	return findings, err
}
