package events

import (
	"context"

	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/report"
)

// Write records a notice and waits for the answer, for a command that ends right after. A Recorder
// that comes across the same notice adds no second Event.
func Write(ctx context.Context, client *apiclient.Client, n *report.Notice) error {
	return (&Recorder{client: client, clock: clock.RealClock{}}).write(ctx, &entry{Notice: *n, id: identify(n)})
}
