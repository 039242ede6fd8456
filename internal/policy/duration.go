package policy

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// MaxDuration is the longest finite duration. More is a slip.
const MaxDuration = 3650 * day

var (
	durationTerm = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*`)
	units        = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
	}
)

// ParseLimit reads a time limit: a duration, or zero for none.
func ParseLimit(text string) (time.Duration, error) {
	switch word(text) {
	case "unlimited", "off", "false", "none", "never":
		return 0, nil
	}
	limit, problem := parseDuration(text)
	if problem == "" && limit != 0 && limit < time.Second {
		problem = "is shorter than a second"
	}
	if problem != "" {
		return 0, fmt.Errorf("%s %s; write 600, 10m or unlimited", shown(text), problem)
	}
	return limit, nil
}

// ParseDuration reads a duration that must be positive and finite.
func ParseDuration(text string) (time.Duration, error) {
	duration, problem := parseDuration(text)
	if problem == "" && duration == 0 {
		problem = "is zero"
	}
	if problem != "" {
		return 0, fmt.Errorf("%s %s; write 30, 30s or 5m", shown(text), problem)
	}
	return duration, nil
}

// parseDuration takes seconds (600) or terms with units (1h30m, 10 min, 1.5h, 1d) in any case.
func parseDuration(text string) (duration time.Duration, problem string) {
	rest := strings.ToLower(trim(text))
	switch {
	case rest == "":
		return 0, "is empty"
	case rest[0] == '-':
		return 0, "is negative"
	case len(rest) > maxShown:
		return 0, "is not a duration"
	}
	var total float64
	for first := true; rest != ""; first = false {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil {
			return 0, "is not a duration"
		}
		rest = rest[len(term[0]):]
		unit, known := units[term[2]]
		if term[2] == "" && first && rest == "" {
			unit, known = time.Second, true
		}
		number, err := strconv.ParseFloat(term[1], 64)
		if !known || err != nil {
			return 0, "is not a duration"
		}
		total += number * float64(unit)
	}
	if total > float64(MaxDuration) {
		return 0, "is longer than 3650d"
	}
	duration = time.Duration(total).Round(time.Millisecond)
	if duration == 0 && total > 0 {
		return 0, "is too short" // It must not round to zero, which means unlimited.
	}
	return duration, ""
}

// FormatDuration writes a duration as people do: 10m, not 10m0s.
func FormatDuration(duration time.Duration) string {
	text := duration.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// FormatLimit writes what ParseLimit reads.
func FormatLimit(limit time.Duration) string {
	if limit == 0 {
		return "unlimited"
	}
	return FormatDuration(limit)
}
