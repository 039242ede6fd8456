package policy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/object"
)

// Ineffective returns the valid keys of an object, or of a template, that do nothing on its kind, or on a hook.
// Kustomize and charts copy a key to both an object and its template, so one that is at work in
// the counterpart is passed over.
func (x *ExtraKinds) Ineffective(own, counterpart Metadata) []Problem {
	var found []Problem
	for place, pair := range own.validPairs() {
		switch works := x.Works(pair.Key, own.Resource); {
		case pair.Key == AnnotationKeep && RecreatedHook(own.Annotations):
			found = append(found, Problem{Pair: pair, Detail: "it has no effect on a hook, which is deleted and created anew each time it runs. Set the value in the chart's values"})
		case !works && (!slices.Contains(counterpart.In(place), pair) || !x.Works(pair.Key, counterpart.Resource)):
			found = append(found, Problem{
				Pair: pair, Detail: x.whereItWorks(pair.Key, place, own, counterpart),
				MayBeCopy: pair.Key == LabelMode && x.roles(own.Resource)&isOther != 0,
			})
		}
	}
	return found
}

// RecreatedHook is true for a hook of Helm or Argo CD that is deleted before or after each run, as
// is the default. No write to it has a live value to keep.
func RecreatedHook(annotations object.StringMap) bool {
	argo, helm := word(annotations.Get("argocd.argoproj.io/hook")), word(annotations.Get("helm.sh/hook"))
	if (argo == "" || argo == "skip") && (helm == "" || helm == "crdinstall") {
		return false
	}
	deletion := word(annotations.Get("argocd.argoproj.io/hook-delete-policy") + annotations.Get("helm.sh/hook-delete-policy"))
	return deletion == "" || strings.Contains(deletion, "beforehookcreation") || strings.Contains(deletion, "hooksucceeded")
}

func (x *ExtraKinds) whereItWorks(key string, place Place, own, counterpart Metadata) string {
	reach, roles := lookUp(key).reach, x.roles(own.Resource)
	detail := fmt.Sprintf("it has no effect on this %s; it works on %s", own.Kind, reach.where)
	switch {
	case counterpart.At != nil && x.Works(key, counterpart.Resource):
		return fmt.Sprintf("%s. Move it to %s.%s", detail, strings.Join(counterpart.At, "."), place)
	case roles&isFlux != 0:
		return detail + ". " + placeInFlux(key, place, own.Resource)
	case own.Resource == appProjects && x.Works(key, applications):
		return detail + ". For a whole project, use match.projects in the chart value sync.rules"
	case reach.roles == isApplication && roles&isNamespace != 0:
		return detail + ". For a whole namespace, use match.namespaces or match.destinations in the chart value sync.rules"
	case reach.chartValue != "" && roles&isOther != 0:
		if reach.chartValue == "replicas.kinds" {
			detail += ", and on listed kinds with a /scale"
		}
		return fmt.Sprintf("%s. Add %s to the chart value %s", detail, KindEntry(own.Resource), reach.chartValue)
	default:
		return detail
	}
}

// placeInFlux says how to get a key onto what a HelmRelease or a Kustomization deploys.
func placeInFlux(key string, place Place, resource schema.GroupResource) string {
	switch {
	case key == LabelDeadlines || lookUp(key).reach.roles == isApplication:
		return "Flux has its own spec.timeout"
	case place == InLabels && key != LabelProxy:
		return "Move it to spec.commonMetadata.labels, or to the Namespace that it deploys to"
	case resource == helmReleases:
		return "Put it on such an object with a patch in spec.postRenderers"
	default:
		return "Put it on such an object, in its manifest or with a patch in spec.patches"
	}
}
