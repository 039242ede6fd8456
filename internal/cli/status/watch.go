package status

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/informer"
)

// lookEvery is how often the copies in memory are judged again. That calls nobody.
const lookEvery = 500 * time.Millisecond

// readEvery is how long projects and workloads, which are not watched, are taken to stay as they were.
const readEvery = 30 * time.Second

var errDisconnected = errors.New("the connection to the API server is lost, and what is shown may be out of date")

// Watch follows a Query.
type Watch struct {
	Query
	Clock clock.WithTicker
	// Open is called at the start, and again when syncgov's configuration or a namespace's mode changes.
	Open func() (*inventory.Inventory, error)
	// Show gets the first Report, and each one that differs from the one before.
	Show func(*Report) error

	shown *Report
}

// Run returns nil when ctx ends.
func (w *Watch) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		cluster, err := w.Open()
		if err == nil {
			err = w.follow(ctx, cluster)
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// follow returns nil once the inventory is out of date.
func (w *Watch) follow(ctx context.Context, cluster *inventory.Inventory) error {
	err := tryWatch(ctx, cluster.Client, w.Target)
	noArgoCD := cluster.LacksArgoCD(err)
	if err != nil && !noArgoCD {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	apps := informer.New(cluster.Client, informer.Options[inventory.Application]{Target: w.Target, Decode: cluster.Application})
	leases := informer.New(cluster.Client, informer.Options[lease]{Target: leaseOf(cluster), Decode: decodeLease})
	needed := watchSettings(ctx, cluster, stop)
	if !noArgoCD {
		needed = append(needed, apps)
	}
	leaseErr := tryWatch(ctx, cluster.Client, leaseOf(cluster))
	if leaseErr == nil {
		needed = append(needed, leases)
	}

	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	fluxObjects := watchFlux(ctx, cluster, w.readFlux(ctx, cluster), &running)
	running.Go(func() { needed.Run(ctx) })

	ticker := w.Clock.NewTicker(lookEvery)
	defer ticker.Stop()
	reader, readAt := NewReader(cluster), w.Clock.Now()
	for {
		if w.Clock.Since(readAt) >= readEvery {
			reader, readAt = NewReader(cluster), w.Clock.Now()
		}
		if needed.HasSynced() {
			unreadable, now := leaseErr, w.Clock.Now()
			if !noArgoCD && !apps.Current() || leaseErr == nil && !leases.Current() {
				unreadable = errDisconnected
			}
			leader := leases.Get(types.NamespacedName{Namespace: cluster.Config.Install.Namespace, Name: cluster.Config.Install.Name})
			report := w.look(ctx, reader, apps, judgeEnforcement(cluster, leader, unreadable, now), now)
			report.NoArgoCD = noArgoCD
			if err := w.addFlux(&report, fluxObjects.current(), now); err != nil {
				return err
			}
			if err := w.showIfChanged(&report); err != nil {
				return err
			}
		}
		select {
		case <-ticker.C():
		case <-ctx.Done():
			return nil
		}
	}
}

func (w *Watch) look(ctx context.Context, reader *Reader, apps *informer.Informer[inventory.Application], enforcement Enforcement, now time.Time) Report {
	report := w.report(ctx, reader, apps.Values(), enforcement, now)
	report.lookup = func(namespace, name string) *Application {
		if app := apps.Get(types.NamespacedName{Namespace: namespace, Name: name}); app != nil && w.matches(ctx, reader, app) {
			return new(reader.Describe(ctx, app, now))
		}
		return nil
	}
	return report
}

func (w *Watch) showIfChanged(report *Report) error {
	if w.shown == nil {
		if err := w.checkName(report); err != nil {
			return err
		}
	} else if w.shown.Enforcement.Message == report.Enforcement.Message && reflect.DeepEqual(w.shown.Applications, report.Applications) && slices.Equal(w.shown.Flux, report.Flux) {
		return nil
	}
	w.shown = report
	return w.Show(report)
}

// tryWatch gives the error that an informer would only retry.
func tryWatch(ctx context.Context, client *apiclient.Client, target apiclient.Target) error {
	body, err := client.Stream(ctx, target, metav1.ListOptions{Watch: true, ResourceVersion: "0"})
	if err != nil {
		return err
	}
	return body.Close()
}
