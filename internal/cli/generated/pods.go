package generated

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/policy"
)

func (o *object) field(at string) *field {
	i, found := slices.BinarySearchFunc(o.fields, at, func(f *field, at string) int { return strings.Compare(f.at, at) })
	if !found {
		return nil
	}
	return o.fields[i]
}

// followReads gives the object a group that changes when its pods should roll. With random checksums,
// that is when they would read anything new. Without, it is when a generated value is renewed.
//
// The checksums stay random, and the webhook keeps them. Where it does not act, and a password
// changes, the pods then roll as they would without syncgov.
func (o *object) followReads(release []*object, key string) {
	checksums := filter(o.fields, func(f *field) bool { return f.checksum && f.left == "" })
	if len(checksums) == 0 && o.podTemplate() != "/spec/template" || o.whyNotKept() != "" || o.lastingName() != o.String() {
		return
	}
	read := o.summed(release, checksums)
	pods, why := &mark.Group{Pods: true}, ""
	var content, purposes []string
	for _, source := range read {
		content = append(content, source.contentDigest())
		if source.lastingName() != source.String() {
			why = cmp.Or(why, "it may be a checksum of "+source.lastingName()+" whose name is generated")
		}
		for _, f := range filter(source.fields, func(f *field) bool { return source.isData(f.at) }) {
			if f.left != "" {
				why = cmp.Or(why, "it may be a checksum of "+source.lastingName()+", which is not kept")
				continue
			}
			for _, p := range f.parts {
				pods.With = append(pods.With, p.group.With...)
				if p.group.For != "" {
					purposes = append(purposes, p.group.For)
				}
				for _, holder := range p.group.objects() {
					holder.addDependant(o)
				}
			}
		}
	}
	if len(pods.With) == 0 {
		why = cmp.Or(why, restartsPods)
	} else {
		o.pods = pods
	}
	for _, f := range checksums {
		f.left = why
	}
	if why != "" || len(checksums) == 0 {
		content = purposes
	}
	if pods.With = sortedSet(pods.With); len(content) > 0 {
		// The chart's own checksum is salted by the password in it. Without a key, whoever reads the
		// workload could test guesses of what the user set.
		pods.For = mark.Digest(append(sortedSet(content), key)...)
	}
}

// contentDigest stands for the data of a Secret or ConfigMap, with the generated parts left out.
func (o *object) contentDigest() string {
	content := []string{o.String(), o.annotation(policy.AnnotationRotate)}
	for _, p := range filter(o.patches, Patch.setsData) {
		content = append(content, p.Path, p.Value)
	}
	for _, at := range slices.Sorted(maps.Keys(o.scalars)) {
		switch f := o.field(at); {
		case !o.isData(at):
		case f == nil:
			content = append(content, at, o.scalars[at])
		default:
			content = append(content, at, mark.Digest(f.fixed...))
			for _, p := range f.parts {
				content = append(content, p.group.For)
			}
		}
	}
	return mark.Digest(content...)
}

// addDependant notes an object that must follow if this one is deleted and comes back with new values.
func (o *object) addDependant(other *object) {
	if other != o && o.holdsData() && other.namespace == o.namespace {
		o.dependants = append(o.dependants, other.String())
	}
}
