package argocd

import (
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// ParametersName is the ConfigMap from which Argo CD's components take their flags.
const ParametersName = "argocd-cmd-params-cm"

// GlobalProjects names the projects whose windows a project inherits, by the settings in argocd-cm.
func GlobalProjects(settings, project *object.Object) (names []string) {
	var entries []struct {
		ProjectName   string               `json:"projectName"`
		LabelSelector metav1.LabelSelector `json:"labelSelector"`
	}
	if yaml.Unmarshal([]byte(settings.Document.Get("data.globalProjects").Str), &entries) != nil {
		return nil // As Argo CD.
	}
	for _, entry := range entries {
		selector, err := metav1.LabelSelectorAsSelector(&entry.LabelSelector)
		if err != nil {
			break
		}
		if entry.ProjectName != "" && entry.ProjectName != project.Name && selector.Matches(project.Labels) {
			names = append(names, entry.ProjectName)
		}
	}
	return names
}

// ReconcilePeriod is the longest that a running Argo CD leaves an Application alone, or 0 for no bound.
func ReconcilePeriod(settings *object.Object) time.Duration {
	read := func(key string, otherwise time.Duration) time.Duration {
		if set, err := time.ParseDuration(rawjson.Pointer{"data", key}.In(settings.Document).Str); err == nil {
			return set
		}
		return otherwise
	}
	period := read("timeout.reconciliation", 2*time.Minute)
	if period <= 0 {
		return 0
	}
	return period + read("timeout.reconciliation.jitter", time.Minute)
}

// Admits says whether Argo CD takes Applications of a project from a namespace other than its own.
// Where the parameters do not exist, a flag may name the namespaces, and the project alone decides.
func Admits(parameters, project *object.Object, namespace string) bool {
	matches := func(pattern string) bool {
		pattern = strings.TrimSpace(pattern)
		if len(pattern) > 2 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
			matched, _ := regexp.MatchString(pattern[1:len(pattern)-1], namespace) // A bad pattern matches nothing.
			return matched
		}
		return globMatches(pattern, namespace)
	}
	sources := appendTexts(nil, project.Spec.Get("sourceNamespaces"))
	watched := strings.Split(parameters.Document.Get(`data.application\.namespaces`).Str, ",")
	return slices.ContainsFunc(sources, matches) && (!parameters.Exists() || slices.ContainsFunc(watched, matches))
}

func globMatches(pattern string, names ...string) bool {
	matches, err := policy.CompileGlob(pattern)
	return err == nil && slices.ContainsFunc(names, matches)
}
