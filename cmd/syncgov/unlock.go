package main

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/cli/unlock"
)

func newUnlock() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unlock RELEASE",
		Short: `Free a Helm release that is stuck with "another operation is in progress"`,
		Long: "A Helm that is killed leaves its release pending, and every later upgrade fails with \"another operation\n" +
			"(install/upgrade/rollback) is in progress\". This marks the pending revision as failed, so that helm upgrade and\n" +
			"helm rollback work again. So it does for a release left uninstalling, which \"has no deployed releases\".\n" +
			"It shows what it will do and asks first.\n\n" +
			"It uses your own rights, and does not need syncgov in the cluster. Exits 1 if you answer no.",
		Example: "  syncgov unlock web -n shop",
		Args:    exactArguments(1, "name one Helm release: syncgov unlock RELEASE -n NAMESPACE"),
	}
	flags := addNamespacedFlags(cmd, "The release's namespace (default: $HELM_NAMESPACE, or that of the context)")
	yes := cmd.Flags().BoolP("yes", "y", false, "Do not ask")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cluster, err := flags.restConfig()
		if err != nil {
			return err
		}
		client, err := inventory.Connect(cluster)
		if err != nil {
			return err
		}
		release := types.NamespacedName{Namespace: cmp.Or(flags.namespace(), os.Getenv("HELM_NAMESPACE"), flags.contextNamespace()), Name: strings.TrimSpace(args[0])}
		lock, err := unlock.Find(cmd.Context(), client, release, os.Getenv("HELM_DRIVER"))
		if err != nil {
			return err
		}
		if _, err := io.WriteString(cmd.OutOrStdout(), lock.Plan(time.Now())); err != nil {
			return err
		}
		if !*yes {
			if err := confirm(cmd); err != nil {
				return err
			}
		}
		if err := lock.Remove(cmd.Context(), client, time.Now()); err != nil {
			return err
		}
		_, err = io.WriteString(cmd.OutOrStdout(), lock.Outcome())
		return err
	}
	return cmd
}

// confirm returns nil for a yes.
func confirm(cmd *cobra.Command) error {
	cmd.PrintErr("Mark it as failed? [y/N] ")
	answers := bufio.NewScanner(cmd.InOrStdin())
	if !answers.Scan() {
		cmd.PrintErrln()
		return errors.New("no answer came, so nothing was changed; in a script, pass --yes")
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answers.Text()))) {
		cmd.PrintErrln("Nothing was changed.")
		return errFindings
	}
	return nil
}
