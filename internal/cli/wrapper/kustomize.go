package wrapper

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/cli/generated"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// kustomization has the fields by which Kustomize changes what Helm printed.
type kustomization struct {
	Resources, Bases, Components, PatchesStrategicMerge []string
	Patches, PatchesJSON6902                            []struct {
		Path, Patch string
		Target      selector
	}
	SecretGenerator, ConfigMapGenerator []generator
	Replacements                        []replacement
}

type selector struct{ Kind, Name string }

type generator struct {
	Name, Behavior        string
	Literals, Files, Envs []string
}

type replacement struct {
	Path    string
	Targets []struct {
		Select     selector
		FieldPaths []string
	}
}

// patches is empty unless Kustomize is the caller. That does not say what it builds, but Argo CD
// does, and so may its command line.
func (c *call) patches() []generated.Patch {
	if !slices.ContainsFunc(c.args, func(arg string) bool { return strings.HasSuffix(arg, "-kustomize-values.yaml") }) {
		return nil
	}
	parent, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", os.Getppid()))
	reader := patchReader{seen: map[string]bool{}}
	for _, dir := range slices.Concat([]string{os.Getenv("ARGOCD_APP_SOURCE_PATH")}, strings.Split(string(parent), "\x00"), []string{"."}) {
		if dir != "" && reader.visit(dir) {
			break
		}
	}
	if c.chart != "" { // Kustomize has it in charts/NAME, or in charts/NAME-VERSION/NAME.
		_ = reader.visit(filepath.Join(c.chart, "../..")) || reader.visit(filepath.Join(c.chart, "../../.."))
	}
	return reader.found
}

// patchReader passes over what it cannot read, on which Kustomize itself fails.
type patchReader struct {
	seen  map[string]bool
	found []generated.Patch
}

// readIn reads no pipe or device, though a kustomization may name one.
func readIn(dir, name string) string {
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { //nolint:gosec // Kustomize reads it too.
		return ""
	}
	content, _ := os.ReadFile(path) //nolint:gosec // As above.
	return string(content)
}

// visit is false for a folder with no kustomization.
func (r *patchReader) visit(dir string) bool {
	dir, _ = filepath.Abs(dir)
	dir, err := filepath.EvalSymlinks(dir)
	text := cmp.Or(readIn(dir, "kustomization.yaml"), readIn(dir, "kustomization.yml"), readIn(dir, "Kustomization"))
	var k kustomization
	if err != nil || text == "" || r.seen[dir] || kubeyaml.Unmarshal([]byte(text), &k) != nil {
		return r.seen[dir]
	}
	r.seen[dir] = true
	for _, inner := range slices.Concat(k.Resources, k.Bases, k.Components) {
		r.visit(filepath.Join(dir, inner))
	}
	for _, patch := range k.PatchesStrategicMerge {
		r.patch(selector{}, cmp.Or(readIn(dir, patch), patch))
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJSON6902) {
		r.patch(patch.Target, cmp.Or(patch.Patch, readIn(dir, patch.Path)))
	}
	r.generators("Secret", dir, k.SecretGenerator)
	r.generators("ConfigMap", dir, k.ConfigMapGenerator)
	for _, each := range k.Replacements {
		list := []replacement{each}
		if file := []byte(readIn(dir, each.Path)); len(file) > 0 && kubeyaml.Unmarshal(file, &list) != nil {
			_ = kubeyaml.Unmarshal(file, &list[0]) // A file holds a list, or one.
		}
		for _, listed := range list {
			for _, target := range listed.Targets {
				for _, path := range target.FieldPaths {
					r.add(target.Select, unescapePath.Replace(path), "")
				}
			}
		}
	}
	return true
}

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
