package generated

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/mark"
	"github.com/syncgov/syncgov/internal/policy"
)

// references are the ends of the pointers by which a pod names what it reads.
var references = map[string]string{
	"/secretKeyRef/name": "Secret", "/secretRef/name": "Secret", "/secret/secretName": "Secret", "/secret/name": "Secret",
	"/configMapKeyRef/name": "ConfigMap", "/configMapRef/name": "ConfigMap", "/configMap/name": "ConfigMap",
}

func (o *object) field(at string) *field {
	i, found := slices.BinarySearchFunc(o.fields, at, func(f *field, at string) int { return strings.Compare(f.at, at) })
	if !found {
		return nil
	}
	return o.fields[i]
}

// generatedData lists the fields that a pod can read.
func (o *object) generatedData() []*field {
	return slices.DeleteFunc(slices.Clone(o.fields), func(f *field) bool { return !o.isData(f.at) })
}

// reads lists the Secrets and ConfigMaps of the release that the object's pods refer to.
func (o *object) reads(release []*object) []*object {
	named := map[[2]string]bool{}
	for at, name := range o.scalars {
		for ending, kind := range references {
			if strings.HasSuffix(at, ending) {
				named[[2]string{kind, name}] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(release), func(other *object) bool {
		return other.group != "" || other.namespace != o.namespace || !named[[2]string{other.kind, other.name}]
	})
}

// followReads gives the object a group that changes when its pods should roll. With random checksums,
// that is when they would read anything new. Without, it is when a generated value is renewed.
//
// The checksums stay random, and the webhook keeps them. Where it does not act, and a password
// changes, the pods then roll as they would without syncgov.
func (o *object) followReads(release []*object) {
	checksums := slices.DeleteFunc(slices.Clone(o.fields), func(f *field) bool { return !f.checksum || f.left != "" })
	if len(checksums) == 0 && o.podTemplate() != "/spec/template" || o.whyNotKept() != "" || o.lastingName() != o.String() {
		return
	}
	isFixed := func(other *object) bool { return len(other.generatedData()) == 0 }
	read := o.reads(release)
	named := slices.DeleteFunc(slices.Clone(checksums), func(f *field) bool { return !checksumName.MatchString(f.key()) })
	if len(named) > len(slices.DeleteFunc(slices.Clone(read), isFixed)) {
		// One of them is of something that the pods get in another way.
		read = slices.DeleteFunc(slices.Clone(release), func(other *object) bool { return isFixed(other) && !slices.Contains(read, other) })
	}

	pods, why := &mark.Group{Pods: true}, ""
	var content, certificates []string
	for _, source := range read {
		content = append(content, source.contentDigest())
		for _, f := range source.generatedData() {
			if f.left != "" {
				why = cmp.Or(why, "it may be a checksum of "+source.lastingName()+", which is not kept")
				continue
			}
			for _, p := range f.parts {
				pods.With = append(pods.With, p.group.With...)
				if p.group.hasCertificate() {
					certificates = append(certificates, p.group.For)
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
		content = certificates
	}
	if pods.With = sortedSet(pods.With); len(content) > 0 {
		pods.For = mark.Digest(sortedSet(content)...)
	}
}

// contentDigest stands for the data of a Secret or ConfigMap, with the generated parts left out.
func (o *object) contentDigest() string {
	content := []string{o.String(), o.annotation(policy.AnnotationRotate)}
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
