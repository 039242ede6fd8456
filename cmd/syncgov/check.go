package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/syncgov/syncgov/internal/cli/check"
	"github.com/syncgov/syncgov/internal/config"
)

func newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE|DIR|-...",
		Short: "Find mistakes in syncgov's labels and annotations, with no cluster",
		Long: "Find syncgov.io/ labels and annotations in YAML or JSON manifests that are misspelt, have an invalid value,\n" +
			"or do nothing where they are. Patches for Flux and Kustomize are read too.\n\n" +
			"With --compare, take two renders of one chart and list the fields that differ, such as a generated password,\n" +
			"with the syncgov.io/keep annotation for each object. No value is printed.\n\n" +
			"Exits 1 if there is a problem.",
		Example: "  syncgov check apps/\n  helm template web ./chart | syncgov check -\n" +
			"  syncgov check --compare <(helm template web ./chart) <(helm template web ./chart)",
	}
	output := addOutputFlag(cmd)
	compare := cmd.Flags().Bool("compare", false, "List the fields that differ between two renders of one chart")
	valuesFiles := addValuesFlag(cmd, "Values files of syncgov's chart, for the kinds and namespaces that it covers")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		planned, err := readValues(*valuesFiles)
		coverage := cmp.Or(planned, config.Defaults()).Coverage()
		var result check.Result
		switch {
		case err != nil:
			return err
		case *compare && len(paths) != 2:
			return errors.New("--compare takes two renders of one chart: syncgov check --compare A B")
		case *compare:
			result, err = check.Compare(paths[0], paths[1], cmd.InOrStdin(), coverage)
		case len(paths) == 0:
			return errors.New("name a file, a folder, or - for standard input")
		default:
			result, err = check.Paths(paths, cmd.InOrStdin(), coverage)
		}
		if result.Files == 0 {
			return err
		}
		// A file that could not be read does not hide what was found in the others.
		return findingsIf(len(result.Findings) > 0, errors.Join(printCheck(cmd, *output, result), err))
	}
	return cmd
}

func printCheck(cmd *cobra.Command, output format, result check.Result) error {
	if output == formatJSON {
		return printJSON(cmd, result)
	}
	var lines strings.Builder
	for _, finding := range result.Findings {
		fmt.Fprintln(&lines, finding)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), lines.String())
	for _, skipped := range result.Skipped {
		cmd.PrintErrln(skipped)
	}
	cmd.PrintErrf("Files: %d, objects: %d, problems: %d\n", result.Files, result.Objects, len(result.Findings))
	return err
}
