// Command image builds syncgov's container image with Go alone, and writes or pushes it. The same
// source and the same Go give the same digest. It prints the image's name with that digest.
//
//	image -archive FILE NAME
//	image -push NAME
//
// It is a module of its own, which keeps the registry client out of the product's go.mod.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	var p program
	flags := flag.NewFlagSet("image", flag.ContinueOnError)
	flags.StringVar(&p.module, "module", ".", "the `FOLDER` of the Go module")
	flags.StringVar(&p.main, "main", "./cmd/syncgov", "the `PACKAGE` to build there")
	defaultTag := flags.String("tag", "latest", "the `TAG` for a name that has none")
	archive := flags.String("archive", "", "write an OCI archive to this `FILE`")
	arch := flags.String("arch", runtime.GOARCH, "the archive's `ARCHITECTURE`")
	push := flags.Bool("push", false, "push for amd64 and arm64, with the login of Docker or Podman")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 || *push == (*archive != "") {
		return errors.New("give -archive FILE or -push, and then the image's name")
	}
	tag, err := name.NewTag(strings.TrimSpace(flags.Arg(0)), name.WithDefaultTag(*defaultTag))
	if err != nil {
		return fmt.Errorf("%q is not a name such as registry.example.com/team/syncgov:%s: %w", flags.Arg(0), *defaultTag, err)
	}
	if *push {
		return pushIndex(ctx, p, tag, out)
	}
	image, err := p.image(ctx, *arch)
	if err != nil {
		return err
	}
	if err := writeArchive(*archive, tag, image); err != nil {
		return fmt.Errorf("writing %s: %w", *archive, err)
	}
	return announce(out, tag, image)
}

func pushIndex(ctx context.Context, p program, tag name.Tag, out io.Writer) error {
	// The builds take minutes, so a wrong name or login shows first.
	if err := remote.CheckPushPermission(tag, authn.DefaultKeychain, remote.DefaultTransport); err != nil {
		return fmt.Errorf("cannot push to %s; check the name, and log in with docker or podman login: %w", tag.Context(), err)
	}
	index, err := p.index(ctx, "amd64", "arm64")
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w", tag, err)
	}
	return announce(out, tag, index)
}

func announce(out io.Writer, tag name.Tag, made digested) error {
	digest, err := made.Digest()
	if err == nil {
		_, err = fmt.Fprintf(out, "%s@%s\n", repositoryOf(tag), digest)
	}
	return err
}

// repositoryOf spells Docker Hub as the kubelet does, which otherwise would not find a loaded image.
func repositoryOf(tag name.Tag) string {
	if tag.RegistryStr() == name.DefaultRegistry {
		return "docker.io/" + tag.RepositoryStr()
	}
	return tag.Context().Name()
}
