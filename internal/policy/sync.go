package policy

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncgov/syncgov/internal/object"
)

// Subject is what policy needs to know of an Application.
type Subject struct {
	Namespace, Name, Project string
	Destination              Destination
	Labels, Annotations      object.StringMap
	// Injected are the annotations that hold a default of ours, not a user's choice.
	Injected Injected
}

// Ignored returns the labels and annotations that cannot be used.
func (s *Subject) Ignored() []Problem { return Validate(s.Labels, s.Annotations) }

// HasIgnored stops at the first, since thousands of unknown keys take a tenth of a second to explain.
func (s *Subject) HasIgnored() bool {
	return hasProblem(InLabels, s.Labels) || hasProblem(InAnnotations, s.Annotations)
}

// Destination is where an Application deploys to. It names its cluster by Server or by Name.
type Destination struct{ Server, Name, Namespace string }

// DestinationGlobs matches destinations. An empty field matches any.
type DestinationGlobs struct{ Server, Name, Namespace Globs }

func (d DestinationGlobs) matches(to Destination) bool {
	return allows(d.Server, to.Server) && allows(d.Name, to.Name) && allows(d.Namespace, to.Namespace)
}

func allows(globs Globs, name string) bool { return len(globs) == 0 || globs.Match(name) }

// Rule replaces the defaults for the Applications that it matches.
type Rule struct {
	// Name is where the rule stands in the chart's values.
	Name                        string
	Names, Projects, Namespaces Globs
	Destinations                []DestinationGlobs
	Labels                      labels.Selector
	// Mode is empty unless the rule sets one.
	Mode Mode
	// Settings starts from the defaults; Sets says which of them the rule changed.
	Settings   Settings
	Sets       []Setting
	MaxTimeout time.Duration
}

func (r *Rule) matches(app *Subject) bool {
	return allows(r.Names, app.Name) && allows(r.Projects, app.Project) && allows(r.Namespaces, app.Namespace) &&
		(len(r.Destinations) == 0 || slices.ContainsFunc(r.Destinations, func(d DestinationGlobs) bool { return d.matches(app.Destination) })) &&
		r.Labels.Matches(app.Labels)
}

// Rules is the chart's side of the policy for syncs.
type Rules struct {
	// DefaultMode is sync.mode, which may be empty.
	DefaultMode Mode
	Defaults    Settings
	List        []Rule
}

// Origin says where a setting came from: one of the constants, or the name of a rule.
type Origin string

// Origins other than a rule.
const (
	FromChartMode  Origin = "mode"
	FromDefaults   Origin = "sync.defaults"
	FromAnnotation Origin = "annotation"
)

// Sync is the policy in effect for one Application.
type Sync struct {
	Settings
	Mode       Mode
	ModeOrigin Origin
	Origins    [settingCount]Origin
	// Ceiling is the rule's maxSyncTimeout, if any. Capped is true when it cut the timeout down.
	Ceiling time.Duration
	Capped  bool
}

// Resolve gives the policy for an Application.
// An annotation beats the first matching rule, which beats the defaults.
func (r *Rules) Resolve(app *Subject, scope Scope) Sync {
	sync, rule := r.inherited(app)
	sync.Mode, sync.ModeOrigin = scope.Explain(r.feature(rule), app.Labels)
	for _, setting := range AllSettings {
		text, annotated := app.Annotations.Lookup(setting.Key())
		if annotated && !app.Injected.Has(setting) && sync.Set(setting, text) == nil {
			sync.Origins[setting] = FromAnnotation
		}
	}
	sync.limitTo(rule)
	return sync
}

// Mode is Resolve for the mode alone.
func (r *Rules) Mode(app *Subject, scope Scope) Mode {
	return scope.Mode(r.feature(r.match(app)), app.Labels)
}

func (r *Rules) feature(rule *Rule) Feature {
	if rule != nil && rule.Mode != "" {
		return Feature{Label: LabelDeadlines, Default: rule.Mode, From: Origin(rule.Name + ".mode")}
	}
	return Feature{Label: LabelDeadlines, Default: r.DefaultMode, From: "sync.mode"}
}

// match returns the first rule that matches, or nil.
func (r *Rules) match(app *Subject) *Rule {
	for i := range r.List {
		if r.List[i].matches(app) {
			return &r.List[i]
		}
	}
	return nil
}

// inherited is the policy before any annotation, with the rule that shaped it.
func (r *Rules) inherited(app *Subject) (Sync, *Rule) {
	sync := Sync{Settings: r.Defaults}
	for _, setting := range AllSettings {
		sync.Origins[setting] = FromDefaults
	}
	rule := r.match(app)
	if rule != nil {
		sync.Settings = rule.Settings
		for _, setting := range rule.Sets {
			sync.Origins[setting] = Origin(rule.Name)
		}
	}
	return sync, rule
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
