package argocd

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// SettingsName is the ConfigMap of Argo CD's settings.
const SettingsName = "argocd-cm"

const (
	ignorePrefix  = "resource.customizations.ignoreDifferences."
	managersField = "managedFieldsManagers"
)

// plainName matches what needs no quotes in a YAML list.
var plainName = regexp.MustCompile(`^[a-zA-Z][\w./-]*$`)

// Difference is a field that syncgov keeps and Git sets otherwise.
type Difference struct {
	Object   object.Ref
	Pointers []rawjson.Pointer
	// Managers are the field managers that an autoscaler writes as.
	Managers []string
	// KeepInGit is true for pointers from a syncgov.io/keep that Argo CD's own render has, so that KeepExpression finds them.
	KeepInGit bool
}

// ClusterWide says whether an entry in argocd-cm is the remedy. Otherwise it is the pointers, in one Application.
// A tenant chooses the managers of its own workloads, and a deploy tool's name there would hide all drift.
func (d *Difference) ClusterWide() bool {
	return d.Managers != nil && !slices.ContainsFunc(d.Managers, func(manager string) bool { return !fieldmanager.Is(manager, fieldmanager.Autoscales) })
}

// OperatorResource names the ArgoCD resource from which an operator, such as OpenShift GitOps,
// generates an object. The operator reverts edits to the object itself. It is empty without one.
func OperatorResource(generated *object.Object) string {
	if name := rawjson.Text(generated.Owners.Get(`#(kind=="ArgoCD").name`)); isObjectName(name) { // It goes into commands.
		return name
	}
	return ""
}

// Remedy is RemedyIn for an argocd-cm that has not been read.
func (d *Difference) Remedy() string { return d.RemedyIn(new(object.Object)) }

// RemedyIn says what to give Argo CD so that it shows Synced, ready to paste.
func (d *Difference) RemedyIn(settings *object.Object) string {
	kind := d.Object.GroupKind()
	if d.ClusterWide() {
		return remedyWith(settings, settingsKey(kind), managersField, d.allManagers(setting(settings, settingsKey(kind))))
	}
	pointers := make([]string, len(d.Pointers))
	for i, pointer := range d.Pointers {
		pointers[i] = pointer.String()
	}
	add := "Add"
	if d.KeepInGit {
		add = fmt.Sprintf("Add syncgov's entry %s to %s, which serves every Application: syncgov doctor prints it, and it is in %s. If you may not edit that, add",
			allKindsKey, SettingsName, KeepExample)
	}
	return fmt.Sprintf(`%s to the Application's spec: ignoreDifferences: [{group: %q, kind: %s, name: %q, jsonPointers: %s}]`,
		add, kind.Group, kind.Kind, d.Object.Name, quoteList(pointers))
}

// allManagers lists those that an entry of argocd-cm has, and then ours.
func (d *Difference) allManagers(entry rawjson.Value) string {
	managers := appendTexts(nil, entry.Get(managersField))
	for _, manager := range d.Managers {
		if !slices.Contains(managers, manager) {
			managers = append(managers, manager)
		}
	}
	for i, manager := range managers {
		if !plainName.MatchString(manager) {
			managers[i] = rawjson.Quote(manager)
		}
	}
	return "[" + strings.Join(managers, ", ") + "]"
}

// remedyWith gives an entry of argocd-cm with a new list in one field. Pasting it loses nothing that the entry had.
func remedyWith(settings *object.Object, key, field, list string) string {
	entry, lines := setting(settings, key), []string{field + ": " + list}
	for _, other := range []string{"jsonPointers", managersField, expressionsField} {
		if kept := entry.Get(other); other != field && len(kept.Array()) > 0 {
			lines = append(lines, other+": "+kept.Raw)
		}
	}
	place := "the data of " + SettingsName
	if owner := OperatorResource(settings); owner != "" {
		place = fmt.Sprintf("spec.extraConfig of ArgoCD/%s in %s, since its operator reverts edits to %s", owner, settings.Namespace, SettingsName)
	}
	return fmt.Sprintf("Add to %s: %s: %q", place, key, strings.Join(lines, "\n"))
}

// setting reads an entry of argocd-cm that holds YAML. One that does not is as good as missing.
func setting(settings *object.Object, key string) rawjson.Value {
	converted, _ := yaml.YAMLToJSON([]byte(rawjson.Pointer{"data", key}.In(settings.Document).Str))
	return rawjson.Parse(converted)
}

// IgnoredBy says whether argocd-cm or the Application's own spec overlooks the difference.
// Either may be the zero Object.
func (d *Difference) IgnoredBy(settings, app *object.Object) bool {
	if d.KeepInGit && OverlooksKeep(settings) {
		return true
	}
	kind := d.Object.GroupKind()
	rules := []rawjson.Value{setting(settings, settingsKey(kind)), setting(settings, allKindsKey)}
	for _, rule := range app.Spec.Get("ignoreDifferences").Array() {
		if d.selectedBy(rule, kind) {
			rules = append(rules, rule)
		}
	}

	var pointers, managers []string
	for _, rule := range rules {
		pointers = appendTexts(pointers, rule.Get("jsonPointers"))
		managers = appendTexts(managers, rule.Get(managersField))
		for _, expression := range rule.Get(expressionsField).Array() {
			pointers = append(pointers, strings.ReplaceAll(expression.Str, ".", "/")) // Enough for .spec.replicas.
		}
	}
	missingManager := func(manager string) bool { return !slices.Contains(managers, manager) }
	uncovered := func(kept rawjson.Pointer) bool {
		return !slices.ContainsFunc(pointers, func(ignored string) bool { return strings.HasPrefix(kept.String()+"/", ignored+"/") })
	}
	return d.Managers != nil && !slices.ContainsFunc(d.Managers, missingManager) || !slices.ContainsFunc(d.Pointers, uncovered)
}

func (d *Difference) selectedBy(rule rawjson.Value, kind schema.GroupKind) bool {
	is := func(field, actual, wildcard string) bool {
		return slices.Contains([]string{actual, wildcard}, rule.Get(field).Str)
	}
	return is("group", kind.Group, "*") && is("kind", kind.Kind, "*") &&
		is("name", d.Object.Name, "") && is("namespace", d.Object.Namespace, "")
}

func settingsKey(kind schema.GroupKind) string {
	return ignorePrefix + strings.TrimPrefix(kind.Group+"_"+kind.Kind, "_")
}

func appendTexts(texts []string, list rawjson.Value) []string {
	for _, each := range list.Array() {
		texts = append(texts, each.Str)
	}
	return texts
}
