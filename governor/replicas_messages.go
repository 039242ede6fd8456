package governor

import (
	"fmt"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// maxRefusalShown leaves room in an Event for the command after it.
const maxRefusalShown = 400

func (w *scaled) notice(reason report.Reason, occasion, message string) report.Notice {
	return report.Notice{Object: w.Ref, Reason: reason, Mode: policy.Enforce, Occasion: occasion, Message: message}
}

// whyFree says what ended the reason for holding a count.
func (w *scaled) whyFree(record *deferral.Record) string {
	switch {
	case w.holder == nil && strings.HasPrefix(record.Autoscaler, replicas.Manager.String()):
		return policy.AnnotationScaledBy + " is gone"
	case w.holder == nil:
		return record.Autoscaler + " is gone"
	case w.holder.State >= replicas.Paused:
		return w.holder.String() + " is paused"
	default:
		return fmt.Sprintf("%s cannot scale to %d", w.holder, record.Count)
	}
}

func (w *scaled) scaleCommand(count int64) string {
	return fmt.Sprintf("kubectl scale -n %s %s --replicas=%d", w.Namespace, strings.ToLower(w.String()), count)
}

func deliveredNotice(w *scaled, record *deferral.Record) report.Notice {
	return w.notice(report.ReplicasDelivered, w.ResourceVersion, fmt.Sprintf("%s, so %s goes from %d to the %d that the last deploy asked for.",
		w.whyFree(record), w.kind.Path(), w.kind.Count(&w.Object), record.Count))
}

func lapsedNotice(w *scaled, record *deferral.Record, now time.Time) report.Notice {
	return w.notice(report.AutoscalerRemoved, record.At.String(), fmt.Sprintf(
		"%s, and %s stays %d. The write that asked for %d, %s ago, is too old to deliver. To set it, deploy again or run: %s",
		w.whyFree(record), w.kind.Path(), w.kind.Count(&w.Object), record.Count, now.Sub(record.At).Round(time.Second), w.scaleCommand(record.Count)))
}

func refusedNotice(w *scaled, record *deferral.Record, refusal error) report.Notice {
	return w.notice(report.AutoscalerRemoved, "refused "+record.At.String(), fmt.Sprintf(
		"%s, and %s is still %d, not the %d that the last deploy asked for: %s. Run: %s",
		w.whyFree(record), w.kind.Path(), w.kind.Count(&w.Object), record.Count, report.Sanitize(refusal.Error(), maxRefusalShown), w.scaleCommand(record.Count)))
}

func removedNotice(w *scaled, gone string) report.Notice {
	live := w.kind.Count(&w.Object)
	return w.notice(report.AutoscalerRemoved, fmt.Sprint(gone, " at ", live, " in ", w.Generation),
		fmt.Sprintf("%s is gone, and %s stays %d until a deploy sets it.", gone, w.kind.Path(), live))
}
