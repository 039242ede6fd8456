package wrapper

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/cli/generated"
	"github.com/syncgov/syncgov/internal/rawjson"
)

var (
	unescapePath = strings.NewReplacer("[", "", "]", "", `\`, "")
	operation    = regexp.MustCompile(`^\[\d+\]\.path$`)
	variable     = regexp.MustCompile(`\.env\[\d+\]\.name$`)
)

func (r *patchReader) add(target selector, path, value string) {
	r.found = append(r.found, generated.Patch{Kind: target.Kind, Name: target.Name, Path: path, Value: value})
}

// patch reads a JSON patch, or any number of strategic merge patches.
func (r *patchReader) patch(target selector, text string) {
	for _, document := range documentStart.Split(text, -1) {
		values, selected := flatten([][]byte{[]byte(document)}, nil), target
		if target == (selector{}) && values["kind"] != "" {
			selected = selector{values["kind"], regexp.QuoteMeta(values["metadata.name"])}
		}
		for _, path := range slices.Sorted(maps.Keys(values)) {
			switch value, op := values[path], strings.TrimSuffix(path, "path"); {
			case operation.MatchString(path) && values[op+"op"] != "test":
				pointer, _ := rawjson.ParsePointer(value)
				r.add(selected, strings.Join(pointer, "."), values[op+"value"])
			case variable.MatchString(path):
				r.add(selected, "env."+value, "")
			default:
				r.add(selected, path, value)
			}
		}
	}
}

func (r *patchReader) generators(kind, dir string, generators []generator) {
	for _, g := range generators {
		target, pairs := selector{kind, regexp.QuoteMeta(g.Name)}, g.Literals
		if g.Behavior == "replace" {
			r.add(target, "data", "")
		}
		for _, file := range g.Envs {
			pairs = append(pairs, strings.Split(readIn(dir, file), "\n")...)
		}
		for _, file := range g.Files {
			key, path, named := strings.Cut(file, "=")
			if !named {
				key, path = filepath.Base(file), file
			}
			pairs = append(pairs, key+"="+readIn(dir, path))
		}
		for _, pair := range pairs {
			if key, value, isPair := strings.Cut(pair, "="); isPair && (g.Behavior == "merge" || g.Behavior == "replace") {
				r.add(target, "data."+strings.TrimSpace(key), value)
			}
		}
	}
}
