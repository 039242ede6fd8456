// Package governor holds the loops that act on the cluster. They run on the leader, act on timers
// and watch events alone, and do not need the webhook.
package governor

import (
	"errors"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/events"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/kube/namespaces"
	"github.com/syncgov/syncgov/internal/kube/runnable"
	"github.com/syncgov/syncgov/internal/policy"
)

// Options configure the governor.
type Options struct {
	// Config is the configuration file that the chart renders. Empty means the defaults.
	Config []byte
}

// Setup adds the governor to a manager.
func Setup(mgr manager.Manager, options Options) error {
	runtime, err := host.Of(mgr, options.Config)
	if err != nil || runtime.Config.Mode == policy.Off {
		return err
	}
	var loops []runnable.Loop
	if runtime.Config.Sync.Enabled {
		watching, err := apiclient.New(apiclient.Batched(mgr.GetConfig()), runtime.Config.API)
		if err != nil {
			return err
		}
		loops = append(loops, newGovernor(runtime, watching).run)
	}
	if runtime.Scaling != nil {
		d := newDeliverer(runtime)
		d.readLastLed()
		loops = append(loops, d.deferrals.Run, d.readLeases, d.run)
	}
	if runtime.Config.FollowSecrets {
		loops = append(loops, newFollower(runtime).run)
	}
	return errors.Join(runtime.Start(mgr), mgr.Add(runnable.OnLeader(loops...)))
}

// part is what each of the governor's parts has: the manager's runtime, and a call budget of its own.
type part struct {
	config     *config.Config
	client     *apiclient.Client
	log        logr.Logger
	clock      clock.PassiveClock
	recorder   *events.Recorder
	namespaces *namespaces.Informer
}

func newPart(runtime *host.Runtime) part {
	return part{runtime.Config, runtime.NewClient(), runtime.Log.WithName("governor"), runtime.Clock, runtime.Recorder, runtime.Namespaces}
}
