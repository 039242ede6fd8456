package events

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
)

// Component is the source of syncgov's Events.
const Component = "syncgov"

const (
	maxEventMessage = 1024
	maxNameStem     = 200
)

// write creates the Event under a name that follows from the notice. When another replica or an
// earlier leader has said the same, the name is taken and the Event stays single.
func (r *Recorder) write(ctx context.Context, n *entry) error {
	id, now := n.id, metav1.NewTime(r.clock.Now())
	stem := strings.TrimRight(n.Object.Name[:min(len(n.Object.Name), maxNameStem)], ".-")
	if stem == "" { // The object asked for a generated name, and was refused before it got one.
		stem = Component
	}
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: stem + "." + hex.EncodeToString(id[:])},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: n.Object.APIVersion,
			Kind:       n.Object.Kind,
			Namespace:  n.Object.Namespace,
			Name:       n.Object.Name,
			UID:        n.Object.UID,
		},
		Type:                corev1.EventTypeWarning,
		Reason:              string(n.Reason),
		Message:             report.Sanitize(n.Message, maxEventMessage),
		Source:              corev1.EventSource{Component: Component},
		ReportingController: Component,
		FirstTimestamp:      now,
		LastTimestamp:       now,
		Count:               1,
	}
	if n.Reason.Routine() {
		event.Type = corev1.EventTypeNormal
	}
	namespace := cmp.Or(n.Object.Namespace, metav1.NamespaceDefault)

	err := retry.OnError(wait.Backoff{Duration: 200 * time.Millisecond, Factor: 4, Steps: 3},
		func(err error) bool { return ctx.Err() == nil && !settled(err) && !apierrors.IsForbidden(err) },
		func() error {
			_, err := r.client.Create(ctx, apiclient.Events.In(namespace), event)
			if n.renews && apierrors.IsAlreadyExists(err) {
				return r.renew(ctx, namespace, event)
			}
			return err
		})
	if settled(err) {
		return nil
	}
	return err
}

var errExpired = errors.New("the Event expired while it was being renewed")

// renew writes to an Event, which starts its time to live again.
func (r *Recorder) renew(ctx context.Context, namespace string, event *corev1.Event) error {
	var patch rawjson.Patch
	patch.Add(rawjson.Pointer{"message"}, rawjson.Quote(event.Message))
	patch.Add(rawjson.Pointer{"lastTimestamp"}, rawjson.Quote(event.LastTimestamp.UTC().Format(time.RFC3339)))
	err := r.client.Patch(ctx, apiclient.Events.Named(namespace, event.Name), &patch)
	if apierrors.IsNotFound(err) {
		return errExpired
	}
	return err
}

// settled is true when the Event exists, or its namespace is going and nobody will look.
func settled(err error) bool {
	return apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}
