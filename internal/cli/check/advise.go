package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// generated is a value that differs between two renders.
type generated struct {
	value
	// blocker belongs with it and cannot be kept. partner belongs with it, and is in another object.
	blocker, partner *value
}

// changed is an object with its generated values.
type changed struct {
	keeping
	values []*generated
}

const unnameable = "syncgov.io/keep cannot name that"

func changedIn(k keeping, differences []difference) changed {
	c := changed{keeping: k}
	for _, d := range differences {
		v := k.value(d.pointer, d.at, d.content)
		// The annotation cannot spell a key that has a comma or a space.
		if parsed, err := policy.ParseKeep(v.pointer.String()); !v.kept && (err != nil || !slices.Equal(parsed[0], v.pointer)) {
			v.obstacle = unnameable
		}
		c.values = append(c.values, &generated{value: v})
	}
	return c
}

// link spreads from each value that cannot be kept to all that belong with it, also by way of others.
func link(changes []changed) {
	var all, blocked []*generated
	for _, c := range changes {
		all = append(all, c.values[:min(len(c.values), maxValues-len(all))]...)
	}
	for _, v := range all {
		if v.obstacle != "" {
			v.blocker, blocked = &v.value, append(blocked, v)
		}
		if i := slices.IndexFunc(all, func(other *generated) bool {
			return other.place.Object != v.place.Object && v.material.BelongsWith(other.material)
		}); i >= 0 {
			v.partner = &all[i].value
		}
	}
	for ; len(blocked) > 0; blocked = blocked[1:] {
		for _, v := range all {
			if v.blocker == nil && v.belongsWith(&blocked[0].value) {
				v.blocker, blocked = blocked[0].blocker, append(blocked, v)
			}
		}
	}
}

// advise gives one finding for each cure that the values need.
func (c changed) advise(coverage *policy.Coverage) (findings []Finding) {
	var cures []string
	var keepable []*generated
	needing := map[string][]*generated{}
	for _, v := range c.values {
		switch cure := v.otherCure(); {
		case cure != "":
			if needing[cure] = append(needing[cure], v); len(needing[cure]) == 1 {
				cures = append(cures, cure)
			}
		case !v.kept:
			keepable = append(keepable, v)
		}
	}
	for _, cure := range cures {
		finding := describe(needing[cure])
		finding.Message += " " + cure
		findings = append(findings, finding)
	}
	if len(keepable) > 0 {
		findings = append(findings, c.adviseKeep(keepable, coverage))
	}
	return findings
}

// otherCure is empty where syncgov.io/keep is the cure.
func (v *generated) otherCure() string {
	switch {
	case v.obstacle == hookObstacle:
		return "A hook is created anew each time, so syncgov.io/keep cannot help; set it in the chart's values."
	case v.obstacle == unnameable:
		return unnameable + "; set it in the chart's values."
	case v.obstacle != "":
		return fmt.Sprintf("It cannot be kept, since %s, and so neither can what belongs with it. %s", v.obstacle, setInValues)
	case v.blocker != nil:
		return fmt.Sprintf("Do not keep that: it belongs with %s, which cannot be kept, so they would stop matching. %s", v.blocker, setInValues)
	case isChecksum(v.pointer) && !v.kept:
		return "Each deploy restarts the pods. Compute it from values that are not random, or render with syncgov helm; " +
			"if you keep it by hand, a real change no longer restarts them."
	default:
		return ""
	}
}

func (c changed) adviseKeep(keepable []*generated, coverage *policy.Coverage) Finding {
	own, _ := c.metadata(&coverage.ExtraKinds)
	finding := describe(keepable)
	if finding.Keep = keepValue(policy.Kept(own.Annotations), keepable); finding.Keep == "" {
		finding.Message += " That is more than syncgov.io/keep can name. Are both renders of the same chart and values?"
		return finding
	}
	if i := slices.IndexFunc(keepable, func(v *generated) bool { return v.partner != nil }); i >= 0 {
		finding.Message += fmt.Sprintf(" It belongs with %s, and only a render through syncgov helm renews two objects together. "+
			"By hand, keep both, and rotate both before a certificate is due or gets a new name.", keepable[i].partner)
	}
	if origin := coverage.Excludes(policy.Keep, c.Namespace, nil); origin == policy.FromKubeSystem {
		finding.Message += fmt.Sprintf(" Set the chart value %s to true.", origin)
	} else if origin != "" {
		finding.Keep = ""
		finding.Message += fmt.Sprintf(" The webhook sees no writes in %s, so syncgov.io/keep cannot help; set it in the chart's values.", c.Namespace)
		return finding
	}
	if coverage.Works(policy.AnnotationKeep, own.Resource) {
		finding.Message += fmt.Sprintf(" Annotate it with %s: %s", policy.AnnotationKeep, finding.Keep)
	} else {
		finding.Message += fmt.Sprintf(" Add %s to the chart value keep.kinds, and annotate it with %s: %s", policy.KindEntry(own.Resource), policy.AnnotationKeep, finding.Keep)
	}
	return finding
}

// isChecksum is true for the annotation of a pod template by which charts restart pods when a Secret changes.
func isChecksum(pointer rawjson.Pointer) bool {
	last := len(pointer) - 1
	return last >= 3 && slices.Equal(pointer[last-3:last], []string{"template", "metadata", "annotations"}) && strings.Contains(pointer[last], "checksum")
}

func describe(differences []*generated) Finding {
	finding := differences[0].place
	for _, d := range differences {
		finding.Pointers = append(finding.Pointers, d.pointer.String())
	}
	listed := strings.Join(finding.Pointers[:min(len(differences), policy.MaxKeepPointers)], ", ")
	if more := len(differences) - policy.MaxKeepPointers; more > 0 {
		listed += fmt.Sprintf(" and %d more", more)
	}
	finding.Message = "the renders differ in " + listed + "."
	return finding
}

// keepValue adds to what the object keeps already. It is empty where that would pass the annotation's limits.
func keepValue(kept []rawjson.Pointer, differences []*generated) string {
	var texts []string
	for _, pointer := range kept {
		texts = append(texts, pointer.String())
	}
	for _, d := range differences {
		if text := d.pointer.String(); !slices.Contains(texts[:len(kept)], text) {
			texts = append(texts, text)
		}
	}
	value := strings.Join(texts, ",")
	if _, err := policy.ParseKeep(value); err != nil {
		return ""
	}
	return value
}
