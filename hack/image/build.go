package main

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// program is a main package in a module.
type program struct{ module, main string }

// digested is an image, or an index of images.
type digested interface{ Digest() (v1.Hash, error) }

// compile is the Dockerfile's build line. No setting of the user's may change the result, and no
// commit is stamped in, as the Dockerfile's context has none.
func (p program) compile(ctx context.Context, arch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "syncgov-image-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "binary")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, p.main) //nolint:gosec // The caller's own package.
	cmd.Dir, cmd.Stderr = p.module, os.Stderr
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch, "GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off", "GOFLAGS=-buildvcs=false")
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("building %s for linux/%s: %w", p.main, arch, err)
	}
	return os.ReadFile(binary) //nolint:gosec // It was just built.
}

// image holds the program alone, as the Dockerfile's last stage does. It records no time.
func (p program) image(ctx context.Context, arch string) (v1.Image, error) {
	binary, err := p.compile(ctx, arch)
	if err != nil {
		return nil, err
	}
	title := path.Base(p.main)
	var files bytes.Buffer
	writer := tar.NewWriter(&files)
	if err := errors.Join(addFile(writer, title, 0o755, binary), writer.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/" + title}, User: "65532:65532",
			Labels: map[string]string{"org.opencontainers.image.title": title, "org.opencontainers.image.licenses": "Apache-2.0"},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func (p program) index(ctx context.Context, architectures ...string) (v1.ImageIndex, error) {
	var index v1.ImageIndex = empty.Index
	for _, arch := range architectures {
		image, err := p.image(ctx, arch)
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
		})
	}
	return index, nil
}

func addFile(to *tar.Writer, name string, mode int64, content []byte) error {
	if err := to.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err := to.Write(content)
	return err
}
