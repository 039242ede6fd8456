package keep

import (
	"maps"
	"slices"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
)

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
	var lost, reformed []rawjson.Pointer
	passed := map[string][]rawjson.Pointer{}
	for _, v := range plan.values {
		if v.outcome != v.live && v.outcome != v.wanted {
			result.Patch.Set(after.Document, v.at, rawjson.Quote(v.Encode(v.outcome)))
			kept = append(kept, v.at)
		}
		if v.outcome != v.wanted && slices.ContainsFunc(v.parts, func(p *part) bool { return p.reformed && plan.renewed[p.group] == "" }) {
			reformed = append(reformed, v.at)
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
	if len(reformed) > 0 {
		result.Notice = reformedNotice(reformed, &result.Notice)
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
