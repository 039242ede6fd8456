package keep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
)

// generatedPlan is what a write does to the marked values.
type generatedPlan struct {
	values []*value
	// renewed says why, for each group that gets the write's values.
	renewed map[*mark.Group]string
	// refusal, if set, says why the write can neither be kept nor let through.
	refusal string
}

// decide finds the live text of each generated part, and the groups that are renewed.
func (m *marks) decide(listed []rawjson.Pointer, now time.Time) generatedPlan {
	plan := generatedPlan{renewed: map[*mark.Group]string{}}
	if !m.before.Exists() {
		return plan
	}
	plan.values = m.values(listed)
	parts := map[*mark.Group][]*part{}
	for _, v := range plan.values {
		for _, p := range v.parts {
			parts[p.group] = append(parts[p.group], p)
		}
	}
	for i := range m.is.Groups {
		group := &m.is.Groups[i]
		why, refusal := m.judge(group, parts[group], now)
		if why != "" {
			plan.renewed[group] = why
		}
		plan.refusal = cmp.Or(plan.refusal, refusal)
	}
	m.shareWithin(plan.values)
	for _, v := range plan.values {
		plan.refusal = cmp.Or(plan.refusal, m.settle(v, plan.renewed))
	}
	if policy.Rotation(m.before.Annotations) != policy.Rotation(m.after.Annotations) && plan.refusal != "" {
		// The refused write was the first with marks, so the rotation that follows does not count as one.
		for _, v := range plan.values {
			v.outcome, v.lost = v.wanted, false
		}
		plan.refusal = ""
	}
	return plan
}

func (m *marks) judge(group *mark.Group, parts []*part, now time.Time) (renewed, refusal string) {
	if group.Pods {
		// With no record, what the pods read may be changing in this very deploy.
		if was := podsGroup(m.was); was == nil || m.outdated(was, group) != "" {
			return "what the pods read may have changed", ""
		}
		return "", ""
	}
	for _, p := range parts {
		if p.was == nil {
			continue
		}
		renewed = m.outdated(p.was, group)
		if renewed == purposeChanged && !slices.ContainsFunc(parts, func(p *part) bool { return p.wanted != p.live }) {
			return "", sentLive(p.of)
		}
		if renewed != "" {
			return renewed, ""
		}
	}
	return judgeCertificates(group, parts, now)
}

func sentLive(v *value) string {
	return fmt.Sprintf("The chart changes %s, but this write brings the live value, as Argo CD does under RespectIgnoreDifferences=true. Remove that option", list([]rawjson.Pointer{v.at}))
}

// settle works out the text that is stored, and returns the reason if there is none.
func (m *marks) settle(v *value, renewed map[*mark.Group]string) (refusal string) {
	isRenewed := func(p *part) bool { return renewed[p.group] != "" }
	switch {
	case v.fits:
		pieces := mark.Pieces{Fixed: v.pieces.Fixed}
		for _, p := range v.parts {
			if isRenewed(p) || p.live == "" {
				pieces.Parts = append(pieces.Parts, p.wanted)
			} else {
				pieces.Parts = append(pieces.Parts, p.live)
			}
		}
		v.outcome = pieces.Join()
	case v.wanted == v.live && v.record != nil && v.record.Text != v.Text && v.recordFits:
		return sentLive(v)
	default: // Someone edited it by hand, or a tool did after Helm.
		v.outcome = m.replaceKnown(v.wanted, renewed)
		return ""
	}

	missing := slices.IndexFunc(v.parts, func(p *part) bool { return p.live == "" && !isRenewed(p) })
	switch {
	case missing < 0 || !v.unexplained:
	case v.isBare() && !slices.ContainsFunc(v.parts, isRenewed):
		v.outcome = v.live
	case v.parts[missing].group.Shared():
		return fmt.Sprintf("Cannot find the generated part in the live %s, and a new one would not match its copies in other objects", list([]rawjson.Pointer{v.at}))
	default:
		v.lost = true
	}
	return ""
}

// covers is true for a pointer that the marks decide on.
func (plan *generatedPlan) covers(pointer rawjson.Pointer) bool {
	return slices.ContainsFunc(plan.values, func(v *value) bool { return slices.Equal(v.at, pointer) })
}

// settles is true for one that does not simply get its live value back.
func (plan *generatedPlan) settles(pointer rawjson.Pointer) bool {
	return slices.ContainsFunc(plan.values, func(v *value) bool { return slices.Equal(v.at, pointer) && v.outcome != v.live })
}

// apply writes the texts that mix live and new, and says what happened. held are already put back.
func (plan *generatedPlan) apply(held []rawjson.Pointer, after *object.Object, result *rules.Result) {
	kept := slices.Clone(held)
	var lost []rawjson.Pointer
	passed := map[string][]rawjson.Pointer{}
	for _, v := range plan.values {
		if v.outcome != v.live && v.outcome != v.wanted {
			result.Patch.Set(after.Document, v.at, rawjson.Quote(v.Encode(v.outcome)))
			kept = append(kept, v.at)
		}
		if v.lost {
			lost = append(lost, v.at)
		}
		if at := slices.IndexFunc(v.parts, func(p *part) bool { return plan.renewed[p.group] != "" }); at >= 0 && v.outcome != v.live {
			why := plan.renewed[v.parts[at].group]
			passed[why] = append(passed[why], v.at)
		}
	}
	if len(kept) > 0 && !slices.ContainsFunc(kept, func(pointer rawjson.Pointer) bool { return !plan.covers(pointer) }) {
		result.Notice = keptGeneratedNotice(kept)
	}
	for _, why := range slices.Sorted(maps.Keys(passed)) {
		reason := report.ValuesRotated
		if why == groupGrew || why == memberLost {
			reason = report.KeepYielded
		}
		result.Notice = releasedNotice(release{pointers: passed[why], why: why, reason: reason}, &result.Notice)
	}
	if len(lost) > 0 {
		result.Notice = releasedNotice(release{pointers: lost, why: "the generated part could not be found in the live one", reason: report.KeepYielded}, &result.Notice)
	}
}
