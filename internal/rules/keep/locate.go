package keep

import (
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/mark"
)

// contexts tell a part by the fixed text beside it, the surest first.
var contexts = []func(before, after string) string{
	func(before, after string) string { return lastLines(before, 3) + "\x00" + firstLine(after) },
	func(before, _ string) string { return lastLines(before, 3) },
	func(before, _ string) string { return lastLines(before, 2) },
	func(before, _ string) string { return lastLines(before, 1) },
	func(_, after string) string { return firstLine(after) },
}

// pair says which live part each wanted one stands for, though text has changed around them.
func pair(wanted, live mark.Pieces) map[int]int {
	pairs, taken := map[int]int{}, map[int]bool{}
	// As long as both texts start alike, so do their parts. A list grows at its end.
	for i := 0; i < min(len(wanted.Parts), len(live.Parts)) && wanted.Fixed[i] == live.Fixed[i]; i++ {
		a, b := firstLine(wanted.Fixed[i+1]), firstLine(live.Fixed[i+1])
		if sortOf(wanted.Parts[i]) != sortOf(live.Parts[i]) || !strings.HasPrefix(a, b) && !strings.HasPrefix(b, a) {
			break
		}
		pairs[i], taken[i] = i, true
	}
	unpaired := func(p mark.Pieces, context func(before, after string) string, done func(int) bool) map[string][]int {
		byContext := map[string][]int{}
		for i, text := range p.Parts {
			if !done(i) {
				key := sortOf(text) + context(p.Fixed[i], p.Fixed[i+1])
				byContext[key] = append(byContext[key], i)
			}
		}
		return byContext
	}
	// What no context tells apart goes by order, where the counts agree.
	for _, context := range append(slices.Clip(contexts), func(_, _ string) string { return "" }) {
		found := unpaired(live, context, func(i int) bool { return taken[i] })
		for key, indexes := range unpaired(wanted, context, func(i int) bool { _, done := pairs[i]; return done }) {
			if len(found[key]) == len(indexes) {
				for n, i := range indexes {
					pairs[i], taken[found[key][n]] = found[key][n], true
				}
			}
		}
	}
	return pairs
}

// sortOf keeps a key from being taken for a certificate, or either for a password.
func sortOf(text string) string {
	if rest, isPEM := strings.CutPrefix(text, "-----"); isPEM {
		header, _, _ := strings.Cut(rest, "-")
		return header
	}
	return ""
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func lastLines(text string, count int) string {
	start := len(text)
	for ; count > 0 && start >= 0; count-- {
		start = strings.LastIndex(text[:start], "\n")
	}
	return text[start+1:]
}

// search finds a part in a live text that no mark describes: by the fixed text before it, which must
// be there once, and by its length.
func search(v *value, i int) string {
	const longest, shortest = 64, 4
	before, wanted, after := v.pieces.Fixed[i], v.pieces.Parts[i], v.pieces.Fixed[i+1]
	if header := "-----" + sortOf(wanted) + "-----"; v.Parts[i].PEM && strings.Count(v.live, header) == 1 && strings.Count(v.wanted, header) == 1 {
		_, rest, _ := strings.Cut(v.live, header)
		block := header + rest
		_, end := mark.FindPEM(block)
		return block[:end]
	}
	for length := min(len(before), longest); length >= shortest && !v.Parts[i].PEM; length-- {
		context := before[len(before)-length:]
		if strings.Count(v.live, context) != 1 || strings.Count(v.wanted, context) != 1 {
			continue
		}
		_, rest, _ := strings.Cut(v.live, context)
		if len(rest) >= len(wanted) && !strings.Contains(rest[:len(wanted)], "\n") && firstByte(rest[len(wanted):]) == firstByte(after) {
			return rest[:len(wanted)]
		}
		break
	}
	return ""
}

func firstByte(text string) string { return text[:min(len(text), 1)] }
