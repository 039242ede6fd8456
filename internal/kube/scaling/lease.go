package scaling

import (
	"context"
	"time"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// ListLeases reads the counts that an earlier release has deferred. Nothing adds to them any more.
func ListLeases(ctx context.Context, client *apiclient.Client, install config.Install, each func(*deferral.Lease)) error {
	target := apiclient.Target{Resource: apiclient.Leases, Namespace: install.Namespace, Labels: deferral.LeaseLabel + "=" + install.Name}
	_, err := client.List(ctx, target, func(o *object.Object) {
		if lease := deferral.FromLease(o); lease != nil {
			each(lease)
		}
	})
	return err
}

// LastLed is when a syncgov last renewed the leader's lease, or the zero time if that cannot be read.
func LastLed(ctx context.Context, client *apiclient.Client, install config.Install) time.Time {
	lease, _ := client.Get(ctx, apiclient.Leases.Named(install.Namespace, install.Name))
	return lease.Spec.Get("renewTime").Time()
}
