package keep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
)

// Bounds of what a message repeats, in bytes.
const (
	maxListed = 300
	maxName   = 100
)

var podAnnotationsAt = rawjson.Pointer{"spec", "template", "metadata", "annotations"}

func keptNotice(kept []rawjson.Pointer) report.Notice {
	rest := fmt.Sprintf(" the live value of %s. To let a new one through, give %s a value that it has not had, in the same write.",
		list(kept), policy.AnnotationRotate)
	if slices.ContainsFunc(kept, isChecksum) {
		rest += " A kept checksum rolls no pods for a real change either; compute it without the random values instead."
	}
	return report.Notice{Reason: report.ValuesKept, Message: "Kept" + rest, AuditMessage: "Would keep" + rest}
}

func isChecksum(pointer rawjson.Pointer) bool {
	return pointer.Within(podAnnotationsAt) && strings.Contains(pointer[len(pointer)-1], "checksum")
}

func rotatedNotice(rotated []rawjson.Pointer, rotation string) report.Notice {
	return report.Notice{Reason: report.ValuesRotated, Occasion: digest(rotation), Message: fmt.Sprintf(
		"Let a new value of %s through, because %s changed to %q.", list(rotated), policy.AnnotationRotate, report.Sanitize(rotation, maxName))}
}

func issuedNotice(issued []rawjson.Pointer, issuer string) report.Notice {
	return report.Notice{Reason: report.KeepYielded, Message: fmt.Sprintf(
		"Let %s change %s: it issues this value, and would try again without end. %s still holds against other writers.",
		report.Sanitize(issuer, maxName), list(issued), policy.AnnotationKeep)}
}

func releasedNotice(released release, kept *report.Notice) report.Notice {
	return ahead(kept, released.reason, released.why, fmt.Sprintf("Let a new value of %s through, because %s.", list(released.pointers), released.why))
}

func partedReason(other rawjson.Pointer) string {
	return fmt.Sprintf("the live one would not match the new %s. List a key, its certificate and its CA together in %s",
		list([]rawjson.Pointer{other}), policy.AnnotationKeep)
}

func displacedNotice(displaced []rawjson.Pointer, kept *report.Notice) report.Notice {
	return ahead(kept, report.KeepYielded, list(displaced), fmt.Sprintf(
		"Did not keep %s: the live value does not fit the rest of this write, which the API server could then refuse.", list(displaced)))
}

// howToRotate is for values that `syncgov helm` marked. It marks each object of the release.
const howToRotate = "give the Helm value syncgovHelm.rotate a value that it has not had"

func keptGeneratedNotice(kept []rawjson.Pointer) report.Notice {
	rest := fmt.Sprintf(" what the chart generated in %s. To renew it, %s.", list(kept), howToRotate)
	return report.Notice{Reason: report.ValuesKept, Message: "Kept" + rest, AuditMessage: "Would keep" + rest}
}

// reformedNotice has a reason that asks for attention. A database may have stored the live value, so it stays.
func reformedNotice(reformed []rawjson.Pointer, kept *report.Notice) report.Notice {
	return ahead(kept, report.KeepYielded, "form "+list(reformed), fmt.Sprintf(
		"The chart now generates %s with another length or alphabet, which applies only once you renew it.", list(reformed)))
}

func refusedNotice(why string) report.Notice {
	return report.Notice{Reason: report.KeepYielded, Occasion: why, Message: fmt.Sprintf(
		"%s. To renew all that the chart generates, %s; to deploy as without syncgov, set syncgovHelm.enabled=false.", why, howToRotate)}
}

// ahead puts a message before what there is already to say of the same write, if anything.
func ahead(rest *report.Notice, reason report.Reason, occasion, message string) report.Notice {
	return report.Notice{
		Reason: reason, Occasion: occasion,
		Message: strings.TrimSpace(message + " " + rest.Message), AuditMessage: strings.TrimSpace(message + " " + rest.AuditMessage),
	}
}

func unknownWarning(unknown []rawjson.Pointer) string {
	return fmt.Sprintf("%s: the object has no %s. A / inside a key is written ~1.", policy.AnnotationKeep, list(unknown))
}

func list(pointers []rawjson.Pointer) string {
	return report.Sanitize(rawjson.Join(pointers), maxListed)
}
