package explain

import (
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

const maxLine = 2 * policy.MaxKeepBytes

// Print writes the explanation for people.
func (x *Explanation) Print(to io.Writer, now time.Time) error {
	var text strings.Builder
	section := func(title string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(&text, "%-11s %s\n", title, report.Sanitize(line, maxLine))
				title = ""
			}
		}
	}
	section("Object:", strings.TrimPrefix(x.Namespace+"/"+x.Kind+"/"+x.Name, "/"))
	section("Note:", x.Notes...)
	section("Mode:", x.text())
	if x.Deadlines != nil {
		section("Deadlines:", x.Deadlines.lines(now)...)
	}
	if x.Flux != nil {
		section("Flux:", fluxLines(x.Flux, now)...)
	}
	if x.Replicas != nil {
		section("Replicas:", x.Replicas.lines(now)...)
	}
	if x.Keep != nil {
		section("Keep:", x.Keep.lines(x.Mode.Mode)...)
	}
	if x.Storms != nil {
		section("Storms:", x.Storms.text(x.Mode.Mode))
	}
	section("Ignored:", x.Problems...)
	if len(x.Events) == 0 && x.Events != nil {
		section("Events:", "none from syncgov. A cluster usually keeps them for an hour.")
	}
	events := make([]string, len(x.Events))
	for i, event := range x.Events {
		events[i] = fmt.Sprintf("%s ago, %s: %s", between(event.Time, now), event.Reason, event.Message)
	}
	section("Events:", events...)
	_, err := io.WriteString(to, text.String())
	return err
}

func between(from, to time.Time) string { return duration.HumanDuration(max(0, to.Sub(from))) }

func (m Mode) text() string { return fmt.Sprintf("%s, by %s", m.Mode, inventory.Describe(m.Origin)) }

func (d *Deadlines) lines(now time.Time) []string {
	state := "Its state is " + string(d.Sync.State)
	if d.Sync.Detail != "" {
		state += ": " + strings.TrimSuffix(d.Sync.Detail, ".")
	}
	switch {
	case d.Sync.Deadline.After(now):
		state += ". Its deadline is in " + between(now, d.Sync.Deadline)
	case !d.Sync.Deadline.IsZero():
		state += ". Its deadline has passed"
	case !d.Sync.RetryAt.IsZero():
		state += ", in " + between(now, d.Sync.RetryAt)
	}
	lines := []string{d.text(), state + ".", d.Sync.Fix}
	for _, awaited := range d.Sync.Awaited {
		lines = append(lines, strings.TrimSuffix("It waits for "+awaited.String()+": "+awaited.Why, ": "))
	}
	if d.Sync.Destination != "" {
		lines = append(lines, "Its destination is "+d.Sync.Destination)
	}
	for _, setting := range d.Sync.Settings {
		if setting.Value != "" {
			lines = append(lines, fmt.Sprintf("%s is %s, from %s", setting.Name, setting.Value, inventory.Describe(setting.Origin)))
		}
	}
	return lines
}

func (r *Replicas) lines(now time.Time) []string {
	lines := []string{r.text(), fmt.Sprintf("The count is %d.", r.Count), r.Effect}
	if r.Autoscaler != "" {
		lines[1] = fmt.Sprintf("The count is %d, and its autoscaler is %s (%s).", r.Count, r.Autoscaler, r.AutoscalerState)
	}
	if r.Origin == inventory.FromUntracked {
		lines = append(lines, fmt.Sprintf("To cover it, label it or its namespace %s=%s.", policy.LabelReplicas, policy.Enforce))
	}
	if d := r.Deferred; d != nil {
		within := "while the Argo CD sync that asked for it runs"
		if d.Until.After(now) {
			within = "within " + between(now, d.Until)
		}
		lines = append(lines, fmt.Sprintf("Deferred: %s ago, a deploy asked for %d. syncgov sets that count if the autoscaler goes %s.", between(d.Since, now), d.Count, within))
	}
	return lines
}

func (k *Keep) lines(mode policy.Mode) []string {
	if len(k.Pointers) == 0 {
		return []string{"nothing, as no valid annotation " + policy.AnnotationKeep + " names a value"}
	}
	lines := []string{strings.Join(k.Pointers, ", "), "To let a new value through, change the annotation " + policy.AnnotationRotate + " in the same write."}
	if mode != policy.Enforce {
		lines[1] = fmt.Sprintf("These are not kept, since the mode is %s.", mode)
	} else if k.Hook {
		lines[1] = "These are not kept, since the object is a hook."
	}
	if len(k.Missing) > 0 {
		lines = append(lines, "The object has no "+strings.Join(k.Missing, ", ")+". A / inside a key is written ~1.")
	}
	return lines
}

func (s *Storms) text(mode policy.Mode) string {
	if s.Origin == "" {
		return "off, as neither it nor its namespace has the label " + policy.LabelStorms
	}
	text := fmt.Sprintf("%s, by %s", s.Setting, inventory.Describe(s.Origin))
	if mode == policy.Off && s.Setting != policy.StormsOff || mode == policy.Audit && s.Setting == policy.StormsThrottle {
		text += fmt.Sprintf(", but the mode is %s", mode)
	}
	return text
}
