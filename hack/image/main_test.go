package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// build runs the command on a small program in a new folder, so that no test compiles syncgov twice over.
func build(t *testing.T, args ...string) (string, error) {
	module := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(module, "cmd", "syncgov"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(module, "go.mod"), []byte("module example.com/small\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(module, "cmd", "syncgov", "main.go"), []byte("package main\nfunc main() {}\n"), 0o600))
	var out strings.Builder
	err := run(t.Context(), append([]string{"-module=" + module, "-tag=1.2.3"}, args...), &out)
	return strings.TrimSpace(out.String()), err
}

// machineOf checks that the image has one file, and returns the processor that it is for.
func machineOf(t *testing.T, image v1.Image) elf.Machine {
	require.NoError(t, validate.Image(image))
	files := tar.NewReader(mutate.Extract(image))
	header, err := files.Next()
	require.NoError(t, err)
	assert.Equal(t, "syncgov -rwxr-xr-x", header.Name+" "+header.FileInfo().Mode().String())
	content, err := io.ReadAll(files)
	require.NoError(t, err)
	_, err = files.Next()
	require.ErrorIs(t, err, io.EOF)
	binary, err := elf.NewFile(bytes.NewReader(content))
	require.NoError(t, err)
	return binary.Machine
}

func TestTwoBuildsGiveOneArchive(t *testing.T) {
	archive := func() []byte {
		file := filepath.Join(t.TempDir(), "image.tar")
		_, err := build(t, "-archive="+file, "-arch=amd64", "syncgov")
		require.NoError(t, err)
		content, err := os.ReadFile(file) //nolint:gosec // The test's own.
		require.NoError(t, err)
		return content
	}
	first := archive()
	t.Setenv("GOFLAGS", "-tags=other")
	t.Setenv("GOAMD64", "v3")
	assert.True(t, bytes.Equal(first, archive()), "another folder, time and environment")
	assert.Contains(t, string(first), `"io.containerd.image.name": "docker.io/library/syncgov:1.2.3"`)
}

func TestTheArchiveHoldsWhatTheDockerfileDescribes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "image.tar")
	_, err := build(t, "-archive="+file, "-arch=amd64", "example.com/team/syncgov:dev")
	require.NoError(t, err)
	tag := name.MustParseReference("example.com/team/syncgov:dev").(name.Tag)
	image, err := tarball.ImageFromPath(file, &tag) // As docker load reads it.
	require.NoError(t, err)
	assert.Equal(t, elf.EM_X86_64, machineOf(t, image))

	config, err := image.ConfigFile()
	require.NoError(t, err)
	dockerfile, err := os.ReadFile("../../Dockerfile")
	require.NoError(t, err)
	_, lastStage, _ := strings.Cut(string(dockerfile), "FROM scratch\n")
	const title, licenses = "org.opencontainers.image.title", "org.opencontainers.image.licenses"
	assert.Equal(t, fmt.Sprintf("LABEL %s=%s %s=%s\nCOPY --from=build /src/out/syncgov /syncgov\nUSER %s\nENTRYPOINT %q\n",
		title, config.Config.Labels[title], licenses, config.Config.Labels[licenses], config.Config.User, config.Config.Entrypoint), lastStage)
}

func TestPushUsesTheUsersLogin(t *testing.T) {
	open := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		open.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host, logins := server.Listener.Addr().String(), t.TempDir()
	t.Setenv("DOCKER_CONFIG", logins)
	require.NoError(t, os.WriteFile(filepath.Join(logins, "config.json"), []byte("{}"), 0o600))
	_, err := build(t, "-push", host+"/team/syncgov")
	require.ErrorContains(t, err, "log in")

	login := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("me:secret")))
	require.NoError(t, os.WriteFile(filepath.Join(logins, "config.json"), []byte(login), 0o600))
	pushed, err := build(t, "-push", host+"/team/syncgov")
	require.NoError(t, err)
	again, err := build(t, "-push", host+"/team/syncgov")
	require.NoError(t, err)
	assert.Equal(t, pushed, again)

	for _, reference := range []string{pushed, host + "/team/syncgov:1.2.3"} {
		parsed, err := name.ParseReference(reference)
		require.NoError(t, err)
		for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
			image, err := remote.Image(parsed, remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
			require.NoError(t, err)
			assert.Equal(t, machine, machineOf(t, image))
		}
	}
}

func TestABadNameIsRefused(t *testing.T) {
	for _, bad := range []string{"", "REGISTRY/syncgov", "two words", "syncgov@sha256:00"} {
		_, err := build(t, "-archive="+filepath.Join(t.TempDir(), "image.tar"), bad)
		assert.ErrorContains(t, err, "is not a name such as", bad)
	}
}
