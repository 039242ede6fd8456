package status

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"k8s.io/utils/clock"
)

// gone is the state in the last row of an Application that was deleted, or no longer matches.
const gone = "gone"

// ChangePrinter writes one table that grows by a row for each change, as kubectl get --watch does.
type ChangePrinter struct {
	to     io.Writer
	clock  clock.PassiveClock
	widths []int
	hub    bool
	last   *Report
}

// NewChangePrinter returns a printer that has written nothing yet.
func NewChangePrinter(to io.Writer, clock clock.PassiveClock) *ChangePrinter {
	// Room for the usual values of each column, since a row that is written cannot be widened.
	widths := []int{0, 20, len("enforce"), len("deletion-stuck"), 0, len("59m59s"), len("not enforced"), 0, 0}
	return &ChangePrinter{to: to, clock: clock, widths: widths}
}

// Print writes what differs from the Report before.
func (p *ChangePrinter) Print(report *Report) error {
	report = report.withFluxRows()
	var rows [][]string
	if p.last == nil {
		p.hub, p.last = report.hub, new(Report)
		rows, p.widths = append(rows, header(p.hub)), withDestination(p.hub, p.widths, 20)
	}
	before := map[string]*Application{}
	for i := range p.last.Applications {
		before[p.last.Applications[i].key()] = &p.last.Applications[i]
	}
	now := p.clock.Now()
	for i := range report.Applications {
		app := &report.Applications[i]
		if !reflect.DeepEqual(before[app.key()], app) {
			rows = append(rows, app.cells(p.hub, now))
		}
		delete(before, app.key())
	}
	for i := range p.last.Applications {
		if was := &p.last.Applications[i]; before[was.key()] != nil {
			is := cmp.Or(report.lookup(was.Namespace, was.Name), &Application{Namespace: was.Namespace, Name: was.Name, State: gone})
			rows = append(rows, is.cells(p.hub, now))
		}
	}

	text := p.align(rows)
	if message := report.Enforcement.Message; message != p.last.Enforcement.Message {
		text += cmp.Or(message, "syncgov has a leader again.") + "\n"
	}
	p.last = report
	_, err := io.WriteString(p.to, text)
	return err
}

func (p *ChangePrinter) align(rows [][]string) string {
	for _, row := range rows {
		for i, cell := range printable(row) {
			p.widths[i] = max(p.widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		last := len(row) - 1
		for i, cell := range row[:last] {
			fmt.Fprintf(&text, "%-*s", p.widths[i]+columnGap, cell)
		}
		text.WriteString(row[last] + "\n")
	}
	return text.String()
}
