package status

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/internal/object"
)

// watchSettings follows what an inventory reads only once: syncgov's ConfigMap, and the namespaces
// with a mode. It leaves out what the user may not watch.
func watchSettings(ctx context.Context, cluster *inventory.Inventory, changed func()) (watches informer.Group) {
	for _, target := range cluster.Sources() {
		if tryWatch(ctx, cluster.Client, target) != nil {
			continue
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
		watches = append(watches, added)
	}
	return watches
}
