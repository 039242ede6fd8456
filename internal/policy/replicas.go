package policy

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/syncgov/syncgov/internal/object"
)

const (
	maxScalers = 8
	// maxManagerName is the API server's limit.
	maxManagerName = 128
)

// What the webhook writes on a workload whose count it has kept.
const (
	// AnnotationDeferred holds the count that was asked for. Its format is in docs/annotations.md and must stay readable.
	AnnotationDeferred = Prefix + "deferred"
	// LabelDeferred lets the governor watch only the workloads that have one.
	LabelDeferred = Prefix + "hasDeferred"
)

// ParseScaledBy reads the names of field managers, separated by commas or line ends.
func ParseScaledBy(text string) ([]string, error) {
	var managers []string
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		switch name := trim(field); {
		case name == "":
		case len(name) > maxManagerName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
			return nil, fmt.Errorf("%s is not the name of a field manager, which has at most %d printable characters", shown(name), maxManagerName)
		case len(managers) == maxScalers:
			return nil, fmt.Errorf("it names more than %d field managers", maxScalers)
		default:
			managers = append(managers, name)
		}
	}
	if len(managers) == 0 {
		return nil, errors.New("it names no field manager; write one such as kube-downscaler, as kubectl get --show-managed-fields shows it")
	}
	return managers, nil
}

// ScaledBy returns the field managers that a workload's annotations name. An invalid value names none.
func ScaledBy(annotations object.StringMap) []string {
	text, set := annotations.Lookup(AnnotationScaledBy)
	if !set {
		return nil
	}
	managers, _ := ParseScaledBy(text)
	return managers
}
