package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/cli/status"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
)

type statusCommand struct {
	cluster                        *clusterFlags
	output                         *format
	selector, project, destination string
	all                            bool
	watch                          bool
}

func newStatus() *cobra.Command {
	var s statusCommand
	cmd := &cobra.Command{
		Use:   "status [[NAMESPACE/]APP]",
		Short: "Show syncs with their time left, holds and retries",
		Long: "Show running syncs with their time left and what they wait for, holds, retries, and the Applications that do not move.\n" +
			"For one Application, also show why its pods do not run, and where each setting comes from.\n" +
			"With Flux, show the HelmReleases and Kustomizations that are not ready, and what each waits for.\n" +
			"Exits 1 if one of them needs a person, or if syncgov is installed and has no leader.",
		Args:              cobra.MaximumNArgs(1),
		RunE:              s.run,
		ValidArgsFunction: s.complete,
	}
	s.cluster, s.output = addClusterFlags(cmd), addOutputFlag(cmd)
	cmd.Flags().StringVarP(&s.selector, "selector", "l", "", "Label selector for Applications")
	cmd.Flags().StringVar(&s.project, "project", "", "Only the Applications of this Argo CD project")
	cmd.Flags().StringVar(&s.destination, "destination", "", "Only the Applications that deploy to this cluster, by name or address")
	cmd.Flags().BoolVar(&s.all, "all", false, "Show idle Applications too")
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "Keep running, and print each change")
	return cmd
}

func (s *statusCommand) query(args []string) (status.Query, error) {
	target := apiclient.Target{Resource: apiclient.Applications, Namespace: s.cluster.namespace(), Labels: s.selector}
	if len(args) > 0 {
		target.Name = strings.TrimSpace(args[0])
		if namespace, name, qualified := strings.Cut(target.Name, "/"); qualified {
			target.Namespace, target.Name = namespace, name
		}
		if target.Name == "" {
			return status.Query{}, errors.New("the Application's name is empty")
		}
	}
	return status.Query{
		Target: target, Idle: s.all || len(args) > 0, Project: strings.TrimSpace(s.project), Destination: strings.TrimSpace(s.destination),
	}, nil
}

func (s *statusCommand) read(cmd *cobra.Command, query status.Query) (status.Report, error) {
	cluster, err := s.cluster.open(cmd, nil)
	if err != nil {
		return status.Report{}, err
	}
	return query.Read(cmd.Context(), cluster, time.Now())
}

func (s *statusCommand) run(cmd *cobra.Command, args []string) error {
	query, err := s.query(args)
	if err != nil {
		return err
	}
	if s.watch {
		return s.follow(cmd, query)
	}
	report, err := s.read(cmd, query)
	if err != nil {
		return err
	}
	if *s.output == formatJSON {
		err = printJSON(cmd, report)
	} else {
		err = printReport(cmd, &report, len(args) > 0)
	}
	switch enforcement := report.Enforcement; {
	case enforcement.State == status.Unknown:
		cmd.PrintErrln(enforcement.Message)
	case enforcement.State == status.Active && report.NoArgoCD && *s.output == formatTable:
		cmd.PrintErrln("syncgov is running, and has a leader.")
	case enforcement.Idle() && *s.output == formatTable && err == nil:
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "\n"+enforcement.Message)
	}
	return findingsIf(report.NeedsAttention(), err)
}

func printReport(cmd *cobra.Command, report *status.Report, named bool) (err error) {
	switch out := cmd.OutOrStdout(); {
	case len(report.Applications) > 0 && named:
		err = status.PrintDetail(out, &report.Applications[0], time.Now())
	case len(report.Applications) > 0:
		err = cmp.Or(status.PrintTable(out, report.Applications, time.Now()), status.PrintAdvice(out, report))
	case len(report.Flux) == 0:
		cmd.PrintErrln(strings.Join(append([]string{report.AllClear()}, report.Notes...), "\n"))
	case len(report.Notes) > 0:
		cmd.PrintErrln(strings.Join(report.Notes, "\n"))
	}
	if err == nil && len(report.Flux) > 0 {
		err = status.PrintFlux(cmd.OutOrStdout(), report, time.Now())
	}
	return err
}

func (s *statusCommand) follow(cmd *cobra.Command, query status.Query) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	watch := status.Watch{
		Query: query,
		Clock: clock.RealClock{},
		Open:  func() (*inventory.Inventory, error) { return s.cluster.open(cmd, nil) },
		Show:  status.NewChangePrinter(cmd.OutOrStdout(), clock.RealClock{}).Print,
	}
	if *s.output == formatJSON {
		watch.Show = func(report *status.Report) error { return printJSON(cmd, report) }
	}
	return watch.Run(ctx)
}

func (s *statusCommand) complete(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) == 0 {
		query, _ := s.query(nil)
		query.Idle = true
		report, _ := s.read(cmd, query) // With no cluster, there is nothing to offer.
		namesakes := map[string]int{}
		for _, app := range report.Applications {
			namesakes[app.Name]++
		}
		for _, app := range report.Applications {
			if namesakes[app.Name] > 1 {
				app.Name = app.Namespace + "/" + app.Name
			}
			names = append(names, app.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
