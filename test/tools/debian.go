package tools

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Packages are Debian's or Ubuntu's, for programs that conda-forge lacks. They are unpacked into
// the cache, and nothing is installed.
type Packages []string

// NodePackages are what a node needs besides Kubernetes: containerd, and the pod network.
var NodePackages = Packages{
	"containerd", "runc", "containernetworking-plugins", "iproute2", "nftables",
	// The libraries of theirs that a small system may lack.
	"libnftables1", "libnftnl11", "libmnl0", "libxtables12", "libjansson4", "libedit2", "libbsd0", "libmd0", "libseccomp2", "libbpf1",
}

// Root returns the folder that holds the packages' files, as / would.
func (p Packages) Root(ctx context.Context) (string, error) {
	if _, err := exec.LookPath("apt-get"); err != nil {
		return "", errors.New("apt-get is needed to fetch " + p[0])
	}
	dir := filepath.Join(cacheDir(), "debian", p[0])
	return dir, once(dir, "Fetching "+strings.Join(p, ", ")+" with apt-get", func() error {
		scratch := filepath.Join(dir, "apt")
		defer os.RemoveAll(scratch)
		if err := os.MkdirAll(filepath.Join(scratch, "lists", "partial"), 0o750); err != nil {
			return err
		}
		private := []string{"--option=Dir::State::Lists=" + filepath.Join(scratch, "lists"), "--option=Dir::Cache=" + scratch}
		for _, command := range [][]string{{"update"}, append([]string{"download"}, p...)} {
			if err := run(ctx, scratch, nil, "apt-get", slices.Concat(private, command)...); err != nil {
				return err
			}
		}
		archives, err := filepath.Glob(filepath.Join(scratch, "*.deb"))
		for _, archive := range archives {
			err = errors.Join(err, run(ctx, "", nil, "dpkg-deb", "--extract", archive, dir))
		}
		return err
	})
}
