package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Limits of a list of globs.
const (
	MaxGlobs     = 64
	MaxGlobBytes = 253
)

// Glob is a pattern as Argo CD writes them: * and ? match any characters, a / too.
type Glob struct {
	text    string
	matches func(string) bool
}

// ParseGlob reads one pattern. A name without wildcards matches only itself.
func ParseGlob(text string) (Glob, error) {
	text = trim(text)
	if text == "" || len(text) > MaxGlobBytes {
		return Glob{}, fmt.Errorf("%s is not a name or a glob of 1 to %d bytes; write db-migrate or db-*", shown(text), MaxGlobBytes)
	}
	matches, err := CompileGlob(text)
	if err != nil {
		return Glob{}, fmt.Errorf("%s is not a glob; write db-migrate or db-*", shown(text))
	}
	return Glob{text: text, matches: matches}, nil
}

// Match says whether the pattern covers a name.
func (g Glob) Match(name string) bool {
	return name == g.text || name != "" && g.matches(name) // An IPv6 server's brackets read as a glob.
}

// Globs is a list of patterns.
type Globs []Glob

// ParseGlobs reads patterns that are separated by commas or white space. Empty text gives none.
func ParseGlobs(text string) (Globs, error) {
	if limit := MaxGlobs * (MaxGlobBytes + 1); len(text) > limit {
		return nil, fmt.Errorf("%d bytes are too many; the limit is %d", len(text), limit)
	}
	items := splitGlobs(trim(text))
	if len(items) > MaxGlobs {
		return nil, fmt.Errorf("%d globs are too many; the limit is %d", len(items), MaxGlobs)
	}
	var globs Globs
	for _, item := range items {
		parsed, err := ParseGlob(item)
		if err != nil {
			return nil, err
		}
		globs = append(globs, parsed)
	}
	return globs, nil
}

// splitGlobs leaves the commas of {a,b} alone.
func splitGlobs(text string) (items []string) {
	start, depth := 0, 0
	for i, r := range text + "," {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth--
		case unicode.IsSpace(r) || r == ',' && (depth <= 0 || i == len(text)):
			if i > start {
				items = append(items, text[start:i])
			}
			start = i + len(string(r))
		}
	}
	return items
}

// Match says whether any of the patterns covers a name.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(each Glob) bool { return each.Match(name) })
}

// String writes what ParseGlobs reads.
func (g Globs) String() string {
	texts := make([]string, len(g))
	for i, each := range g {
		texts[i] = each.text
	}
	return strings.Join(texts, ",")
}
