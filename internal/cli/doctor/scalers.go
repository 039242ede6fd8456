package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/replicas"
)

// explained are the writers that syncgov knows without syncgov.io/scaledBy.
const explained = fieldmanager.Deploys | fieldmanager.ByHand | fieldmanager.Autoscales | fieldmanager.Releases

// otherScaler names the field manager of a scaler that is no HPA, if one set the present count. A
// scaler writes through /scale, or owns nothing of the spec but the count.
func otherScaler(workload *inventory.Workload) string {
	for _, entry := range workload.Entries {
		if fieldmanager.Is(entry.Name, explained) || entry.Name == replicas.OwnManager || !workload.Field.Owns(&entry) {
			continue
		}
		if spec := rawjson.ParseString(entry.Fields).Get("f:spec"); entry.Subresource == "scale" || len(spec.Map()) == 1 {
			return entry.Name
		}
	}
	return ""
}

// unnamedScaler advises syncgov.io/scaledBy where a deploy would undo another scaler's count.
func (e *examination) unnamedScaler(workload *inventory.Workload, manifest manifestCount) []Finding {
	scaler := otherScaler(workload)
	mode, origin := e.CountMode(workload)
	leftAlone := mode == policy.Off && origin != inventory.FromUntracked // The annotation would change nothing.
	if leftAlone || manifest.sets == "" && (manifest.known || !replicas.Managed(&workload.Object)) {
		return nil
	}
	managers := strings.Join(append(policy.ScaledBy(workload.Annotations), scaler), ",")
	finding := Finding{
		Level: Warning, Object: named(workload.Ref),
		Message: fmt.Sprintf("%s, and field manager %s, which is no HPA, has scaled it to %d. Each deploy resets that count.", manifest.sets, scaler, workload.Count()),
		Fix:     fmt.Sprintf("If that is a scaler, add to the workload's manifest the annotation %s: %q", policy.AnnotationScaledBy, managers),
	}
	if manifest.sets == "" { // Server-side apply leaves no trace of a field that it has lost.
		finding.Level = Info
		finding.Message = fmt.Sprintf("Field manager %s, which is no HPA, has scaled it to %d. If its manifest sets a count, each deploy resets it.", scaler, workload.Count())
	}
	return []Finding{finding}
}

// unlistedKinds finds the objects that an autoscaler scales, and that the webhook never sees.
func (e *examination) unlistedKinds(ctx context.Context, autoscalers *inventory.Autoscalers) (findings []Finding, err error) {
	scalable := e.Scalable()
	for _, scaler := range autoscalers.All {
		target := scaler.Target
		owner := autoscalers.Owner(target)
		if owner == nil || owner.Kind != scaler.Kind || owner.Name != scaler.Name || !e.Reaches(policy.Replicas, target.Namespace) {
			continue
		}
		kinds, err := e.Kinds()
		if err != nil {
			return findings, err
		}
		kind, served := kinds.Of(target.GroupKind)
		if !served || len(validation.IsDNS1123Subdomain(target.Name)) > 0 || slices.Contains(scalable, kind.GroupResource()) {
			continue
		}
		// An autoscaler can name any kind, and listing one gives syncgov the right to read it: Secrets, say.
		if _, scales, err := e.WorkloadKind(ctx, kind.GroupResource()); err != nil {
			return findings, err
		} else if !scales {
			continue
		}
		// Where the object may not be read, its kind is reason enough.
		workload, err := e.Client.Get(ctx, kind.Resource.Named(target.Namespace, target.Name))
		if apierrors.IsNotFound(err) || e.Scope(target.Namespace).Mode(e.Config.Replicas.Feature, workload.Labels) == policy.Off {
			continue
		}
		findings = append(findings, Finding{
			Level: Warning, Object: target.Namespace + "/" + kind.Kind + "/" + target.Name,
			Message: fmt.Sprintf("%s scales it, but syncgov does not cover its kind, so a deploy that sets a count resets it.", scaler),
			Fix:     "Add to the chart value replicas.kinds: " + policy.KindEntry(kind.GroupResource()),
		})
	}
	sortByObject(findings)
	return findings, nil
}
