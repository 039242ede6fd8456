package generated

import (
	"slices"
	"strings"
)

// compareRenders returns the objects of the first render that differ, or that a pod may read.
func compareRenders(documents []*document, in *Input) ([]*object, error) {
	all, counts := [][]*document{documents}, map[string]int{}
	for _, render := range in.Renders[1:] {
		all = append(all, split(render))
	}
	for i, render := range all {
		for _, d := range render {
			if counts[d.text] == i {
				counts[d.text]++
			}
		}
	}
	for _, d := range slices.Concat(all...) {
		d.fixed = counts[d.text] == len(all)
	}
	if samples(in.Renders).same() {
		// A time that all renders share can hide only in base64. Helm's output is not ours to judge.
		secrets, _ := parse(documents, in.Namespace, func(d *document) bool { return d.kindLine() != "Secret" && d.kindLine() != "" })
		return secrets, nil
	}
	objects, err := parse(documents, in.Namespace, func(d *document) bool { return d.fixed })
	if err != nil {
		return nil, err
	}
	fixed, err := parse(documents, in.Namespace, func(d *document) bool { return !d.fixed || !d.matters(objects) })
	if err != nil {
		return nil, err
	}

	for _, o := range slices.Concat(objects, fixed) {
		o.patches = filter(in.Patches, func(p Patch) bool { return (o.holdsData() || !o.document.fixed) && p.selects(o) })
	}

	copies := map[identity][]*object{}
	for i, render := range all[1:] {
		others, err := parse(render, in.Namespace, func(d *document) bool { return d.fixed })
		if err != nil {
			return nil, err
		}
		for _, other := range others {
			if copies[other.identity] == nil {
				copies[other.identity] = make([]*object, len(all)-1)
			}
			copies[other.identity][i] = other
		}
	}
	for _, o := range objects {
		found := copies[o.identity]
		o.compare(append(found, make([]*object, len(all)-1-len(found))...), in)
	}
	return append(objects, fixed...), nil
}

// matters is false for a fixed document that no pod reads, and that reads none of the changing objects.
// Parsing is most of the cost of a render.
func (d *document) matters(changing []*object) bool {
	kind := d.kindLine()
	if kind == "" || kind == "Secret" || kind == "ConfigMap" {
		return true
	}
	for known := range podTemplates {
		if strings.HasSuffix(known, "/"+kind) {
			return slices.ContainsFunc(changing, func(o *object) bool { return o.holdsData() && mentions(d.text, o.name) })
		}
	}
	return false
}

// mentions is true where text has the name, and not only as a part of a longer one.
func mentions(text, name string) bool {
	continues := func(at int) bool { return at >= 0 && at < len(text) && only(alphanumeric+"-", text[at:at+1]) }
	for from := 0; name != ""; from++ {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		if from += at; !continues(from-1) && !continues(from+len(name)) {
			return true
		}
	}
	return false
}
