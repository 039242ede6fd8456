package keep

import (
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
)

// maxNotKept bounds how much of policy.AnnotationNotKept is repeated, in bytes.
const maxNotKept = 600

// renewedAt is a label, since many charts render empty annotations, which Argo CD then restores.
var renewedAt = rawjson.Pointer{"spec", "template", "metadata", "labels", policy.LabelRenewed}

// marks are what `syncgov helm` said of the live object, and of the new one. One that is missing is empty.
type marks struct {
	before, after *object.Object
	was, is       *mark.Mark
	// byGovernor is true for the write that notes a deletion, or takes the note back.
	byGovernor bool
	// known has a part whose live text was found, by its rendered text.
	known map[string]*part
}

func readMarks(req *rules.Request) *marks {
	return &marks{before: &req.Before, after: &req.After, was: markOf(&req.Before), is: markOf(&req.After), byGovernor: req.FieldManager == ownManager}
}

func markOf(o *object.Object) *mark.Mark {
	if text, marked := o.Annotations.Lookup(policy.AnnotationGenerated); marked {
		if m, err := policy.ParseGenerated(text); err == nil {
			return m
		}
	}
	return new(mark.Mark)
}

// extend adds the marked values for which syncgov.io/keep had no room.
func (m *marks) extend(listed []rawjson.Pointer) []rawjson.Pointer {
	for _, value := range m.is.Values {
		if pointer := value.Pointer(); !slices.ContainsFunc(listed, pointer.Within) {
			listed = append(listed, pointer)
		}
	}
	return listed
}

// Why a group gets new values. Each completes "because".
const (
	certificateDue = "the certificate is due for renewal, or has other names"
	purposeChanged = "the password or text that it is made from changed"
	groupGrew      = "a new object or key shares it, and can only get its value from a new render"
	memberLost     = "an object that shares it was deleted, and comes back with a new one"
)

// outdated says why a group must not stay, or nothing. It goes by the marks alone, so that every
// object of the group gets the same answer.
func (m *marks) outdated(was, is *mark.Group) string {
	switch {
	case was.For != is.For && is.Due != 0:
		return certificateDue
	case was.For != is.For:
		return purposeChanged
	case is.Grew(was):
		return groupGrew
	case !m.byGovernor && len(m.is.Lost) == 0 && slices.ContainsFunc(m.was.Lost, is.Has): // A deploy brings a mark with no list.
		return memberLost
	default:
		return ""
	}
}

func podsGroup(m *mark.Mark) *mark.Group {
	if at := slices.IndexFunc(m.Groups, func(g mark.Group) bool { return g.Pods }); at >= 0 {
		return &m.Groups[at]
	}
	return nil
}

// rollPods restarts the pods where what they read is renewed, and the write brings no new checksum.
func (m *marks) rollPods(result *rules.Result) {
	was, is := podsGroup(m.was), podsGroup(m.is)
	if was == nil || is == nil || m.outdated(was, is) == "" && !rotates(m.before, m.after) || !m.after.Spec.Get("template").IsObject() {
		return
	}
	if stamp := renewedAt.In(m.after.Document); stamp.Exists() && stamp.Raw != renewedAt.In(m.before.Document).Raw {
		return // The write already rolls them, as when the API server shows it a second time.
	}
	newChecksum := func(value mark.Value) bool {
		end := follow(value.Pointer(), m.before, m.after).end()
		return m.is.Groups[value.Parts[0].Group].Pods && end.at[0] == "spec" && end.live.Raw != end.wanted.Raw
	}
	if !slices.ContainsFunc(m.is.Values, newChecksum) {
		result.Patch.Set(m.after.Document, renewedAt, rawjson.Quote(time.Now().UTC().Format("20060102T150405.000Z")))
		result.Notice = ahead(&result.Notice, report.ValuesRotated, is.For, "Restarted the pods, because a generated value that they read is renewed.")
	}
}

// tellNotKept repeats what the renderer left, once. Under Argo CD nobody sees the renderer's own warning.
func (m *marks) tellNotKept(result *rules.Result) {
	if text := m.after.Annotations.Get(policy.AnnotationNotKept); text != "" && text != m.before.Annotations.Get(policy.AnnotationNotKept) {
		result.Notice = ahead(&result.Notice, report.KeepYielded, text, report.Sanitize(text, maxNotKept))
	}
}
