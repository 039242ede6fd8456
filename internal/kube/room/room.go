// Package room reads what a namespace allows a new pod. Few pods ask for the sidecar, and a quota's
// status changes with every pod, so it is read when needed and not watched.
package room

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/sidecar/fit"
)

// patience is within the default of webhook.timeoutSeconds. Past either, the pod goes without the sidecar.
const patience = 2500 * time.Millisecond

var (
	limitRanges = apiclient.Resource{Version: "v1", Resource: "limitranges"}
	quotas      = apiclient.Resource{Version: "v1", Resource: "resourcequotas"}
	replicaSets = apiclient.Resource{Group: "apps", Version: "v1", Resource: "replicasets"}
)

// Reader shares one read among the pods that a workload creates at once.
type Reader struct {
	Client *apiclient.Client
	reads  singleflight.Group
}

// Read takes the pod's controller, which is the zero Ref for none.
func (r *Reader) Read(namespace string, owner object.Ref) (fit.Room, error) {
	if namespace == "" { // No real pod has none, and it would mean all.
		return fit.Room{}, nil
	}
	room, err, _ := r.reads.Do(namespace+"/"+owner.String(), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		var room fit.Room
		var both errgroup.Group
		both.Go(func() error { return list(ctx, r.Client, limitRanges.In(namespace), &room.LimitRanges) })
		both.Go(func() error { return list(ctx, r.Client, quotas.In(namespace), &room.Quotas) })
		err := both.Wait()
		if err == nil && len(room.Quotas) > 0 {
			room.Siblings, err = r.siblings(ctx, owner)
		}
		return room, err
	})
	return room.(fit.Room), err
}

// list reads from etcd, as a cache would lack what the same deploy has just made.
func list[T any](ctx context.Context, client *apiclient.Client, target apiclient.Target, into *[]T) error {
	answer, err := client.Get(ctx, target)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(answer.Document.Get("items").Raw), into)
}

// siblings counts the pods that the owner has yet to create after this one.
func (r *Reader) siblings(ctx context.Context, owner object.Ref) (int64, error) {
	resource, surge := apiclient.StatefulSets, int64(0)
	switch {
	case owner.APIVersion != "apps/v1" || owner.Kind != "StatefulSet" && owner.Kind != "ReplicaSet":
		return 0, nil
	case owner.Kind == "ReplicaSet": // The next rollout starts a new pod before it ends an old one.
		resource, surge = replicaSets, 1
	}
	scale, err := r.Client.Get(ctx, apiclient.Target{Resource: resource, Namespace: owner.Namespace, Name: owner.Name, Subresource: "scale"})
	if apierrors.IsNotFound(err) {
		return 0, nil
	}
	return max(0, scale.Spec.Get("replicas").Int()-scale.Status.Get("replicas").Int()-1) + surge, err
}
