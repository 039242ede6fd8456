// Package advisor tells an Application's owners when Argo CD does not ignore a field that syncgov
// keeps. Such an Application stays OutOfSync, and self-heals for ever with no effect.
package advisor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/events"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
)

const (
	maxRemembered = 4096
	maxQueued     = 256
	// interval is how often one object's Application is checked for one remedy.
	interval = time.Hour
)

// Advisor makes its API calls away from the admission path. It runs on every replica, since only
// the one that answered a write knows of it.
type Advisor struct {
	argoNamespace string
	client        *apiclient.Client
	log           logr.Logger
	clock         clock.PassiveClock
	recorder      *events.Recorder
	queue         chan task

	mu      sync.Mutex
	checked *simplelru.LRU[checkKey, time.Time]
}

type task struct {
	app        types.NamespacedName
	difference *argocd.Difference
	// writerNamespace is set if the writer has the name of an application controller, as any tenant's account may.
	writerNamespace string
}

type checkKey struct {
	object types.UID
	remedy string
}

// New returns an advisor, whose checks Run makes.
func New(argoNamespace string, client *apiclient.Client, log logr.Logger, clock clock.PassiveClock, recorder *events.Recorder) *Advisor {
	checked, _ := simplelru.NewLRU[checkKey, time.Time](maxRemembered, nil) // Fails only on a size below 1.
	return &Advisor{
		argoNamespace: argoNamespace, client: client, log: log, clock: clock, recorder: recorder,
		queue: make(chan task, maxQueued), checked: checked,
	}
}

// Check queues a look at the settings of the Application behind a write. It never waits.
func (a *Advisor) Check(req *rules.Request, difference *argocd.Difference) {
	app, tracked := argocd.Tracker(&req.After)
	if !tracked {
		return
	}
	next := task{app: app, difference: difference}
	if account, isAccount := req.ServiceAccount(); isAccount && strings.HasSuffix(account.Name, argocd.ControllerSuffix) {
		next.writerNamespace = strings.Clone(account.Namespace)
	}
	next.app.Namespace = cmp.Or(app.Namespace, next.writerNamespace, a.argoNamespace)
	key, now := checkKey{difference.Object.UID, difference.Remedy()}, a.clock.Now()

	a.mu.Lock()
	defer a.mu.Unlock()
	if last, found := a.checked.Get(key); found && now.Sub(last) < interval {
		return
	}
	select {
	case a.queue <- next:
		a.checked.Add(key, now)
	default:
	}
}

// Run makes the queued checks until ctx ends.
func (a *Advisor) Run(ctx context.Context) {
	for {
		select {
		case next := <-a.queue:
			// The Application is not found where Argo CD runs on another cluster.
			if err := a.advise(ctx, next); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
				a.log.Error(err, "Cannot check whether Argo CD ignores a kept field")
			}
		case <-ctx.Done():
			return
		}
	}
}

func (a *Advisor) advise(ctx context.Context, t task) error {
	app, err := a.client.Get(ctx, apiclient.Applications.Named(t.app.Namespace, t.app.Name))
	if err != nil {
		return err
	}
	// The Application's own controller knows this cluster, by whatever name its destination gives.
	byItsController := t.writerNamespace == cmp.Or(app.Status.Get("controllerNamespace").Str, app.Namespace)
	if !argocd.Deploys(&app, t.difference.Object) || argocd.DeploysElsewhere(&app) && !byItsController {
		return nil
	}
	home := a.argoNamespace
	if byItsController {
		home = t.writerNamespace
	}
	settings, err := a.client.Get(ctx, apiclient.ConfigMaps.Named(home, argocd.SettingsName))
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	// A diff by dry run passes through the webhook, and so shows no kept field.
	dryRunDiff := argocd.ServerSideDiff{UnderServerSideApply: true}.UsedFor(&app)
	if !dryRunDiff && !t.difference.IgnoredBy(&settings, &app) {
		remedy := t.difference.RemedyIn(&settings)
		a.recorder.State(report.Notice{
			Object: app.Ref, Reason: report.DiffNotIgnored, Mode: policy.Enforce, Occasion: remedy,
			Message: fmt.Sprintf("%s keeps its live %s, so this Application stays OutOfSync. %s", t.difference.Object, rawjson.Join(t.difference.Pointers), remedy),
		})
	}
	return nil
}
