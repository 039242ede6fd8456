// Package unlock frees a Helm release that a killed Helm has left pending or uninstalling. Only a
// person can tell a dead Helm from a slow one, so nothing calls this but the command.
package unlock

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/report"
)

const maxStatus = 40

type driver struct {
	resource apiclient.Resource
	kind     string
}

// drivers are the places where Helm stores releases, the one that $HELM_DRIVER names first.
func drivers(helmDriver string) []driver {
	secrets, configMaps := driver{apiclient.Secrets, "Secret"}, driver{apiclient.ConfigMaps, "ConfigMap"}
	if strings.HasPrefix(helmDriver, "configmap") {
		return []driver{configMaps, secrets}
	}
	return []driver{secrets, configMaps}
}

// Lock is the last revision of a release, where Helm did not finish with it.
type Lock struct {
	helm.Revision
	since   time.Time
	target  apiclient.Target
	storage object.Object
}

// Find returns the lock of a release, or an error that says why it has none.
func Find(ctx context.Context, client *apiclient.Client, release types.NamespacedName, helmDriver string) (*Lock, error) {
	if !helm.IsReleaseName(release.Name) {
		return nil, fmt.Errorf("%q is not the name of a Helm release; helm list --pending shows them", release.Name)
	}
	lock, err := findLast(ctx, client, release, helmDriver)
	if err != nil {
		return nil, err
	}
	if lock.storage, err = client.Get(ctx, lock.target); err != nil {
		return nil, err
	}
	unpacked, err := helm.Unpack(&lock.storage)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", lock.storage.Ref, err)
	}
	lock.Status, lock.since = report.Sanitize(unpacked.Status(), maxStatus), unpacked.StatusSince()
	if !lock.IsPending() && !lock.IsUninstalling() {
		return nil, fmt.Errorf("release %s is not locked: its last revision, %d, is %s", release.Name, lock.Number, lock.Status)
	}
	return lock, nil
}

func findLast(ctx context.Context, client *apiclient.Client, release types.NamespacedName, helmDriver string) (*Lock, error) {
	var refusal error
	for _, driver := range drivers(helmDriver) {
		var last *Lock
		target := apiclient.Target{Resource: driver.resource, Namespace: release.Namespace, Labels: helm.StorageLabels + ",name=" + release.Name}
		err := client.ListMetadata(ctx, target, driver.kind, func(o *object.Object) {
			if revision, isRelease := helm.RevisionOf(o); isRelease && (last == nil || revision.Number > last.Number) {
				last = &Lock{Revision: revision, target: driver.resource.Named(o.Namespace, o.Name)}
			}
		})
		switch {
		case apierrors.IsForbidden(err) && refusal == nil: // A user of one driver needs no right to the other.
			refusal = err
		case err != nil && !apierrors.IsForbidden(err):
			return nil, err
		case last != nil:
			return last, nil
		}
	}
	missing := fmt.Sprintf("no Helm release named %s was found in namespace %s", release.Name, release.Namespace)
	if refusal != nil {
		return nil, fmt.Errorf("%s, but %w", missing, refusal)
	}
	return nil, fmt.Errorf("%s; give its namespace with -n", missing)
}

// Plan says what Remove will do, for a person to decide on.
func (l *Lock) Plan(now time.Time) string {
	age := max(0, now.Sub(l.since))
	plan := fmt.Sprintf("Revision %d of release %s in namespace %s has been %s for %s.\n", l.Number, l.Release, l.target.Namespace, l.Status, duration.HumanDuration(age))
	if age < helm.DefaultTimeout {
		plan += "That is less than Helm's default timeout of 5m, so Helm may well be at work on it.\n"
	}
	if l.IsUninstalling() {
		plan += fmt.Sprintf("To finish the uninstall instead, without its hooks, answer no and run: %s\n", FinishUninstall(l.storage.Kind, l.target.Namespace, l.Release))
	}
	return plan + fmt.Sprintf("This marks the revision as failed in %s. It changes nothing that the release deployed, and stops no hook.\n"+
		"Go on only if the Helm that started it is no longer running.\n", l.storage.Ref)
}

// FinishUninstall is the command that deletes what is left of a release, which is stored in objects of a kind.
func FinishUninstall(storageKind, namespace, release string) string {
	command := fmt.Sprintf("helm uninstall %s -n %s --no-hooks", release, namespace)
	if storageKind == "ConfigMap" {
		return "HELM_DRIVER=configmap " + command
	}
	return command
}

// Remove marks the revision as failed, unless it has changed since Find read it.
func (l *Lock) Remove(ctx context.Context, client *apiclient.Client, now time.Time) error {
	failed, err := helm.MarkFailed(&l.storage, now)
	if err != nil {
		return err
	}
	err = client.Replace(ctx, l.target, failed)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return fmt.Errorf("revision %d changed in the meantime, so Helm may still be running. Nothing was written; see helm history %s -n %s",
			l.Number, l.Release, l.target.Namespace)
	}
	return err
}

// Outcome says what can be done once the lock is removed.
func (l *Lock) Outcome() string {
	next := "helm upgrade and helm rollback work again"
	if l.IsUninstalling() {
		next = "helm upgrade works again, and creates anew what the uninstall has deleted"
	} else if l.Number == 1 {
		next = "helm upgrade works again; there is no earlier revision to roll back to"
	}
	return fmt.Sprintf("Revision %d is now failed. %s.\n", l.Number, next)
}
