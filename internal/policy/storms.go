package policy

import (
	"fmt"
	"time"

	"github.com/syncgov/syncgov/internal/object"
)

// AnnotationChurn is where the webhook counts the deploys in a row that changed each key of a Secret.
const AnnotationChurn = Prefix + "churn"

// Storms says what happens to a reconcile storm on an object.
type Storms string

// The values of LabelStorms.
const (
	StormsOff      Storms = "off"
	StormsReport   Storms = "report"
	StormsThrottle Storms = "throttle"
)

// StormLimits say what counts as a storm, and as a self-heal loop.
type StormLimits struct {
	Limit, HelmRepeats int
	Window             time.Duration
}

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
func ResolveStorms(levels ...object.StringMap) Storms {
	for _, labels := range levels {
		if text, labelled := labels.Lookup(LabelStorms); labelled {
			if storms, err := ParseStorms(text); err == nil {
				return storms
			}
		}
	}
	return StormsOff
}
