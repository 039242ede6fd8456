package main

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/recorded"
	"github.com/syncgov/syncgov/test/tools"
)

const injected = `{"syncgov.io/syncTimeout":"1h","syncgov.io/onSyncTimeout":"waitForUpdate",` +
	`"syncgov.io/injected":"{\"syncTimeout\":\"1h\",\"onSyncTimeout\":\"waitForUpdate\"}"}`

var restingParts = sync.OnceValue(func() string {
	parts := gjson.Get(recorded.Application(20<<10), "{spec,status}").Raw
	return strings.Replace(parts[1:], `"phase":"Running"`, `"phase":"Succeeded"`, 1)
})

// restingApplication has 20 KiB once the API server has added its managedFields.
func restingApplication(name string) string {
	return fmt.Sprintf(`{"apiVersion":"argoproj.io/v1alpha1","kind":"Application","metadata":{"name":%q,`+
		`"labels":{"team":"shop","app.kubernetes.io/name":%[1]q},"annotations":%s},%s`, name, injected, restingParts())
}

func reconciledAt(i int) string { return time.Unix(int64(i), 0).UTC().Format(time.RFC3339) }

func statusWrite(i int) string { return fmt.Sprintf(`{"status":{"reconciledAt":%q}}`, reconciledAt(i)) }

// fleet is a cluster with many Applications and HPAs.
type fleet struct {
	*cluster.Cluster
	t       cluster.T
	scale   scale
	size    int
	syncgov *cluster.Release
}

func startFleet(t cluster.T, s scale) *fleet {
	f := &fleet{Cluster: cluster.Start(t, cluster.Options{Bare: true}), t: t, scale: s}
	f.InstallCRDs(tools.ApplicationCRD())
	return f
}

// installOnFullFleet returns the leader of two replicas, once it has settled.
func (f *fleet) installOnFullFleet(via *cluster.Proxy) *cluster.Pod {
	f.grow(slices.Max(f.scale.fleets))
	f.syncgov = f.Install(cluster.InstallOptions{Via: via, Values: "webhook: {shutdownDelay: 0}"})
	leader := f.syncgov.Leader()
	time.Sleep(f.scale.settle)
	return leader
}

// uninstall stops the pods gently, so that the next ones get the lease at once.
func (f *fleet) uninstall() {
	for _, pod := range slices.Clone(f.syncgov.Pods) {
		pod.Stop()
	}
	f.syncgov.Uninstall()
}

func (f *fleet) grow(size int) {
	if size == f.size {
		return
	}
	log.Printf("Growing to %d Applications and HPAs", size)
	first := f.size
	f.Each(size-first, func(i int) error {
		name := fmt.Sprint("app-", first+i)
		_, appErr := f.TryCreate(cluster.Applications, restingApplication(name))
		_, hpaErr := f.TryCreate(cluster.HPAs, fmt.Sprintf(
			`{"metadata":{"name":%q},"spec":{"maxReplicas":9,"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":%[1]q}}}`, name))
		return errors.Join(appErr, hpaErr)
	})
	f.size = size
}
