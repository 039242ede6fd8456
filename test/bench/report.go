package main

import (
	"fmt"
	"log"
	"strings"
	"time"
)

type report struct {
	rows   []string
	growth []footprint
}

// footprint is start-up time and memory at one size of fleet.
type footprint struct {
	fleet                     int
	streamed, listed, generic usage
}

type usage struct {
	start         time.Duration
	peak, settled float64
}

// verdict says how a row fared against its target.
type verdict string

const untargeted verdict = ""

func against(target string, met bool) verdict {
	if met {
		return verdict(target + ": met")
	}
	return verdict(target + ": **missed**")
}

func (r *report) add(measure, syncgov, beside, ratio string, outcome verdict) {
	row := fmt.Sprintf("| %s | %s | %s | %s | %s |\n", measure, syncgov, beside, ratio, outcome)
	log.Print(row)
	r.rows = append(r.rows, row)
}

// compare adds a row for a time that may be at most a multiple of the contender's.
func (r *report) compare(measure string, ours, theirs time.Duration, contender string, most float64) {
	r.add(measure, micros(ours), micros(theirs)+", "+contender, fmt.Sprintf("%.2f×", ratio(ours, theirs)), against(fmt.Sprint(most, "×"), ratio(ours, theirs) <= most))
}

func (r *report) markdown() string {
	var text strings.Builder
	text.WriteString("\n| Measure | syncgov | Beside it | Ratio | Target |\n|---|---|---|---|---|\n" + strings.Join(r.rows, ""))
	if len(r.growth) > 0 {
		text.WriteString("\n| Applications, and HPAs | Start | Peak | Settled | Start with a list | Peak with a list | Unstructured start | Unstructured settled |\n|---|---|---|---|---|---|---|---|\n")
	}
	for _, f := range r.growth {
		fmt.Fprintf(&text, "| %d | %.1f s | %.0f MiB | %.0f MiB | %.1f s | %.0f MiB | %.1f s | %.0f MiB |\n", f.fleet,
			f.streamed.start.Seconds(), f.streamed.peak, f.streamed.settled, f.listed.start.Seconds(), f.listed.peak, f.generic.start.Seconds(), f.generic.settled)
	}
	return text.String()
}

// chart draws settled memory as pairs of bars.
func (r *report) chart() string {
	const left, width, top, pitch = 130, 440, 44, 52
	var largest float64
	for _, f := range r.growth {
		largest = max(largest, f.generic.settled, f.streamed.settled)
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="760" height="%d" font-family="sans-serif" font-size="13">`+"\n", top+pitch*len(r.growth))
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	svg.WriteString(`<text x="10" y="24" font-weight="bold">Settled memory of the whole process, by Applications of 20 KiB and as many HPAs</text>` + "\n")
	for i, f := range r.growth {
		y := top + i*pitch
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%d Applications</text>`+"\n", left-8, y+24, f.fleet)
		bar := func(y int, mib float64, colour, name string) {
			length := mib / largest * width
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="18" fill="%s"/><text x="%.0f" y="%d">%.0f MiB, %s</text>`+"\n",
				left, y, length, colour, left+length+6, y+14, mib, name)
		}
		bar(y, f.streamed.settled, "#1a7f37", "syncgov")
		bar(y+20, f.generic.settled, "#afb8c1", "unstructured")
	}
	return svg.String() + "</svg>\n"
}
