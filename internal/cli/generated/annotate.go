package generated

import (
	"fmt"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

// maxNotKept bounds the sentence about one object, in bytes.
const maxNotKept = 1000

// annotate adds the marks to an object, and returns what it says of the values that are not kept.
func (o *object) annotate(rotate string) (notKept string, err error) {
	if notKept = o.notKept(); notKept != "" {
		o.set("annotations", policy.AnnotationNotKept, notKept)
	}
	m := o.mark()
	if len(m.Groups) == 0 {
		return notKept, nil
	}
	if _, err := mark.Parse(m.String()); err != nil {
		return "", fmt.Errorf("%s: %w", o, err)
	}
	if len(m.Values) > 0 {
		o.set("annotations", policy.AnnotationKeep, keepList(o.annotation(policy.AnnotationKeep), m.Values))
	}
	if rotate != "" {
		o.set("annotations", policy.AnnotationRotate, strings.TrimSpace(o.annotation(policy.AnnotationRotate)+" "+rotate))
	}
	o.set("annotations", policy.AnnotationGenerated, m.String())
	if len(m.Dependants) > 0 {
		o.set("labels", policy.LabelFollowed, "true")
	}
	return notKept, nil
}

func (o *object) mark() *mark.Mark {
	m := &mark.Mark{Version: mark.Version, Dependants: sortedSet(o.dependants)}
	indexes := map[*mark.Group]int{}
	indexOf := func(g *mark.Group) int {
		if _, listed := indexes[g]; !listed {
			indexes[g], m.Groups = len(m.Groups), append(m.Groups, *g)
		}
		return indexes[g]
	}
	if o.pods != nil {
		indexOf(o.pods)
	}
	for _, f := range o.fields {
		switch {
		case f.left != "":
		case f.checksum:
			m.Values = append(m.Values, mark.Value{At: f.at, Parts: []mark.Part{{Group: indexOf(o.pods)}}})
		default:
			value := mark.Describe(f.pieces())
			value.At, value.Base64 = f.at, o.inBase64(f.at)
			for i, p := range f.parts {
				value.Parts[i].Group, value.Parts[i].Form = indexOf(&p.group.Group), p.form(value.Text == "")
			}
			m.Values = append(m.Values, value)
		}
	}
	return m
}

// keepList adds to the chart's own list as many pointers as fit. The mark names them all.
func keepList(list string, values []mark.Value) string {
	listed, _ := policy.ParseKeep(list)
	for _, value := range values {
		longer := strings.TrimPrefix(strings.TrimSpace(list)+","+value.At, ",")
		if _, err := policy.ParseKeep(longer); err == nil && !slices.ContainsFunc(listed, value.Pointer().Within) {
			list = longer
		}
	}
	return list
}

// notKept has a sentence for each reason. A generated key or name stays out of it.
func (o *object) notKept() string {
	var reasons, sentences []string
	pointers := map[string][]string{}
	for _, f := range o.fields {
		if f.left != "" && !slices.Contains(reasons, f.left) {
			reasons = append(reasons, f.left)
		}
		if len(f.texts) > 1 {
			pointers[f.left] = append(pointers[f.left], f.at)
		}
	}
	for _, reason := range reasons {
		what := "a value"
		if len(pointers[reason]) > 0 {
			what = strings.Join(pointers[reason], ", ")
		}
		sentences = append(sentences, fmt.Sprintf("Each render changes %s, as without syncgov: %s.", what, reason))
	}
	return report.Sanitize(strings.Join(sentences, " "), maxNotKept)
}
