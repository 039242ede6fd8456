package policy

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncgov/syncgov/internal/object"
)

// Subject is what policy needs to know of an Application.
type Subject struct {
	Namespace, Project  string
	Labels, Annotations object.Marks
	// Injected are the annotations that hold a default of ours, not a user's choice.
	Injected Injected
}

// Rule replaces the defaults for the Applications that it matches.
type Rule struct {
	// Name is where the rule stands in the chart's values.
	Name                 string
	Projects, Namespaces []string
	Labels               labels.Selector
	// Settings starts from the defaults; Sets says which of them the rule changed.
	Settings   Settings
	Sets       []Setting
	MaxTimeout time.Duration
}

func (r *Rule) matches(app *Subject) bool {
	return (len(r.Projects) == 0 || slices.Contains(r.Projects, app.Project)) &&
		(len(r.Namespaces) == 0 || slices.Contains(r.Namespaces, app.Namespace)) &&
		r.Labels.Matches(app.Labels)
}

// Rules is the chart's side of the policy for syncs.
type Rules struct {
	Defaults Settings
	List     []Rule
}

// Origin says where a setting came from: one of the constants, or the name of a rule.
type Origin string

// Origins other than a rule.
const (
	FromDefaults   Origin = "sync.defaults"
	FromAnnotation Origin = "annotation"
)

// Sync is the policy in effect for one Application.
type Sync struct {
	Settings
	Mode    Mode
	Origins [settingCount]Origin
	// Ceiling is the rule's maxSyncTimeout, if any. Capped is true when it cut the timeout down.
	Ceiling time.Duration
	Capped  bool
	// Ignored are the Application's marks that could not be used.
	Ignored []Problem
}

// Resolve gives the policy for an Application, whose namespace has the given mode.
// An annotation beats the first matching rule, which beats the defaults.
func (r *Rules) Resolve(app *Subject, namespaceMode Mode) Sync {
	sync, rule := r.inherited(app)
	sync.Mode = namespaceMode.Narrow(app.Labels)
	sync.Ignored = Validate(app.Labels, app.Annotations)
	for _, setting := range AllSettings {
		text, annotated := app.Annotations.Lookup(setting.Key())
		if annotated && !app.Injected.Has(setting) && sync.Set(setting, text) == nil {
			sync.Origins[setting] = FromAnnotation
		}
	}
	sync.limitTo(rule)
	return sync
}

// inherited is the policy before any annotation, with the rule that shaped it.
func (r *Rules) inherited(app *Subject) (Sync, *Rule) {
	sync := Sync{Settings: r.Defaults}
	for _, setting := range AllSettings {
		sync.Origins[setting] = FromDefaults
	}
	for i := range r.List {
		if rule := &r.List[i]; rule.matches(app) {
			sync.Settings = rule.Settings
			for _, setting := range rule.Sets {
				sync.Origins[setting] = Origin(rule.Name)
			}
			return sync, rule
		}
	}
	return sync, nil
}

func (s *Sync) limitTo(rule *Rule) {
	if rule == nil || rule.MaxTimeout == 0 {
		return
	}
	if s.Ceiling = rule.MaxTimeout; s.Timeout == 0 || s.Timeout > s.Ceiling {
		s.Timeout, s.Capped = s.Ceiling, true
		s.Origins[SyncTimeout] = Origin(rule.Name + ".maxSyncTimeout")
	}
}
