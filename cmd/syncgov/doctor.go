package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/doctor"
)

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Examine a cluster, before or after installing",
		Long: "Find overdue syncs, replicas that are fought over, Helm releases that loop, an unreachable webhook,\n" +
			"and Argo CD settings that matter. It stores nothing. Exits 1 if there is a warning.",
		Args: cobra.NoArgs,
	}
	cluster, output := addClusterFlags(cmd), addOutputFlag(cmd)
	valuesFile := cmd.Flags().StringP("values", "f", "", "Judge by this Helm values file, not by the install or the defaults")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		planned, err := readValues(*valuesFile)
		if err != nil {
			return err
		}
		survey, err := cluster.open(cmd, planned)
		if err != nil {
			return err
		}
		findings, err := doctor.Examine(cmd.Context(), survey, cluster.namespace(), time.Now())
		if err != nil {
			return err
		}
		if *output == formatJSON {
			err = printJSON(cmd, map[string][]doctor.Finding{"findings": findings})
		} else {
			err = doctor.Print(cmd.OutOrStdout(), findings)
		}
		return findingsIf(slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Warning }), err)
	}
	return cmd
}

// readValues returns nil where no file is named.
func readValues(path string) (planned *config.Config, err error) {
	if path == "" {
		return planned, nil
	}
	values, err := os.ReadFile(path) //nolint:gosec // The user names it.
	if err != nil {
		return nil, err
	}
	if planned, err = config.ParseValues(values); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return planned, nil
}
