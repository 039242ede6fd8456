package tools

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Root is the top of the checkout.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "charts", "syncgov", "Chart.yaml")); err == nil {
			break
		}
	}
	return dir
}

// cacheDir is outside the checkout, so that a fresh clone need not build again.
func cacheDir() string {
	if dir := os.Getenv("SYNCGOV_CACHE"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "syncgov")
}

// Path returns the program, after fetching it if need be.
func (t Tool) Path(ctx context.Context) (string, error) {
	if _, err := exec.LookPath("micromamba"); err == nil && t.conda != "" && os.Getenv("SYNCGOV_NO_CONDA") == "" {
		dir := filepath.Join(cacheDir(), "conda", strings.ReplaceAll(t.conda, "=", "-"))
		err := once(dir, "Fetching "+t.conda+" from conda-forge", func() error {
			return run(ctx, "", nil, "micromamba", "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge", t.conda)
		})
		if err == nil {
			return filepath.Join(dir, "bin", t.Program), nil
		}
		fmt.Fprintf(os.Stderr, "%v\nTrying a build from source instead.\n", err)
	}
	if t.debian != "" {
		root, fetchErr := Packages{t.debian}.Root(ctx)
		path, err := exec.LookPath(filepath.Join(root, "usr", "bin", t.Program))
		if err = cmp.Or(fetchErr, err); err == nil {
			return path, nil
		}
		fmt.Fprintf(os.Stderr, "%v\nTrying a build from source instead.\n", err)
	}

	source := filepath.Join(Root(), "test", "tools", t.module)
	pins, err := os.ReadFile(filepath.Join(source, "go.mod"))
	if err != nil {
		return "", fmt.Errorf("%s has no pinned source in test/tools/%s; install micromamba or choose another version", t.Program, t.module)
	}
	key := sha256.Sum256(fmt.Append(pins, t.ldflags, t.edit, runtime.GOARCH))
	dir := filepath.Join(cacheDir(), "go", fmt.Sprintf("%s-%s-%x", t.module, t.Program, key[:4]))
	path := filepath.Join(dir, t.Program)
	return path, once(dir, fmt.Sprintf("Building %s, which takes about %d min on two cores", t.Program, t.minutes), func() error {
		return t.build(ctx, source, path)
	})
}

func (t Tool) build(ctx context.Context, source, path string) error {
	env := []string{"CGO_ENABLED=0", "GOWORK=off", "GOGC=400"} // The compiler is faster with fewer collections.
	if t.toolchain != "" {
		env = append(env, "GOTOOLCHAIN="+t.toolchain)
	}
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w " + t.ldflags, "-o", path}
	compiler := "-gcflags=all=-dwarf=false"
	if t.unoptimized {
		compiler = "-gcflags=all=-N -l -dwarf=false"
	}
	args = append(args, compiler)
	if t.edit != nil {
		scratch := filepath.Join(filepath.Dir(path), "source")
		defer os.RemoveAll(scratch)
		modfile, err := t.edit.apply(ctx, source, scratch, env)
		if err != nil {
			return err
		}
		args = append(args, "-modfile="+modfile)
	}
	return run(ctx, source, env, "go", append(args, t.main)...)
}

// edit is one replacement in one file of a module.
type edit struct{ module, file, old, new string }

// apply changes a copy of the module, and returns a go.mod that uses the copy.
func (e *edit) apply(ctx context.Context, source, scratch string, env []string) (string, error) {
	original, err := download(ctx, source, env, e.module)
	if err != nil {
		return "", err
	}
	copied, modfile := filepath.Join(scratch, "module"), filepath.Join(scratch, "go.mod")
	if err := errors.Join(os.CopyFS(scratch, os.DirFS(source)), os.CopyFS(copied, os.DirFS(original))); err != nil {
		return "", err
	}
	text, err := os.ReadFile(filepath.Join(copied, e.file))
	if err != nil || bytes.Count(text, []byte(e.old)) != 1 {
		return "", errors.Join(fmt.Errorf("%s of %s does not have %s once", e.file, e.module, e.old), err)
	}
	if err := os.WriteFile(filepath.Join(copied, e.file), bytes.Replace(text, []byte(e.old), []byte(e.new), 1), 0o600); err != nil {
		return "", err
	}
	return modfile, run(ctx, source, env, "go", "mod", "edit", "-replace="+e.module+"="+copied, modfile)
}

// Paths returns the CRD files, after downloading their module if need be.
func (c CRDs) Paths(ctx context.Context) ([]string, error) {
	dir, err := download(ctx, os.TempDir(), []string{"GOTOOLCHAIN=local"}, c.module)
	paths := make([]string, len(c.files))
	for i, file := range c.files {
		paths[i] = filepath.Join(dir, file)
	}
	return paths, err
}

// download returns a module's folder in the module cache.
func download(ctx context.Context, dir string, env []string, module string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", module)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, runErr := cmd.Output()
	var result struct{ Dir, Error string }
	_ = json.Unmarshal(output, &result)
	if result.Dir != "" {
		return result.Dir, nil
	}
	// A module for a newer Go is refused for building, but by then its files are there.
	if cache, err := exec.CommandContext(ctx, "go", "env", "GOMODCACHE").Output(); err == nil && strings.Contains(result.Error, "requires go") {
		return filepath.Join(strings.TrimSpace(string(cache)), module), nil
	}
	return "", errors.Join(fmt.Errorf("downloading %s: %s", module, result.Error), runErr)
}

// once fills dir unless it is complete. Test binaries that run side by side take turns.
func once(dir, doing string, fill func() error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", dir, err)
	}
	done := filepath.Join(dir, ".complete")
	if _, err := os.Stat(done); err == nil {
		return nil
	}

	defer showProgress(doing)()
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return os.WriteFile(done, nil, 0o600)
}

func showProgress(doing string) (stop func()) {
	fmt.Fprintf(os.Stderr, "%s (once; kept in %s)\n", doing, cacheDir())
	start, ticker, stopped := time.Now(), time.NewTicker(30*time.Second), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				fmt.Fprintf(os.Stderr, "  still at it after %s\n", time.Since(start).Round(time.Second))
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(stopped)
	}
}

func run(ctx context.Context, dir string, env []string, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output[max(0, len(output)-4000):])
	}
	return nil
}
