package main

import (
	"fmt"
	"log"
	"strings"
	"time"
)

type report struct{ rows []string }

func (r *report) add(measure, syncgov, beside, ratio string) {
	row := fmt.Sprintf("| %s | %s | %s | %s |\n", measure, syncgov, beside, ratio)
	log.Print(row)
	r.rows = append(r.rows, row)
}

// compare adds a row for a time beside a contender's.
func (r *report) compare(measure string, ours, theirs time.Duration, contender string) {
	r.add(measure, micros(ours), micros(theirs)+", "+contender, fmt.Sprintf("%.2f×", ratio(ours, theirs)))
}

func (r *report) markdown() string {
	return "\n| Measure | syncgov | Compared with | Ratio |\n|---|---|---|---|\n" + strings.Join(r.rows, "")
}
