// Package governor holds the loops that act on the cluster. They run on the leader, act on timers
// and watch events alone, and do not need the webhook.
package governor

import (
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/policy"
)

// Options configure the governor.
type Options struct {
	// Config is the configuration file that the chart renders. Empty means the defaults.
	Config []byte
}

// Setup adds the governor to a manager.
func Setup(mgr manager.Manager, options Options) error {
	cfg, err := config.Parse(options.Config)
	if err != nil || cfg.Mode == policy.Off {
		return err
	}
	if cfg.Sync.Enabled {
		err = setupApplications(mgr, cfg)
	}
	if cfg.Replicas.Enabled {
		err = errors.Join(err, setupReplicas(mgr, cfg))
	}
	if cfg.FollowSecrets {
		err = errors.Join(err, setupFollower(mgr, cfg))
	}
	return err
}
