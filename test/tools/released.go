package tools

import (
	"context"
	"os"
	"path/filepath"
)

// Release is the commit of a released syncgov.
type Release string

// Releases are all that users may still run, oldest first.
var Releases = []Release{"3aeae87", "69ebda8"}

// Source returns the release's files, taken from git's history.
func (r Release) Source(ctx context.Context) (string, error) {
	dir := filepath.Join(cacheDir(), "released", string(r))
	return dir, once(dir, "Unpacking syncgov "+string(r), func() error {
		archive := dir + ".tar"
		defer os.Remove(archive)
		if err := run(ctx, Root(), nil, "git", "archive", "--prefix="+string(r)+"/", "--output="+archive, string(r)); err != nil {
			return err
		}
		return run(ctx, filepath.Dir(dir), nil, "tar", "--extract", "--file="+archive)
	})
}

// Chart returns the folder of the release's chart.
func (r Release) Chart(ctx context.Context) (string, error) {
	source, err := r.Source(ctx)
	return filepath.Join(source, "charts", "syncgov"), err
}
