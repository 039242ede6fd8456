package check

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

// validator collects the problems of one manifest.
type validator struct {
	manifest
	*tally
}

// tally is what the manifests of one run have given.
type tally struct {
	coverage *policy.Coverage
	findings []Finding
	// modesAtWork has the values of the mode labels that stand where they work.
	modesAtWork map[string]bool
}

func (v *validator) fail(at *yaml.Node, message string) {
	v.findings = append(v.findings, v.finding(at, message))
}

func (t *tally) validate(m manifest) {
	v := validator{m, t}
	fromArgo := m.GroupKind().Group == "argoproj.io"
	generates := fromArgo && m.Kind == "ApplicationSet"

	own, template := m.metadata(&t.coverage.ExtraKinds)
	if mode := own.Labels.Get(policy.LabelMode); mode != "" && m.Kind != "Namespace" && t.coverage.Works(policy.LabelMode, own.Resource) {
		t.modesAtWork[strings.Clone(mode)] = true
	}
	v.checkMetadata(own, template, false)
	if template.At != nil {
		v.checkMetadata(template, own, generates)
	}
	if generates {
		v.checkSyncPolicy(descend(m.node, "spec", "template"))
	} else if fromArgo && m.Kind == argocd.Kind {
		v.checkSyncPolicy(m.node)
	}
	if m.within == "" {
		v.checkPatches()
	}
}

// checkMetadata passes over the placeholders of a templated one, which only ApplicationSet can fill in.
func (v *validator) checkMetadata(metadata, counterpart policy.Metadata, templated bool) {
	v.checkShape(descend(v.node, metadata.At[:len(metadata.At)-1]...))
	var ineffective []policy.Problem
	if v.APIVersion != "" { // Without one, the kind is not known.
		ineffective = v.coverage.Ineffective(metadata, counterpart)
	}
	for _, place := range policy.Places {
		for key, value := range members(descend(v.node, metadata.At.Child(string(place))...)) {
			if !isOurs(key) || templated && strings.Contains(key.Value+value.Value, "{{") || v.leftOpen(value) {
				continue
			}
			if fault := faultOf(place, key, value); fault != "" {
				v.fail(key, fault)
			} else if i := slices.IndexFunc(ineffective, func(p policy.Problem) bool { return p.Key == key.Value }); i >= 0 {
				v.fail(key, ineffective[i].String())
				if ineffective[i].MayBeCopy {
					v.findings[len(v.findings)-1].copyOf = value.Value
				}
			}
		}
	}
}

// faultOf says why syncgov or Kubernetes would reject a pair, or nothing.
func faultOf(place policy.Place, key, value *yaml.Node) string {
	switch problem, bad := policy.ValidatePair(place, object.Pair{Key: key.Value, Value: text(value)}); {
	case value.Kind != yaml.ScalarNode && key.Value == policy.AnnotationWatchSelectors:
		return key.Value + ": the value must be one string; write | after the colon, and the map below it."
	case value.Kind != yaml.ScalarNode:
		return key.Value + ": the value must be one string, with commas between any items."
	case bad:
		return problem.String()
	case policy.WrittenBySyncgov(key.Value):
		return key.Value + ": syncgov writes this itself; take it out of the manifest."
	case place == policy.InLabels && len(validation.IsValidLabelValue(value.Value)) > 0:
		return fmt.Sprintf("%s: Kubernetes refuses the label value %q; write it without spaces.", key.Value, value.Value)
	case !isString(value):
		return fmt.Sprintf("%s: an unquoted %s is not a string, and Kubernetes refuses it; write %s: %q", key.Value, value.Value, key.Value, value.Value)
	default:
		return ""
	}
}

// checkSyncPolicy finds settings written where Argo CD has no such field: kubectl refuses them
// there, and other clients drop them without a word.
func (v *validator) checkSyncPolicy(application *yaml.Node) {
	for key, value := range members(descend(application, "spec", "syncPolicy")) {
		for _, setting := range policy.AllSettings {
			if !strings.EqualFold(key.Value, setting.String()) {
				continue
			}
			message := fmt.Sprintf("spec.syncPolicy.%s is not a field of an Application; under metadata.annotations, write %s: %q", key.Value, setting.Key(), text(value))
			if err := new(policy.Settings).Set(setting, text(value)); err != nil {
				message += ", but " + err.Error()
			}
			v.fail(key, message)
		}
	}
}
