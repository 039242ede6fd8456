package check

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxFileBytes is the largest file that is checked.
const MaxFileBytes = 32 << 20

// Stdin is the path that means standard input.
const Stdin = "-"

// Paths checks files, folders and standard input.
func Paths(paths []string, stdin io.Reader) (Result, error) {
	result := Result{Findings: []Finding{}}
	for _, path := range paths {
		var err error
		if path == Stdin {
			err = result.addStream("<stdin>", stdin)
		} else {
			err = result.addPath(path)
		}
		if err != nil {
			return result, err
		}
	}
	return result, nil
}

func (r *Result) addPath(root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.addFile(root)
	}
	before := r.Files
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch {
		case err != nil:
			return fmt.Errorf("in %s: %w", root, err)
		case entry.IsDir() && name != "." && holdsNoManifests(path):
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			return r.addFile(path)
		}
		return nil
	})
	if err == nil && r.Files == before {
		return fmt.Errorf("%s has no .yaml, .yml or .json file", root)
	}
	return err
}

// holdsNoManifests is true for hidden folders, and for a chart's templates, which are not YAML
// until `helm template` has rendered them.
func holdsNoManifests(dir string) bool {
	_, err := os.Stat(filepath.Join(filepath.Dir(dir), "Chart.yaml"))
	return strings.HasPrefix(filepath.Base(dir), ".") || filepath.Base(dir) == "templates" && err == nil
}

func (r *Result) addFile(path string) error {
	file, err := os.Open(path) //nolint:gosec // The user names it.
	if err != nil {
		return err
	}
	defer file.Close()
	return r.addStream(path, file)
}

func (r *Result) addStream(name string, stream io.Reader) error {
	content, err := io.ReadAll(io.LimitReader(stream, MaxFileBytes+1))
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	if len(content) > MaxFileBytes {
		return fmt.Errorf("%s is over the limit of %d MiB; split it", name, MaxFileBytes>>20)
	}
	// Files that were joined with cat carry their byte order marks along.
	r.add(name, bytes.ReplaceAll(content, []byte("\ufeff"), nil))
	return nil
}
