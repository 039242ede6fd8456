package policy

import (
	"fmt"

	"github.com/syncgov/syncgov/internal/object"
)

// Mode says how far syncgov may go with an object.
type Mode string

// The values of LabelMode.
const (
	Enforce Mode = "enforce"
	Audit   Mode = "audit"
	Off     Mode = "off"
)

// OffSpellings are the label values for Off that selectors filter out in the API server.
// YAML reads an unquoted off as false, which a template then renders as "false".
var OffSpellings = []string{"off", "Off", "OFF", "false"}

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

// Narrow applies the mode label of a nearer level: a namespace after the chart, an object after
// its namespace. The nearest wins, except that Off is final.
func (m Mode) Narrow(labels object.Marks) Mode {
	text, labelled := labels.Lookup(LabelMode)
	if m == Off || !labelled {
		return m
	}
	if nearer, err := ParseMode(text); err == nil {
		return nearer
	}
	return m
}

// Storms says what happens to a reconcile storm on an object.
type Storms string

// The values of LabelStorms.
const (
	StormsOff      Storms = "off"
	StormsReport   Storms = "report"
	StormsThrottle Storms = "throttle"
)

// ParseStorms reads the value of LabelStorms.
func ParseStorms(text string) (Storms, error) {
	switch storms := Storms(word(text)); storms {
	case StormsOff, StormsReport, StormsThrottle:
		return storms, nil
	case "false":
		return StormsOff, nil
	}
	return "", fmt.Errorf("%s is not a storm setting; write report, throttle or off", shown(text))
}

// ResolveStorms takes the first valid label, nearest level first. Without one, detection is off.
func ResolveStorms(levels ...object.Marks) Storms {
	for _, labels := range levels {
		if text, labelled := labels.Lookup(LabelStorms); labelled {
			if storms, err := ParseStorms(text); err == nil {
				return storms
			}
		}
	}
	return StormsOff
}
