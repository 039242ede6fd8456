package wrapper

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Variables by which this program knows that another wrapper, or a plugin, has called it again.
const (
	// calledVariable lists the programs that it has handed over to.
	calledVariable = "SYNCGOV_HELM_CALLED"
	// renderingVariable is set below a call that marks the render.
	renderingVariable = "SYNCGOV_HELM_RENDERING"
)

// maxCalls ends a circle of wrappers.
const maxCalls = 16

// helm is the next program of that name.
type helm struct {
	path string
	env  []string
}

// findHelm looks along PATH. Under the name helm, it starts after its own place there, since a
// wrapper that lies before has had its turn.
func findHelm(asHelm bool) (helm, error) {
	executable, _ := os.Executable()
	self, _ := os.Stat(executable)
	var found []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, "helm"))
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		if info, err := os.Stat(path); err == nil && !os.SameFile(info, self) { //nolint:gosec // The caller's own PATH.
			found = append(found, path)
		} else if asHelm {
			found, asHelm = nil, false
		}
	}
	if len(found) == 0 {
		return helm{}, errors.New("found no other helm along PATH; put Helm's folder after this program's")
	}
	called := filepath.SplitList(os.Getenv(calledVariable))
	if len(called) >= maxCalls {
		return helm{}, errors.New("the programs named helm on PATH call each other in a circle, and none is Helm itself")
	}
	next := slices.IndexFunc(found, func(path string) bool { return !slices.Contains(called, path) })
	if len(called) > 0 && (next < 0 || os.Getenv("HELM_PLUGIN_DIR") != "") { // A plugin means the Helm that runs it.
		next = max(0, slices.Index(found, called[len(called)-1]))
	}
	list := strings.Join(append(called, found[next]), string(os.PathListSeparator))
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, calledVariable+"=") })
	return helm{path: found[next], env: append(env, calledVariable+"="+list)}, nil
}
