package webhook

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

	"github.com/syncgov/syncgov/internal/apiclient"
	"github.com/syncgov/syncgov/internal/argocd"
	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/replicas"
	"github.com/syncgov/syncgov/internal/report"
)

const (
	// followUpsRemembered caps each memory of followUps, and followUpsQueued the work that waits.
	followUpsRemembered = 4096
	followUpsQueued     = 256
	// keptWriteMatters is how long after a kept write the loss of its autoscaler is worth a warning.
	keptWriteMatters = 10 * time.Minute
	// adviceInterval is how often one object's Application is checked for a diff setting.
	adviceInterval = time.Hour
)

// followUps does what a kept write leads to and needs API calls, away from the admission path.
type followUps struct {
	config   *config.Config
	client   *apiclient.Client
	log      logr.Logger
	clock    clock.PassiveClock
	reporter *report.Reporter
	queue    chan func(context.Context) error

	mu      sync.Mutex
	kept    *simplelru.LRU[replicas.Target, keptWrite]
	advised *simplelru.LRU[adviceKey, time.Time]
}

type keptWrite struct {
	workload object.Ref
	resource apiclient.Resource
	wanted   int64
	at       time.Time
}

type adviceKey struct {
	object types.UID
	remedy string
}

func newFollowUps(cfg *config.Config, client *apiclient.Client, log logr.Logger, clock clock.PassiveClock, reporter *report.Reporter) *followUps {
	f := &followUps{config: cfg, client: client, log: log, clock: clock, reporter: reporter}
	f.queue = make(chan func(context.Context) error, followUpsQueued)
	f.kept, _ = simplelru.NewLRU[replicas.Target, keptWrite](followUpsRemembered, nil) // Fails only on a size below 1.
	f.advised, _ = simplelru.NewLRU[adviceKey, time.Time](followUpsRemembered, nil)
	return f
}

func (f *followUps) run(ctx context.Context) {
	for {
		select {
		case task := <-f.queue:
			if err := task(ctx); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
				f.log.Error(err, "Cannot follow up on a kept write")
			}
		case <-ctx.Done():
			return
		}
	}
}

func (f *followUps) enqueue(task func(context.Context) error) bool {
	select {
	case f.queue <- task:
		return true
	default:
		return false
	}
}

// replicasKept remembers the count that a manifest asked for and did not get.
func (f *followUps) replicasKept(workload object.Ref, kind replicas.Workload, write replicas.Write) {
	workload = workload.Clone()
	f.mu.Lock()
	defer f.mu.Unlock()
	if write.Removed {
		f.kept.Remove(replicas.TargetOf(workload))
		return
	}
	f.kept.Add(replicas.TargetOf(workload), keptWrite{workload: workload, resource: kind.Resource, wanted: write.Wanted, at: f.clock.Now()})
}

// autoscalerGone warns when a release that turned autoscaling off has left the old count behind.
// Helm deletes the autoscaler last, after we have kept the count that was meant to replace it.
func (f *followUps) autoscalerGone(scaler *replicas.Autoscaler) {
	f.mu.Lock()
	kept, found := f.kept.Peek(scaler.Target)
	f.kept.Remove(scaler.Target)
	f.mu.Unlock()
	if !found || f.clock.Since(kept.at) > keptWriteMatters {
		return
	}
	f.enqueue(func(ctx context.Context) error {
		target := kept.resource.Named(kept.workload.Namespace, kept.workload.Name)
		target.Subresource = "scale"
		scale, err := f.client.Get(ctx, target)
		if live := scale.Spec.Get("replicas").Int(); err == nil && live != kept.wanted {
			f.reporter.Action(report.Notice{
				Object: kept.workload, Reason: report.AutoscalerRemoved, Mode: policy.Enforce, Occasion: fmt.Sprint(live, kept.wanted),
				Message: fmt.Sprintf("%s is gone, and spec.replicas is still %d, not the %d that the last deploy asked for. Run: kubectl scale -n %s %s/%s --replicas=%d",
					scaler, live, kept.wanted, target.Namespace, strings.ToLower(kept.workload.Kind), target.Name, kept.wanted),
			})
		}
		return err
	})
}

// argoWrote checks, if a kept write came from Argo CD, that Argo CD overlooks the difference.
// Otherwise the Application stays OutOfSync, and self-heals for ever with no effect.
func (f *followUps) argoWrote(req *request, describe func() argocd.Difference) {
	if req.fieldManager != argocd.FieldManager {
		return
	}
	app, tracked := argocd.Tracker(&req.after)
	if !tracked {
		return
	}
	difference := describe()
	key, now := adviceKey{difference.Object.UID, difference.Remedy()}, f.clock.Now()

	home := f.config.ArgoCD.Namespace
	if account, isAccount := req.serviceAccount(); isAccount && strings.HasSuffix(account.Name, "application-controller") {
		home = strings.Clone(account.Namespace)
	}
	app.Namespace = cmp.Or(app.Namespace, home)

	f.mu.Lock()
	defer f.mu.Unlock()
	if last, found := f.advised.Get(key); found && now.Sub(last) < adviceInterval {
		return
	}
	if f.enqueue(func(ctx context.Context) error { return f.advise(ctx, home, app, &difference) }) {
		f.advised.Add(key, now)
	}
}

func (f *followUps) advise(ctx context.Context, home string, key types.NamespacedName, difference *argocd.Difference) error {
	app, err := f.client.Get(ctx, apiclient.Applications.Named(key.Namespace, key.Name))
	if err != nil {
		return err // Not found where Argo CD runs on another cluster.
	}
	settings, err := f.client.Get(ctx, apiclient.ConfigMaps.Named(home, argocd.SettingsName))
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if !difference.IgnoredBy(&settings, &app) {
		remedy := difference.Remedy()
		f.reporter.State(report.Notice{
			Object: app.Ref, Reason: report.DiffNotIgnored, Mode: policy.Enforce, Occasion: remedy,
			Message: fmt.Sprintf("%s keeps its live %s, so this Application stays OutOfSync. %s", difference.Object, rawjson.Join(difference.Pointers), remedy),
		})
	}
	return nil
}
