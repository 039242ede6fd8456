package status

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

// settingsWatch follows what an inventory reads only once: syncgov's ConfigMap, and the namespaces
// with a mode. It leaves out what the user may not watch.
type settingsWatch []*informer.Informer[struct{}]

func newSettingsWatch(ctx context.Context, cluster *inventory.Inventory, changed func()) (watch settingsWatch) {
	add := func(target apiclient.Target) {
		if tryWatch(ctx, cluster.Client, target) != nil {
			return
		}
		var added *informer.Informer[struct{}]
		added = informer.New(cluster.Client, informer.Options[struct{}]{
			Target: target,
			Decode: func(*object.Object) *struct{} { return new(struct{}) },
			Changed: func(types.NamespacedName, *struct{}, *struct{}) {
				if added.HasSynced() {
					changed()
				}
			},
		})
		watch = append(watch, added)
	}
	for _, source := range cluster.Sources() {
		add(source)
	}
	add(apiclient.Target{Resource: apiclient.Namespaces, Labels: policy.LabelMode})
	add(apiclient.Target{Resource: apiclient.Namespaces, Labels: policy.LabelDeadlines})
	return watch
}

func (w settingsWatch) run(ctx context.Context) {
	var running sync.WaitGroup
	for _, each := range w {
		running.Go(func() { each.Run(ctx) })
	}
	running.Wait()
}

func (w settingsWatch) hasSynced() bool {
	return !slices.ContainsFunc(w, func(each *informer.Informer[struct{}]) bool { return !each.HasSynced() })
}
