package check

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/report"
)

// Stdin is the path that means standard input.
const Stdin = "-"

// Skipped is a name in a folder that looks like a manifest, and has no content. Its JSON form is public.
type Skipped struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

func (s Skipped) String() string {
	return report.Sanitize("Skipped "+s.File+": "+s.Reason+".", maxLine)
}

// reader hands over the content of files. It goes on after one that it cannot read.
type reader struct {
	stdin io.Reader
	each  func(input.File)

	count   int
	skipped []Skipped
}

func (r *reader) read(paths ...string) (err error) {
	for _, path := range paths {
		if path == Stdin {
			err = errors.Join(err, r.take(input.Read(input.Stdin, r.stdin)))
		} else {
			err = errors.Join(err, r.readPath(path))
		}
	}
	return err
}

func (r *reader) readPath(root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.take(input.ReadFile(root))
	}
	before := r.count
	if err := r.readFolder(root, map[string]bool{}); err != nil || r.count > before {
		return err
	}
	return fmt.Errorf("%s has no .yaml, .yml or .json file", root)
}

// readFolder follows links, and enters each folder once.
func (r *reader) readFolder(dir string, entered map[string]bool) error {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil || entered[resolved] {
		return err
	}
	entered[resolved] = true
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch info, statErr := os.Stat(path); {
		case holdsNoManifests(path):
		case statErr == nil && info.IsDir():
			err = errors.Join(err, r.readFolder(path, entered))
		case !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
		case statErr != nil && entry.Type() == fs.ModeSymlink && !errors.Is(statErr, fs.ErrPermission):
			r.skipped = append(r.skipped, Skipped{path, "the link leads to no file"})
		case statErr == nil && !info.Mode().IsRegular(): // Reading a named pipe would wait for ever.
			r.skipped = append(r.skipped, Skipped{path, "it is not a regular file"})
		default:
			err = errors.Join(err, r.take(input.ReadFile(path)))
		}
	}
	return err
}

// holdsNoManifests is true for what is hidden, such as an editor's lock file, and for a chart's
// templates, which are not YAML until `helm template` has rendered them.
func holdsNoManifests(path string) bool {
	if name := filepath.Base(path); name != "templates" {
		return strings.HasPrefix(name, ".")
	}
	_, err := os.Stat(filepath.Join(filepath.Dir(path), "Chart.yaml"))
	return err == nil
}

func (r *reader) take(file input.File, err error) error {
	if err == nil && file.Name == input.Stdin && file.Blank() {
		err = errors.New("standard input is empty")
	}
	if err == nil {
		r.count++
		r.each(file)
	}
	return err
}
