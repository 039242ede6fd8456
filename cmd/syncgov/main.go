// Command syncgov keeps GitOps on Kubernetes from hanging, fighting and looping.
package main

import (
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/version"
)

// errFindings ends a command that ran well, and has printed something that needs attention.
var errFindings = errors.New("there are findings")

const (
	exitFindings = 1
	exitError    = 2
)

const maxErrorLine = 4000

func main() { os.Exit(execute(newProgram())) }

func execute(root *cobra.Command) int {
	var helm helmStatus
	switch err := executeSafely(root); {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.As(err, &helm):
		return int(helm)
	default:
		// An error can repeat the name of a file or an object, which someone else chose.
		for line := range strings.SplitSeq("syncgov: "+err.Error(), "\n") {
			root.PrintErrln(report.Sanitize(line, maxErrorLine))
		}
		return exitError
	}
}

// executeSafely turns a panic into an error that says where it happened.
func executeSafely(root *cobra.Command) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in %s: %v. This is a bug in syncgov %s; please report it", panicSite(), cause, version.String())
		}
	}()
	return root.Execute()
}

// panicSite names the function that panicked. The deferred function that recovered must call it.
func panicSite() string {
	const ownFrames = 3
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers[:])])
	for {
		if frame, more := frames.Next(); !more || !strings.Contains(frame.Function, "runtime") {
			return fmt.Sprintf("%s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line)
		}
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "syncgov",
		Short:         "Keep GitOps on Kubernetes from hanging, fighting and looping",
		Long:          "Keep GitOps on Kubernetes from hanging, fighting and looping.\n\nExit codes: 0 all is well, 1 something needs attention, 2 the command could not do its job.",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newStatus(), newExplain(), newDoctor(), newCheck(), newExtend(), newRelease(), newUnlock())
	root.AddCommand(newRun(), newProxy(), newInject(), newHelm(), newHelmInstall(), &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "syncgov", version.String())
			return err
		},
	})
	return root
}
