// Package policy turns labels, annotations and configuration into what applies to one object.
// It is pure, and the webhook, the governor and the CLI all use it, so they cannot disagree.
package policy

import (
	"strconv"
	"strings"
)

// Prefix starts every key that syncgov reads or writes.
const Prefix = "syncgov.io/"

// Labels that users set.
const (
	LabelMode      = Prefix + "mode"
	LabelDeadlines = Prefix + "deadlines"
	LabelReplicas  = Prefix + "replicas"
	LabelStorms    = Prefix + "storms"
	LabelProxy     = Prefix + "proxy"
)

// Annotations that users set.
const (
	AnnotationSyncTimeout    = Prefix + "syncTimeout"
	AnnotationOnSyncTimeout  = Prefix + "onSyncTimeout"
	AnnotationRetryLimit     = Prefix + "retryLimit"
	AnnotationRetryBackoff   = Prefix + "retryBackoff"
	AnnotationSupersedeAfter = Prefix + "supersedeAfter"
	AnnotationProtectHooks   = Prefix + "protectHooks"
	AnnotationScaledBy       = Prefix + "scaledBy"
	AnnotationCallTimeout    = Prefix + "callTimeout"
	AnnotationWatchSelectors = Prefix + "watchSelectors"
	AnnotationKeep           = Prefix + "keep"
	AnnotationRotate         = Prefix + "rotate"
)

// AnnotationRecord is where the governor keeps what it remembers of a sync. Its format is in
// docs/annotations.md and must stay readable.
const AnnotationRecord = Prefix + "record"

// maxShown bounds how much of a user's text an error repeats.
const maxShown = 64

// shown quotes a user's text for a message, with control characters escaped.
func shown(text string) string {
	if len(text) > maxShown {
		return strconv.Quote(strings.ToValidUTF8(text[:maxShown], "")) + "..."
	}
	return strconv.Quote(text)
}

// trim drops the spaces, line ends and byte order mark that editors leave around a value.
func trim(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\ufeff", ""))
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// word reduces the spellings of a keyword (Retry, wait-for-update) to one.
func word(text string) string {
	return separators.Replace(strings.ToLower(trim(text)))
}
