package policy

import (
	"fmt"

	"github.com/syncgov/syncgov/internal/object"
)

// Mode says how far syncgov may go with an object.
type Mode string

// The values of LabelMode, LabelDeadlines and LabelReplicas.
const (
	Enforce Mode = "enforce"
	Audit   Mode = "audit"
	Off     Mode = "off"
)

// OffSpellings are the label values for Off that selectors filter out in the API server.
// YAML reads an unquoted off as false, which a template then renders as "false".
var OffSpellings = []string{"off", "Off", "OFF", "false"}

// ModeLabels are the labels that set a mode.
var ModeLabels = []string{LabelMode, LabelDeadlines, LabelReplicas}

// ParseMode reads a mode.
func ParseMode(text string) (Mode, error) {
	switch mode := Mode(word(text)); mode {
	case Enforce, Audit, Off:
		return mode, nil
	case "false":
		return Off, nil
	}
	return "", fmt.Errorf("%s is not a mode; write enforce, audit or off", shown(text))
}

// Feature is a part of syncgov that can have a mode of its own. The zero Feature stands for the
// parts that have none.
type Feature struct {
	// Label sets the feature's mode on an object or a namespace.
	Label string
	// Default is the feature's mode in the chart, if it has one there, and From names that value.
	Default Mode
	From    Origin
}

// Scope is what lies above an object: the chart's mode, and the labels of the object's namespace.
type Scope struct {
	Chart     Mode
	Namespace object.StringMap
}

// Mode gives a feature's mode for an object with the given labels.
func (s Scope) Mode(feature Feature, labels object.StringMap) Mode {
	mode, _ := s.Explain(feature, labels)
	return mode
}

// Explain is Mode, and also says which setting decided it.
//
// The nearest setting wins, and at one level a feature's label beats LabelMode. Off is final,
// except as a feature's default in the chart, which that feature's own label overrides.
func (s Scope) Explain(feature Feature, labels object.StringMap) (Mode, Origin) {
	mode, from := s.Chart, FromChartMode
	if mode == Off {
		return mode, from
	}
	if feature.Default != "" {
		mode, from = feature.Default, feature.From
	}
	for _, level := range [...]struct {
		name   Origin
		labels object.StringMap
	}{{"namespace label ", s.Namespace}, {"label ", labels}} {
		for _, key := range [...]string{LabelMode, feature.Label} {
			switch nearer, labelled := modeIn(level.labels, key); {
			case nearer == Off:
				return Off, level.name + Origin(key)
			case labelled && (mode != Off || key == feature.Label):
				mode, from = nearer, level.name+Origin(key)
			}
		}
	}
	return mode, from
}

func modeIn(labels object.StringMap, key string) (Mode, bool) {
	text, labelled := labels.Lookup(key)
	if !labelled {
		return "", false
	}
	mode, err := ParseMode(text)
	return mode, err == nil
}
