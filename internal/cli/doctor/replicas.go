package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/replicas"
)

func (e *examination) checkReplicas(ctx context.Context) ([]Finding, error) {
	autoscalers, err := e.Autoscalers(ctx, e.namespace)
	if err != nil {
		return nil, err
	}
	scaled, findings, err := e.findScaled(ctx, autoscalers)
	if err != nil {
		return findings, err
	}
	for _, workload := range scaled {
		manifest, err := e.readManifest(ctx, workload)
		if err != nil {
			return findings, err
		}
		if workload.Autoscaler == nil {
			findings = append(findings, e.unnamedScaler(workload, manifest)...)
			continue
		}
		e.autoscaled = append(e.autoscaled, workload)
		findings = slices.Concat(findings, e.halfOptedOut(workload), e.contested(workload, manifest))
	}
	unlisted, err := e.unlistedKinds(ctx, autoscalers)
	return append(findings, unlisted...), err
}

// findScaled returns the workloads that something other than a deploy scales, by name.
func (e *examination) findScaled(ctx context.Context, autoscalers *inventory.Autoscalers) (scaled []*inventory.Workload, findings []Finding, err error) {
	for _, resource := range e.Scalable() {
		kind, scales, err := e.WorkloadKind(ctx, resource)
		if err == nil && scales {
			_, err = e.Client.List(ctx, apiclient.Resource(kind.Resource).In(e.namespace), func(o *object.Object) {
				if workload := autoscalers.Workload(kind, o); workload.Autoscaler != nil || otherScaler(workload) != "" {
					scaled = append(scaled, workload)
				}
			})
		} else if err == nil {
			findings = append(findings, Finding{
				Level: Warning, Fix: "Check its apiGroup and resource against kubectl api-resources.",
				Message: fmt.Sprintf("The chart value replicas.kinds lists %s, but this cluster has no such namespaced kind with a /scale.", resource),
			})
		}
		switch {
		case err == nil || e.NotServed(resource, err):
		case apierrors.IsForbidden(err):
			findings = append(findings, Finding{Level: Skipped, Message: err.Error()})
		default:
			return nil, nil, err
		}
	}
	slices.SortFunc(scaled, func(a, b *inventory.Workload) int { return strings.Compare(named(a.Ref), named(b.Ref)) })
	return scaled, findings, nil
}

// contested says what the next deploy does to a count that both a manifest and an autoscaler set.
func (e *examination) contested(workload *inventory.Workload, manifest manifestCount) []Finding {
	if conflict := e.helmConflict(workload, manifest); conflict != nil || manifest.sets == "" {
		return conflict
	}
	live, scaler := workload.Count(), workload.Autoscaler
	finding := Finding{Level: Warning, Object: named(workload.Ref), Message: fmt.Sprintf("%s, and %s runs it at %d. ", manifest.sets, scaler, live)}
	mode, origin := e.CountMode(workload)
	switch {
	case manifest.known && manifest.count != live && !(replicas.Write{Live: live, Wanted: manifest.count, Owner: scaler}).Keep():
		finding.Level = Info
		finding.Message += fmt.Sprintf("The next deploy sets it to %d, with or without syncgov.", manifest.count)
		if scaler.State != replicas.Working {
			finding.Message += fmt.Sprintf(" The autoscaler's state is: %s.", scaler.State)
		}
	case mode == policy.Enforce && e.keepsCount(workload):
		finding.Level, finding.Message = Info, finding.Message+"syncgov keeps the live count."
	case mode == policy.Enforce:
		finding.Message += "Each deploy resets the count; syncgov would keep it."
	case mode == policy.Audit:
		finding.Message += fmt.Sprintf("Each deploy resets the count, and syncgov only reports that: its mode is audit, by %s.", inventory.Describe(origin))
	case origin == inventory.FromUntracked:
		finding.Message += "Each deploy resets the count, and syncgov does not cover this workload: it has no label of a deploy tool."
		finding.Fix = labelCommand(workload.Namespace, workload.String(), policy.LabelMode, policy.Enforce)
	default:
		finding.Message += fmt.Sprintf("Each deploy resets the count, and syncgov does not cover this workload: it is off, by %s.", inventory.Describe(origin))
	}
	return []Finding{finding}
}

// keepsCount goes by the install that runs, not by planned values.
func (e *examination) keepsCount(workload *inventory.Workload) bool {
	running := e.Running()
	if running == nil || e.unreachable {
		return false
	}
	mode, _ := running.CountMode(workload)
	return mode == policy.Enforce && slices.Contains(running.Scalable(), workload.Resource)
}

// helmConflict finds a count that an autoscaler took from Helm 4 while the hook on /scale was not there.
// Helm's next apply then fails before any webhook is asked.
func (e *examination) helmConflict(workload *inventory.Workload, manifest manifestCount) []Finding {
	helm := object.Find(workload.Entries, replicas.HelmApplier)
	taken := helm != nil && !workload.Field.Owns(helm) && !argocd.Deployed(&workload.Object) &&
		slices.ContainsFunc(workload.Entries, func(entry object.ManagedFieldsEntry) bool { return workload.Field.Owns(&entry) })
	if !taken || manifest.known && (manifest.sets == "" || manifest.count == workload.Count()) {
		return nil
	}
	finding := Finding{
		Level: Warning, Object: named(workload.Ref),
		Message: fmt.Sprintf("%s, and %s runs it at %d. Helm 4 no longer owns %s, so its next upgrade fails with a conflict.",
			manifest.sets, workload.Autoscaler, workload.Count(), workload.Field.Path()),
		Fix: "Once syncgov enforces here, with replicas.helmScaleHook, run helm upgrade --force-conflicts one time. Until then, that resets the count.",
	}
	if e.keepsCount(workload) && e.Running().Config.Replicas.HelmScaleHook {
		finding.Fix = "Run helm upgrade --force-conflicts one time. syncgov keeps the count through it, and later upgrades pass."
	}
	if !manifest.known {
		finding.Level = Info
		finding.Message = fmt.Sprintf("%s runs it at %d, and Helm 4 does not own %s. If the chart sets that field, its next upgrade fails with a conflict; the release could not be read.",
			workload.Autoscaler, workload.Count(), workload.Field.Path())
	}
	return []Finding{finding}
}

// halfOptedOut finds a Helm 4 workload that has opted out while its autoscaler has not. The hook on
// /scale can see only the autoscaler's labels.
func (e *examination) halfOptedOut(workload *inventory.Workload) []Finding {
	scaler, settings := workload.Autoscaler, &e.Config.Replicas
	hooked := settings.HelmScaleHook && e.Reaches(policy.Replicas, workload.Namespace) &&
		scaler.Kind != replicas.Manager && scaler.Enforced(e.Scope(workload.Namespace), settings.Feature)
	mode, _ := e.ModeOf(policy.Replicas, workload.Resource, &workload.Object)
	if !hooked || mode == policy.Enforce || !workload.Field.Owns(object.Find(workload.Entries, replicas.HelmApplier)) {
		return nil
	}
	key := policy.LabelMode
	if scaler.Labels.Has(policy.LabelReplicas) || e.Scope(workload.Namespace).Namespace.Has(policy.LabelReplicas) {
		key = policy.LabelReplicas
	}
	return []Finding{{
		Level: Warning, Object: named(workload.Ref), Fix: labelCommand(workload.Namespace, scaler.String(), key, mode),
		Message: fmt.Sprintf("Its mode is %s, but that of %s is not, so a Helm 4 upgrade resets the count where it would have stopped at a conflict.", mode, scaler),
	}}
}

func labelCommand(namespace, kindAndName, key string, mode policy.Mode) string {
	return fmt.Sprintf("kubectl label --overwrite -n %s %s %s=%s", namespace, strings.ToLower(kindAndName), key, mode)
}
