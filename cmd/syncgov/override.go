package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/cli/override"
)

const applicationNamespaceUsage = "The Application's namespace; needed only if several have one of that name"

func newExtend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extend [NAMESPACE/]APP DURATION",
		Short: "Give the running sync of an Application more time",
		Long: "Add time to the limit of the sync that is running, and of no later one. This holds under an app-of-apps\n" +
			"or an ApplicationSet, and stays within the rule's maxSyncTimeout. You need get and patch on the Application.",
		Example:           "  syncgov extend shop 30m",
		Args:              exactArguments(2, "name an Application and a duration, as in: syncgov extend shop 30m"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addNamespacedFlags(cmd, applicationNamespaceUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		more, err := override.ParseExtension(args[1])
		if err != nil {
			return err
		}
		return runOverride(cmd, flags, args[0], func(c override.Command) (string, error) { return c.Extend(cmd.Context(), more) })
	}
	return cmd
}

func newRelease() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release [NAMESPACE/]APP",
		Short: "Lift the hold on an Application, so that auto-sync goes on",
		Long: "Lift the hold that onSyncTimeout: fail put on an Application. A newer commit then syncs by itself;\n" +
			"the commit that timed out is not tried again. You need get and patch on the Application.",
		Example:           "  syncgov release shop",
		Args:              exactArguments(1, "name one Application, as in: syncgov release shop"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addNamespacedFlags(cmd, applicationNamespaceUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return runOverride(cmd, flags, args[0], func(c override.Command) (string, error) { return c.Release(cmd.Context()) })
	}
	return cmd
}

func runOverride(cmd *cobra.Command, flags *clusterFlags, name string, act func(override.Command) (string, error)) error {
	app, err := override.ParseName(name, flags.namespace())
	if err != nil {
		return err
	}
	flags.overrides.Context.Namespace = app.Namespace
	cluster, err := flags.open(cmd, nil)
	if err != nil {
		return err
	}
	outcome, err := act(override.Command{Cluster: cluster, Clock: clock.RealClock{}, App: app})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), outcome)
	return err
}
