package generated

import (
	"regexp"
	"strings"
)

// Two random strings agree here and there by chance. The edges of a part must not depend on that, or
// its mark would change from render to render, and would tell something of the value.
const (
	// minFixed is the shortest run of letters and digits that counts as fixed text beside a part.
	minFixed = 3
	// enoughSamples agree on such a run too rarely to matter.
	enoughSamples = 4
	// minCommon is the shortest run that is no accident wherever it lies.
	minCommon = 6
)

const (
	digits       = "0123456789"
	hex          = digits + "abcdef"
	alphanumeric = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	// escapes start so many characters of an escaped value that samples often agree on them.
	escapes = `%\`
	// frequent are the symbols that some generators use far more than any letter.
	frequent = "_@"
	// wordEnds follow a value, where a host after an @ would go on.
	wordEnds = "\"' \t\r\n;,"
)

func only(alphabet, text string) bool { return strings.Trim(text, alphabet) == "" }

// span is where a part lies in the first sample.
type span struct{ start, end int }

// words finds the random parts of one line.
func (s *shape) words(line samples) {
	if line.same() {
		s.fix(line[0])
		return
	}
	first, done := line[0], 0
	for _, at := range s.widen(line, differences(line)) {
		at.end += padding(first[at.start:at.end], first[at.end:])
		// Where the samples differ in length, there is only one span.
		texts := line.each(func(text string) string { return text[at.start:max(at.start, at.end+len(text)-len(first))] })
		found := &part{kind: random, texts: texts}
		if isClock(texts) {
			found.kind = timestamp
		} else {
			s.unclear = s.unclear || hidesFixedText(texts)
			s.doubtful = s.doubtful || len(line) < enoughSamples && couldGoOn(texts, first[:at.start], first[at.end:])
		}
		s.fix(first[done:at.start])
		s.add(found)
		done = at.end
	}
	s.fix(first[done:])
}

// differences lists the runs of bytes on which the samples disagree.
func differences(line samples) (runs []span) {
	first := line[0]
	agreeAt := func(i int) bool {
		return line.all(func(text string) bool { return i < len(text) && text[i] == first[i] })
	}
	if !line.all(func(text string) bool { return len(text) == len(first) }) {
		start, end := 0, len(first)
		for start < end && agreeAt(start) {
			start++
		}
		for end > start && line.all(func(text string) bool { return strings.HasSuffix(text[start:], first[end-1:]) }) {
			end--
		}
		return []span{{start, end}}
	}
	for i := range len(first) {
		switch last := len(runs) - 1; {
		case agreeAt(i):
		case last >= 0 && runs[last].end == i:
			runs[last].end++
		default:
			runs = append(runs, span{i, i + 1})
		}
	}
	return runs
}

// widen takes the short runs of agreement into the parts beside them.
func (s *shape) widen(line samples, runs []span) (spans []span) {
	first, few := line[0], len(line) < enoughSamples
	for i, run := range runs {
		from, to := 0, len(first)
		if i > 0 {
			from = runs[i-1].end
		}
		if i+1 < len(runs) {
			to = runs[i+1].start
		}
		left, right := first[from:run.start], first[run.end:to]
		left, right = left[len(strings.TrimRight(left, alphanumeric+escapes)):], right[:len(right)-len(strings.TrimLeft(right, alphanumeric))]
		number := left[len(strings.TrimRight(left, digits)):]
		switch {
		case len(number) >= minCommon && only(digits, first[run.start:run.end]): // The seconds of a clock.
			run.start -= len(number)
		case len(left) < minFixed:
			run.start -= len(left)
		default:
			s.doubtful = s.doubtful || few
		}
		if len(right) < minFixed {
			run.end += len(right)
		} else {
			s.doubtful = s.doubtful || few
		}
		run = overSymbols(first, run, span{from, to})

		if last := len(spans) - 1; last >= 0 {
			// A short gap is the dash of a UUID, the comma of a list, or chance.
			gap := first[min(spans[last].end, run.start):run.start]
			if len(gap) < minFixed && only(alphanumeric+escapes+frequent+"-", gap) {
				spans[last].end = run.end
				continue
			}
			s.doubtful = s.doubtful || few && (len(gap) < minFixed || only(alphanumeric+frequent+"-", gap))
		}
		spans = append(spans, run)
	}
	return spans
}

// In a URL, these are the password's own, but for the @ that ends it.
var (
	escapedAtsBefore = regexp.MustCompile(`(%40_?)+$`)
	atsAfter         = regexp.MustCompile(`^(%40|[_@])+@|^(%40)+`)
)

// overSymbols takes a run to the ends of its word, where little is left of that but frequent symbols.
func overSymbols(line string, run, within span) span {
	run.start -= len(escapedAtsBefore.FindString(line[within.start:run.start]))
	run.end += len(strings.TrimSuffix(atsAfter.FindString(line[run.end:within.end]), "@"))
	before, after := line[within.start:run.start], line[run.end:within.end]
	if n := len(before) - len(strings.TrimRight(before, alphanumeric+frequent)); n < minFixed {
		run.start -= n
	}
	n := len(after) - len(strings.TrimLeft(after, alphanumeric+frequent))
	if n < minFixed && only(wordEnds, line[run.end+n:min(run.end+n+1, len(line))]) {
		run.end += n
	}
	return run
}

// isClock is true for a time that is written as one number.
func isClock(texts samples) bool {
	return texts.all(func(text string) bool {
		return len(text) > minCommon && only(digits, text) && strings.HasPrefix(texts[0], text[:minCommon])
	})
}

// couldGoOn says whether a byte beside a part might be one of its own.
func couldGoOn(texts samples, before, after string) bool {
	beside := before[max(0, len(before)-1):] + strings.TrimSuffix(after[:min(len(after), 1)], "\n")
	if texts.all(func(text string) bool { return only(alphanumeric+"+/-=", text) }) {
		return strings.ContainsAny(beside, "+/")
	}
	return beside != ""
}

// padding counts the = that complete a part in base64. As fixed text, they would not fit a live part of another length.
func padding(text, after string) int {
	if n := -len(text) & 3; n < 3 && only(alphanumeric+"+/", text) && len(after)-len(strings.TrimLeft(after, "=")) == n {
		return n
	}
	return 0
}
