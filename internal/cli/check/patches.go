package check

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/flux"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

const kustomizeGroup = "kustomize.config.k8s.io"

func isKustomizationFile(path string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml"}, filepath.Base(path))
}

// checkPatches reads the keys that an object has Kustomize put on others.
func (v *validator) checkPatches() {
	spec := member(v.node, "spec")
	switch kind := v.GroupKind(); {
	case kind == flux.HelmRelease:
		for _, renderer := range elements(member(spec, "postRenderers")) {
			v.checkKustomize(member(renderer, "kustomize"), cmp.Or(text(member(spec, "targetNamespace")), v.Namespace))
		}
		v.checkCommon(descend(spec, "commonMetadata", "labels"), descend(spec, "commonMetadata", "annotations"))
	case kind == flux.Kustomization:
		v.checkKustomize(spec, text(member(spec, "targetNamespace")))
		v.checkCommon(descend(spec, "commonMetadata", "labels"), descend(spec, "commonMetadata", "annotations"))
	case kind.Group == kustomizeGroup:
		v.checkKustomize(v.node, text(member(v.node, "namespace")))
	case v.APIVersion == argocd.APIVersion && v.Kind == argocd.Kind:
		for _, source := range append(elements(member(spec, "sources")), member(spec, "source")) {
			v.checkKustomize(member(source, "kustomize"), text(descend(spec, "destination", "namespace")))
		}
	}
}

// checkKustomize takes the settings of Kustomize, and the namespace that its objects most likely end up in.
func (v *validator) checkKustomize(settings *yaml.Node, namespace string) {
	for _, entry := range slices.Concat(elements(member(settings, "patches")), elements(member(settings, "patchesJson6902"))) {
		v.checkPatch(member(entry, "patch"), member(entry, "target"), namespace)
	}
	for _, entry := range elements(member(settings, "patchesStrategicMerge")) {
		v.checkPatch(entry, nil, namespace)
	}
	v.checkCommon(member(settings, "commonLabels"), member(settings, "commonAnnotations"))
	for _, entry := range elements(member(settings, "labels")) {
		v.checkCommon(member(entry, "pairs"), nil)
	}
}

// checkCommon takes pairs that go on objects of every kind, so only their spelling can be wrong.
func (v *validator) checkCommon(labels, annotations *yaml.Node) {
	for i, pairs := range []*yaml.Node{labels, annotations} {
		for key, value := range members(pairs) {
			if !isOurs(key) || isVariable(value) {
				continue
			}
			if fault := faultOf(policy.Places[i], key, value); fault != "" {
				v.fail(key, fault)
			}
		}
	}
}

// leftOpen is true where a patch removes a key, or leaves its value to Flux.
func (v *validator) leftOpen(value *yaml.Node) bool {
	return v.within != "" && (value.Tag == "!!null" || isVariable(value))
}

// isVariable is true for a value that Flux fills in after the build.
func isVariable(value *yaml.Node) bool { return strings.Contains(value.Value, "${") }

// checkPatch takes a strategic merge patch or a JSON patch, as text or as YAML.
func (v *validator) checkPatch(patch, target *yaml.Node, namespace string) {
	if patch == nil || !mentionsUs(patch) {
		return
	}
	if patch.Kind != yaml.ScalarNode {
		for _, part := range append(elements(patch), patch) {
			v.checkPatched(part, target, namespace)
		}
		return
	}
	before := len(v.findings)
	for document := range input.Text(v.file, patch.Value).Documents() {
		if node, err := document.Node(); err != nil {
			v.fail(&yaml.Node{Line: err.Line}, "the patch is "+err.Message())
		} else {
			for _, part := range append(elements(node), node) {
				v.checkPatched(part, target, namespace)
			}
		}
	}
	for i := before; i < len(v.findings); i++ {
		if patch.Style&yaml.LiteralStyle == 0 { // Only there is a line of the text a line of the file.
			v.findings[i].Line = 0
		}
		v.findings[i].Line += patch.Line
	}
}

var plainName = regexp.MustCompile(`^[\w.-]+$`)

// checkPatched validates a patch, or one operation of it, as the object that it is for.
func (v *validator) checkPatched(part, target *yaml.Node, namespace string) {
	if part == nil || part.Kind != yaml.MappingNode {
		return
	}
	if member(part, "op") != nil {
		if part = v.asMergePatch(part); part == nil {
			return
		}
	}
	patched := manifest{Ref: refOf(part), file: v.file, node: part, within: v.String()}
	selects := func(field string) string { // A target's fields are regular expressions.
		return plainName.FindString(text(member(target, field)))
	}
	patched.Namespace = cmp.Or(selects("namespace"), namespace, patched.Namespace)
	if kind := selects("kind"); target != nil && (kind != patched.Kind || patched.APIVersion == "") { // The target overrides the patch's own kind.
		patched.APIVersion, patched.Kind = "", kind
		group, known := v.coverage.GroupOf(patched.resource(&v.coverage.ExtraKinds).Resource)
		if group = cmp.Or(selects("group"), group); kind != "" && (known || group != "") {
			patched.APIVersion = schema.GroupVersion{Group: group, Version: "v1"}.String()
		}
	}
	v.validate(patched)
}

// asMergePatch nests the value of an operation under the steps of its path. It is nil for one that sets nothing.
func (v *validator) asMergePatch(operation *yaml.Node) *yaml.Node {
	path, node := member(operation, "path"), member(operation, "value")
	if op := text(member(operation, "op")); op != "add" && op != "replace" || node == nil {
		return nil
	}
	if strings.Contains(text(path), "/"+policy.Prefix) {
		v.fail(path, "in the path of a patch, the / of a key is written ~1; write "+strings.Replace(path.Value, policy.Prefix, "syncgov.io~1", 1))
		return nil
	}
	steps, _ := rawjson.ParsePointer(text(path)) // Kustomize refuses an invalid one itself.
	for _, step := range slices.Backward(steps) {
		node = &yaml.Node{Kind: yaml.MappingNode, Line: path.Line, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: step, Line: path.Line}, node}}
	}
	return node
}
