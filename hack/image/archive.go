package main

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// writeArchive stores an OCI layout as one file.
func writeArchive(file string, tag name.Tag, image v1.Image) error {
	dir, err := os.MkdirTemp("", "syncgov-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := writeLayout(dir, repositoryOf(tag)+":"+tag.TagStr(), image); err != nil {
		return err
	}
	// tar's own AddFS would record the files' times and owner.
	var archive bytes.Buffer
	writer, files := tar.NewWriter(&archive), os.DirFS(dir)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		return errors.Join(err, addFile(writer, name, 0o644, content))
	})
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	return os.WriteFile(file, archive.Bytes(), 0o644) //nolint:gosec // An image is no secret.
}

// writeLayout names the image three times: for containerd, for Podman, and for Docker, which reads manifest.json.
func writeLayout(dir, fullName string, image v1.Image) error {
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return err
	}
	blob := func(of v1.Descriptor) string { return path.Join("blobs", of.Digest.Algorithm, of.Digest.Hex) }
	forDocker, err := json.Marshal(tarball.Manifest{{Config: blob(manifest.Config), RepoTags: []string{fullName}, Layers: []string{blob(manifest.Layers[0])}}})
	names := map[string]string{"io.containerd.image.name": fullName, "org.opencontainers.image.ref.name": fullName}
	return errors.Join(err, folder.AppendImage(image, layout.WithAnnotations(names)), folder.WriteFile("manifest.json", forDocker, 0o600))
}
