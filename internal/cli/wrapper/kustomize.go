package wrapper

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/cli/generated"
)

// kustomization has the fields by which Kustomize changes what Helm printed.
type kustomization struct {
	NamePrefix, NameSuffix                              string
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
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := os.ReadFile(path) //nolint:gosec // Kustomize reads it too.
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
	for _, p := range r.found { // Those of an overlay may use the names that this gives.
		if name := strings.TrimSuffix(strings.TrimPrefix(p.Name, k.NamePrefix), k.NameSuffix); name != p.Name && name != "" {
			r.add(selector{p.Kind, name}, p.Path, p.Value)
		}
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
	for _, inner := range slices.Concat(k.Components, k.Resources, k.Bases) {
		r.visit(filepath.Join(dir, inner))
	}
	return true
}
