package cluster

import (
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/tools"
)

// UseRelease makes a released syncgov the Binary of the whole process, and returns its chart. Call
// it before any pod starts.
func (c *Cluster) UseRelease(release tools.Release) (chart string) {
	source, err := release.Source(c.t.Context())
	require.NoError(c.t, err)
	binary := filepath.Join(c.dir, "syncgov-"+string(release))
	c.must(c.Run("", "go", "build", "-C", source, "-o", binary, "./cmd/syncgov"))
	build = func() (string, error) { return binary, nil }
	return filepath.Join(source, "charts", "syncgov")
}
