package generated

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// showsTime looks for the time of the render, which two renders in one second agree on.
func showsTime(in *Input, objects []*object) bool {
	texts := []string{in.Renders[0]}
	for _, o := range objects {
		for at, text := range o.scalars {
			if o.inBase64(at) {
				texts = append(texts, text)
			}
		}
	}
	var times []string
	for second := in.Started.Truncate(time.Second); !second.After(in.Ended); second = second.Add(time.Second) {
		times = append(times, strconv.FormatInt(second.Unix(), 10))
		for _, layout := range []string{time.TimeOnly, "0102150405", "02-150405", "02T150405", "02_150405", "15-04-05"} {
			times = append(times, second.Local().Format(layout), second.UTC().Format(layout))
		}
	}
	return slices.ContainsFunc(sortedSet(times), func(shown string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, shown) })
	})
}

var dateAndTime = regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)[T _-]?(\d\d)[:-]?(\d\d)[:-]?(\d\d)`)

// readTime gives each time that a text may stand for, as it names no zone.
func readTime(text string) (readings []time.Time) {
	const unixDigits = 10
	if found := dateAndTime.FindStringSubmatch(text); found != nil && strings.HasPrefix(text, "2") {
		for _, zone := range []*time.Location{time.UTC, time.Local} {
			if at, err := time.ParseInLocation("20060102150405", strings.Join(found[1:], ""), zone); err == nil {
				readings = append(readings, at)
			}
		}
	} else if seconds, err := strconv.ParseInt(text[:min(len(text), unixDigits)], 10, 64); err == nil {
		readings = append(readings, time.Unix(seconds, 0))
	}
	return readings
}

// passOtherTimes makes fixed text of each time but the render's own. It may be an expiry date, which
// must move on. A password beside it stays.
func (s *shape) passOtherTimes(now time.Time) {
	const slack = 2 * time.Minute
	near := func(at time.Time) func(time.Time) bool {
		return func(other time.Time) bool { return other.Sub(at).Abs() < slack }
	}
	old := *s
	s.fixed, s.parts = []string{old.fixed[0]}, nil
	for i, p := range old.parts {
		// Random digits after a number can look like a time, but not twice like the same.
		readings := readTime(p.texts[0])
		if p.kind == timestamp && len(readings) > 0 && slices.ContainsFunc(readTime(p.texts[1]), near(readings[0])) && !slices.ContainsFunc(readings, near(now)) {
			s.fix(p.texts[0])
		} else {
			s.add(p)
		}
		s.fix(old.fixed[i+1])
	}
}
