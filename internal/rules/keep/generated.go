package keep

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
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
	m.shareWithin(plan.values)
	for i := range m.is.Groups {
		group := &m.is.Groups[i]
		why, refusal := m.judge(group, parts[group], now)
		if why != "" {
			plan.renewed[group] = why
		}
		plan.refusal = cmp.Or(plan.refusal, refusal)
	}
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
		if p.was.For != group.For && !slices.ContainsFunc(parts, func(p *part) bool { return p.wanted != p.live }) {
			return "", sentLive(p.of)
		}
		if renewed != "" {
			return renewed, ""
		}
	}
	if renewed, refusal = judgeCertificates(group, parts, now); renewed != "" || refusal != "" {
		return renewed, refusal
	}
	missing := slices.IndexFunc(parts, func(p *part) bool { return p.live == "" && (p.of.live == "" || !p.of.isBare()) })
	switch {
	case missing < 0 || !slices.ContainsFunc(parts, func(p *part) bool { return p.live != "" }):
		return "", ""
	case group.Shared():
		return "", notFound(parts[missing].of)
	default:
		return groupGrew, ""
	}
}

func notFound(v *value) string {
	return fmt.Sprintf("Found no live text for the generated part of %s, and a new one would not match its copies in other objects", list([]rawjson.Pointer{v.at}))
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
		return notFound(v)
	default:
		v.lost = true
	}
	return ""
}
