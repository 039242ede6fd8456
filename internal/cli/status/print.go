package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/syncgov/syncgov/internal/report"
)

const (
	maxCell   = 1024
	columnGap = 3
)

type table struct{ *tabwriter.Writer }

func newTable(to io.Writer) table { return table{tabwriter.NewWriter(to, 0, 0, columnGap, ' ', 0)} }

func (t table) row(cells ...string) {
	_, _ = fmt.Fprintln(t, strings.Join(printable(cells), "\t")) // Flush reports the error.
}

func printable(cells []string) []string {
	for i, cell := range cells {
		cells[i] = report.Sanitize(cmp.Or(cell, "-"), maxCell)
	}
	return cells
}

// header has the destination only on a hub, where that differs.
func header(hub bool) []string {
	return withDestination(hub, []string{"NAMESPACE", "NAME", "MODE", "STATE", "REVISION", "AGE", "LEFT", "RETRIES", "DETAIL"}, "DESTINATION")
}

func (a *Application) cells(hub bool, now time.Time) []string {
	cells := []string{a.Namespace, a.Name, string(a.Mode), string(a.State), a.Revision, a.age(now), a.left(now), fmt.Sprint(a.Retries), a.Detail}
	return withDestination(hub, cells, a.Destination)
}

func withDestination[T any](hub bool, row []T, cell T) []T {
	if !hub {
		return row
	}
	return slices.Insert(row, len(row)-1, cell)
}

// PrintTable writes one row for each Application.
func PrintTable(to io.Writer, apps []Application, now time.Time) error {
	t, hub := newTable(to), slices.ContainsFunc(apps, func(app Application) bool { return app.remote })
	t.row(header(hub)...)
	for i := range apps {
		t.row(apps[i].cells(hub, now)...)
	}
	return t.Flush()
}

// PrintAdvice writes, below the table, what to do about each Application that needs a person.
func PrintAdvice(to io.Writer, r *Report) error {
	t, lines := newTable(to), slices.Clone(r.Notes)
	for i := range r.Applications {
		if app := &r.Applications[i]; app.NeedsAttention() && app.Fix != "" {
			lines = append(lines, app.key()+": "+app.Fix)
		}
	}
	for i, line := range lines {
		if i == 0 {
			t.row()
		}
		t.row(line)
	}
	return t.Flush()
}

// PrintDetail writes one Application with its settings.
func PrintDetail(to io.Writer, a *Application, now time.Time) error {
	if err := PrintTable(to, []Application{*a}, now); err != nil {
		return err
	}
	t := newTable(to)
	if a.Fix != "" {
		t.row()
		t.row(a.Fix)
	}
	for i, awaited := range a.Awaited {
		if i == 0 {
			t.row()
			t.row("WAITS FOR", "WHY")
		}
		t.row(awaited.String(), awaited.Why)
	}
	t.row()
	t.row("SETTING", "VALUE", "FROM")
	for _, setting := range a.Settings {
		t.row(setting.Name, setting.Value, string(setting.Origin))
	}
	for _, problem := range a.Problems {
		t.row()
		t.row("Ignored: " + problem)
	}
	return t.Flush()
}

func (a *Application) age(now time.Time) string {
	since := cmp.Or(a.DeletingSince, a.StartedAt)
	if since.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(0, now.Sub(since)))
}

// left is the time to the deadline, or to the retry.
func (a *Application) left(now time.Time) string {
	switch next := cmp.Or(a.Deadline, a.RetryAt); {
	case a.unenforced:
		return "not enforced"
	case next.IsZero():
		return ""
	case next.Before(now):
		return "overdue"
	default:
		return duration.HumanDuration(next.Sub(now))
	}
}
