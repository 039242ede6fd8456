package main

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncgov/syncgov/internal/cli/inject"
	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/config"
)

// With the program itself, these stay under the 256 MiB and the 20 times that the manual gives.
const (
	leastMemory   = 192 << 20
	memoryPerByte = 14
)

func newInject() *cobra.Command {
	var options inject.Options
	var selector string
	cmd := &cobra.Command{
		Use:   "inject FILE|-",
		Short: "Print manifests with the sidecar in them, offline",
		Long: "Print manifests with the sidecar in them, for a pod that must never start without it.\n\n" +
			"It goes into the pods that --selector matches. Without that, it goes into those with the label\n" +
			"syncgov.io/proxy: enabled, or into all if none has the label.",
		Example: "  syncgov inject deployment.yaml\n  helm template reflector ./chart | syncgov inject - | kubectl apply -f -",
		Args:    exactArguments(1, "name one file, or - for standard input"),
	}
	cmd.Flags().StringVar(&options.Image.Name, "image", config.DefaultImage, "syncgov's `IMAGE`")
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "Inject into the pods whose labels match this `SELECTOR`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if options.Image.Name = strings.TrimSpace(options.Image.Name); options.Image.Name == "" {
			return errors.New("--image is empty")
		}
		if selector != "" {
			if options.Selector, err = labels.Parse(selector); err != nil {
				return fmt.Errorf("--selector: %w", err)
			}
		}
		file, err := readManifests(cmd, paths[0])
		if err != nil {
			return err
		}
		// Left to itself, the collector lets the heap grow to twice what a dense object needs.
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), max(leastMemory, memoryPerByte*int64(file.Size()))))
		result, err := inject.Manifests(file, options)
		if err != nil {
			return err
		}
		for _, note := range result.Notes {
			cmd.PrintErrln(note)
		}
		return result.Write(cmd.OutOrStdout())
	}
	return cmd
}

func readManifests(cmd *cobra.Command, path string) (input.File, error) {
	if path == "-" {
		return input.Read(input.Stdin, cmd.InOrStdin())
	}
	return input.ReadFile(path)
}
