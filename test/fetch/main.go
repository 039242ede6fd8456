// Command fetch gets pinned tools ahead of their use, and prints their paths. `go test` would hide
// its progress, and count a first build against its timeout.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"

	"github.com/syncgov/syncgov/test/tools"
)

var sets = map[string][]tools.Tool{
	"cluster":    {tools.APIServer(), tools.ControllerManager(), tools.Kubectl, tools.Helm4, tools.Etcd},
	"node":       {tools.Scheduler(), tools.Kubelet(), tools.KubeProxy()},
	"argocd":     {tools.Redis, tools.ArgoCD()},
	"peers":      {tools.HelmController, tools.KustomizeController, tools.HelmOperator, tools.KEDA, tools.Rollouts},
	"helm":       {tools.Helm4},
	"helm3":      {tools.Helm3},
	"linter":     {tools.Linter},
	"actionlint": {tools.ActionLint},
	"promtool":   {tools.Promtool},
	"sbom":       {tools.SBOM},
	"etcd":       {tools.Etcd},
}

func main() {
	log.SetFlags(0)
	if err := fetch(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func fetch(names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, peer := range sets["peers"] { // A workflow caches each of them apart.
		sets[peer.Program] = []tools.Tool{peer}
	}
	for _, name := range names {
		if sets[name] == nil {
			return fmt.Errorf("no tools named %q; there are %v", name, slices.Sorted(maps.Keys(sets)))
		}
		for _, tool := range sets[name] {
			path, err := tool.Path(ctx)
			if err != nil {
				return err
			}
			fmt.Println(path)
		}
	}
	return nil
}
