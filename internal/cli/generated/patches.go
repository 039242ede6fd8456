package generated

import (
	"regexp"
	"strings"
)

// Patch is one field that Kustomize sets after the render. The mark would outlast it, and have the
// live value put back.
type Patch struct {
	// Kind and Name are regular expressions. An empty one matches all.
	Kind, Name string
	// Path is like data.password, or env.PASSWORD for a variable, or data for all keys.
	Path, Value string
}

func (p Patch) selects(o *object) bool {
	matches := func(pattern, text string) bool {
		matched, _ := regexp.MatchString("^(?:"+pattern+")$", text)
		return pattern == "" || matched
	}
	return matches(p.Kind, o.kind) && matches(p.Name, o.name)
}

func (p Patch) overwrites(f *field) bool {
	path := strings.Replace(p.Path, "stringData", "data", 1)
	return path == strings.Join(f.pointer(), ".") || path == "data" && f.object.isData(f.at) || f.isEnv() && p.Path == "env."+f.key()
}

func (p Patch) setsData() bool {
	place, _, _ := strings.Cut(p.Path, ".")
	return place == "data" || place == "stringData" || place == "binaryData"
}
