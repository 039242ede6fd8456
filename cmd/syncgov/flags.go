package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
)

// clusterFlags are kubectl's flags for finding a cluster.
type clusterFlags struct {
	rules         *clientcmd.ClientConfigLoadingRules
	overrides     clientcmd.ConfigOverrides
	allNamespaces bool
}

// addClusterFlags is for a command that looks at all namespaces unless it is given one.
func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	f := addNamespacedFlags(cmd, "Look at one namespace only")
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Look at all namespaces, which is the default")
	return f
}

// addNamespacedFlags is for a command about one object.
func addNamespacedFlags(cmd *cobra.Command, namespaceUsage string) *clusterFlags {
	f := &clusterFlags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.Description = namespaceUsage
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&f.overrides, cmd.Flags(), names)
	cmd.Flags().StringVar(&f.rules.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file")
	_ = errors.Join( // They fail only for an unknown flag.
		cmd.RegisterFlagCompletionFunc("context", f.completeContext),
		cmd.RegisterFlagCompletionFunc("namespace", f.completeNamespace),
	)
	return f
}

func (f *clusterFlags) completeContext(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if kubeconfig, err := f.rules.Load(); err == nil {
		names = slices.Sorted(maps.Keys(kubeconfig.Contexts))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (f *clusterFlags) completeNamespace(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if cluster, err := f.open(cmd, nil); err == nil {
		_, _ = cluster.Client.List(cmd.Context(), apiclient.Namespaces.In(""), func(o *object.Object) { names = append(names, o.Name) })
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// namespace is empty for all. The context's own is not used, since Applications are seldom there.
func (f *clusterFlags) namespace() string {
	if f.allNamespaces {
		return ""
	}
	return f.overrides.Context.Namespace
}

// contextNamespace is the one that kubectl would use.
func (f *clusterFlags) contextNamespace() string {
	namespace, _, _ := f.kubeconfig().Namespace() // restConfig reports what is wrong with the file.
	return namespace
}

func (f *clusterFlags) kubeconfig() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.rules, &f.overrides)
}

// silenceClientLog keeps client-go from logging the errors that it also returns.
var silenceClientLog = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

func (f *clusterFlags) restConfig() (*rest.Config, error) {
	silenceClientLog()
	cluster, err := f.kubeconfig().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG, or pass --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("finding the cluster: %w", err)
	}
	return cluster, nil
}

func (f *clusterFlags) open(cmd *cobra.Command, planned *config.Config) (*inventory.Inventory, error) {
	cluster, err := f.restConfig()
	if err != nil {
		return nil, err
	}
	s, err := inventory.Open(cmd.Context(), cluster, planned)
	if err != nil {
		return nil, err
	}
	s.ReadNamespace(cmd.Context(), f.namespace())
	for _, caveat := range s.Caveats {
		cmd.PrintErrln(caveat)
	}
	return s, nil
}

// format is the value of --output.
type format string

const (
	formatTable format = "table"
	formatJSON  format = "json"
)

func addOutputFlag(cmd *cobra.Command) *format {
	output := formatTable
	cmd.Flags().VarP(&output, "output", "o", "table or json")
	choices := cobra.FixedCompletions([]string{string(formatTable), string(formatJSON)}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("output", choices) // Fails only for an unknown flag.
	return &output
}

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(text string) error {
	if *f = format(strings.ToLower(strings.TrimSpace(text))); *f != formatTable && *f != formatJSON {
		return errors.New("write table or json")
	}
	return nil
}

// exactArguments is cobra.ExactArgs with an error that shows the right command.
func exactArguments(count int, advice string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != count {
			return errors.New(advice)
		}
		return nil
	}
}

// findingsIf turns a clean run into errFindings when it printed something that needs attention.
func findingsIf(found bool, err error) error {
	if err == nil && found {
		return errFindings
	}
	return err
}
