package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/syncgov/syncgov/internal/cli/wrapper"
)

// helmStatus is the exit status of a Helm that has said why it failed.
type helmStatus int

func (s helmStatus) Error() string { return fmt.Sprintf("helm exited with status %d", int(s)) }

func calledAsHelm() bool { return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "helm" }

// newProgram is Helm's stand-in where the binary was called by that name.
func newProgram() *cobra.Command {
	root := newRoot()
	if calledAsHelm() {
		root.SetArgs(append([]string{"helm"}, os.Args[1:]...))
	}
	return root
}

func newHelm() *cobra.Command {
	return &cobra.Command{
		Use:   "helm ARGS...",
		Short: "Run Helm, and mark the values that a chart generates",
		Long: "Run the next helm on PATH. `template` renders twice, and marks what differs, so that the webhook keeps it.\n" +
			"All else passes through. The binary does the same when it is called as helm.\n\n" +
			"The Helm value syncgovHelm.enabled=false turns the marks off, and a new syncgovHelm.rotate renews the values.",
		Example:            "  syncgov helm template db ./chart | kubectl apply -f -",
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			status, err := wrapper.Run(args, calledAsHelm())
			if err == nil && status != 0 {
				return helmStatus(status)
			}
			return err
		},
	}
}

func newHelmInstall() *cobra.Command {
	return &cobra.Command{
		Use:     "helm-install DIR",
		Short:   "Copy this binary to DIR/helm, as Argo CD's repo server needs it",
		Example: "  syncgov helm-install /syncgov-bin",
		Args:    exactArguments(1, "name one folder, which must come before Helm's on PATH"),
		RunE: func(_ *cobra.Command, dirs []string) error {
			return wrapper.Install(dirs[0])
		},
	}
}
