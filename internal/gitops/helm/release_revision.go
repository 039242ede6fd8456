package helm

import (
	"strconv"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/object"
)

// DefaultTimeout is how long Helm waits unless it is given --timeout.
const DefaultTimeout = 5 * time.Minute

// PendingUpgrade is the status of a revision while its upgrade runs.
const PendingUpgrade = "pending-upgrade"

// Revision is what the labels of a storage object say.
type Revision struct {
	Release string
	Number  int
	Status  string
}

// RevisionOf is false for an object that is not Helm's storage.
func RevisionOf(storage *object.Object) (Revision, bool) {
	number, err := strconv.Atoi(storage.Labels.Get("version"))
	revision := Revision{Release: storage.Labels.Get("name"), Number: number, Status: storage.Labels.Get("status")}
	return revision, err == nil && revision.Release != "" && storage.Labels.Get("owner") == "helm"
}

// IsUpgrade is false for an install and a rollback.
func (r Revision) IsUpgrade() bool { return r.Status == PendingUpgrade }

// IsRollback is true while a rollback runs.
func (r Revision) IsRollback() bool { return r.Status == "pending-rollback" }

// IsPending is true from the start of an operation until Helm records how it ended.
func (r Revision) IsPending() bool { return strings.HasPrefix(r.Status, "pending-") }

// IsUninstalling is true from when an uninstall starts to delete objects until its last hook has ended.
func (r Revision) IsUninstalling() bool { return r.Status == "uninstalling" }

// IsUninstalled is true for the last revision of a release that was uninstalled with --keep-history.
func (r Revision) IsUninstalled() bool { return r.Status == "uninstalled" }

// IsDeployed is true for a revision that succeeded, and has no successor that did.
func (r Revision) IsDeployed() bool { return r.Status == "deployed" }

// IsFailed is true for a revision that did not succeed.
func (r Revision) IsFailed() bool { return r.Status == "failed" }

// StorageName is the name that the release's storage objects share, without a revision. An Event
// about it is one Event, however many revisions go by.
func (r Revision) StorageName() string { return "sh.helm.release.v1." + r.Release }
