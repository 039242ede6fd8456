package explain

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/report"
)

const maxEvents = 10

// Event is one that syncgov recorded about the object.
type Event struct {
	Time    time.Time     `json:"time"`
	Type    string        `json:"type"`
	Reason  report.Reason `json:"reason"`
	Message string        `json:"message"`
}

// events returns the latest ones, oldest first. It leaves out those of an earlier object of the same name.
func (s *subject) events(ctx context.Context) ([]Event, error) {
	events := []Event{}
	about := fields.SelectorFromSet(fields.Set{"involvedObject.kind": s.kind.Kind, "involvedObject.name": s.Name})
	_, err := s.cluster.Client.List(ctx, apiclient.Events.In(cmp.Or(s.Namespace, metav1.NamespaceDefault)).Where(about.String()), func(o *object.Object) {
		event, uid := o.Document, o.Document.Get("involvedObject.uid").Str
		if reason := report.Reason(event.Get("reason").Str); slices.Contains(report.Reasons, reason) && (uid == "" || uid == string(s.UID)) {
			at := cmp.Or(event.Get("lastTimestamp").Time(), o.Metadata.Get("creationTimestamp").Time())
			events = append(events, Event{Time: at, Type: event.Get("type").Str, Reason: reason, Message: event.Get("message").Str})
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return events[max(0, len(events)-maxEvents):], nil
}
