package wrapper

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Install copies this program into a folder, under the name helm. The image has no cp.
func Install(dir string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	self, err := os.Open(executable) //nolint:gosec // It is this program.
	if err != nil {
		return err
	}
	defer self.Close()
	// A rename replaces a copy that is running, and leaves no half of one.
	next, err := os.CreateTemp(dir, ".helm-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = io.Copy(next, self)
	const anyoneRuns = 0o755 // The repo server is another user.
	if err = errors.Join(err, next.Chmod(anyoneRuns), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), filepath.Join(dir, "helm"))
}
