package doctor

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
)

// manifestCount is what a workload's manifest says of its count.
type manifestCount struct {
	// sets is a clause that says who sets the count. It is empty where nothing is seen to.
	sets string
	// known is true where the manifest itself was read, so that count is right and an empty sets is sure.
	known bool
	count int64
}

func (e *examination) readManifest(ctx context.Context, workload *inventory.Workload) (manifestCount, error) {
	if count := workload.Field.LastApplied(&workload.Object); count.Exists() {
		return manifestCount{fmt.Sprintf("Its applied manifest sets %d replicas", count.Int()), true, count.Int()}, nil
	}
	manifest := manifestCount{known: workload.Annotations.Has(object.LastApplied)}
	if release := workload.Annotations.Get(helm.ReleaseAnnotation); release != "" {
		rendered, err := e.rendered(ctx, workload, release)
		if count := workload.Field.At.In(rendered.Document); err != nil || count.Exists() {
			return manifestCount{fmt.Sprintf("Helm release %s sets %d replicas", release, count.Int()), true, count.Int()}, err
		}
		manifest.known = manifest.known || rendered.Exists()
	}
	for _, entry := range workload.Entries {
		if entry.Applies && entry.Subresource == "" && workload.Field.Owns(&entry) && entry.Name != otherScaler(workload) {
			return manifestCount{sets: entry.Name + " applies its replicas"}, nil
		}
	}
	return manifest, nil
}

// rendered returns the workload as the deployed revision of its release has it, or the zero Object.
func (e *examination) rendered(ctx context.Context, workload *inventory.Workload, release string) (rendered object.Object, err error) {
	// Whoever may write the workload chooses both annotations.
	namespace := cmp.Or(workload.Annotations.Get(helm.NamespaceAnnotation), workload.Namespace)
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsValidLabelValue(release)) > 0 {
		return rendered, nil
	}
	for _, storage := range []apiclient.Resource{apiclient.Secrets, apiclient.ConfigMaps} {
		target := storage.In(namespace)
		target.Labels = helm.StorageLabels + ",status=deployed,name=" + release
		_, err = e.Client.List(ctx, target, func(stored *object.Object) {
			if unpacked, err := helm.Unpack(stored); err == nil {
				rendered = unpacked.Rendered(workload.Ref)
			}
		})
		if rendered.Exists() || err != nil && !apierrors.IsForbidden(err) && !apierrors.IsBadRequest(err) {
			return rendered, err
		}
	}
	return rendered, nil
}
