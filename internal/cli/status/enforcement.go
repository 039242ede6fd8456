package status

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// EnforcementState says whether a governor acts on deadlines, or why none does.
type EnforcementState string

// The states.
const (
	Active   EnforcementState = "active"
	Absent   EnforcementState = "absent"
	Disabled EnforcementState = "disabled"
	// Down is a leader that has stopped renewing its Lease, with no successor.
	Down EnforcementState = "down"
	// NoLeader is a Lease that was given up, or never taken.
	NoLeader EnforcementState = "no-leader"
	Unknown  EnforcementState = "unknown"
)

// Enforcement is the state of syncgov itself. Its JSON form is public.
type Enforcement struct {
	// Enforcing is left out when the state is Unknown.
	Enforcing *bool            `json:"enforcing,omitempty"`
	State     EnforcementState `json:"state"`
	Message   string           `json:"message,omitempty"`
}

// Idle is true when it is certain that nothing is enforcing.
func (e Enforcement) Idle() bool { return e.Enforcing != nil && !*e.Enforcing }

func idle(state EnforcementState, why string) Enforcement {
	return Enforcement{Enforcing: new(false), State: state, Message: "Nothing is enforcing deadlines: " + why}
}

func unknown(why string) Enforcement {
	return Enforcement{State: Unknown, Message: "Cannot tell whether syncgov is running: " + report.Sanitize(why, maxCell) + "."}
}

// lease is the leader's Lease, the one sign of life that the governor leaves in the cluster.
type lease struct {
	held      bool
	renewedAt time.Time
	duration  time.Duration
}

func decodeLease(o *object.Object) *lease {
	return &lease{
		held:      o.Spec.Get("holderIdentity").Str != "",
		renewedAt: o.Spec.Get("renewTime").Time(),
		duration:  time.Duration(o.Spec.Get("leaseDurationSeconds").Int()) * time.Second,
	}
}

func leaseOf(cluster *inventory.Inventory) apiclient.Target {
	return apiclient.Leases.Named(cluster.Config.Install.Namespace, cluster.Config.Install.Name)
}

// ReadEnforcement looks for a leader.
func ReadEnforcement(ctx context.Context, cluster *inventory.Inventory, now time.Time) Enforcement {
	found, err := cluster.Lookup(ctx, leaseOf(cluster))
	if !found.Exists() {
		return judgeEnforcement(cluster, nil, err, now)
	}
	return judgeEnforcement(cluster, decodeLease(&found), nil, now)
}

// judgeEnforcement takes a nil lease for one that is missing, or that an error kept from being read.
func judgeEnforcement(cluster *inventory.Inventory, leader *lease, unreadable error, now time.Time) Enforcement {
	cfg := cluster.Config
	advice := fmt.Sprintf("Run kubectl get pods -n %s -l app.kubernetes.io/name=syncgov", cfg.Install.Namespace)
	switch {
	case cfg.Mode == policy.Off:
		return idle(Disabled, "the chart's mode is off.")
	case !cfg.Sync.Enabled && (unreadable != nil || cluster.Presence != inventory.Installed):
		return idle(Disabled, "the chart's sync.enabled is false.")
	case cluster.Presence == inventory.Absent: // An uninstall leaves the Lease behind.
		return idle(Absent, "syncgov is not installed. The settings shown are its defaults.")
	case apierrors.IsForbidden(unreadable):
		return unknown(fmt.Sprintf("you may not read the Lease %s in %s", cfg.Install.Name, cfg.Install.Namespace))
	case unreadable != nil:
		return unknown(unreadable.Error())
	case leader == nil && cluster.Presence == inventory.Unknown:
		return unknown("it has no Lease in " + cfg.Install.Namespace + ", and may be installed elsewhere")
	case leader == nil || !leader.held:
		return idle(NoLeader, "syncgov has no leader. "+advice)
	case now.After(leader.renewedAt.Add(leader.duration)):
		return idle(Down, fmt.Sprintf("syncgov is down; its leader was last seen at %s. %s", leader.renewedAt.UTC().Format(time.RFC3339), advice))
	case !cfg.Sync.Enabled: // Those who use Flux turn it off, and must still hear of an install that is down.
		return idle(Disabled, "the chart's sync.enabled is false. syncgov is running, and has a leader.")
	default:
		return Enforcement{Enforcing: new(true), State: Active}
	}
}
