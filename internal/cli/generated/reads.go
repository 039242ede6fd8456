package generated

import (
	"regexp"
	"slices"
	"strings"
)

// references are the ends of the pointers by which a pod names what it reads.
var references = map[string]string{
	"/secretKeyRef/name": "Secret", "/secretRef/name": "Secret", "/secret/secretName": "Secret", "/secret/name": "Secret",
	"/configMapKeyRef/name": "ConfigMap", "/configMapRef/name": "ConfigMap", "/configMap/name": "ConfigMap",
}

// tellsPods matches the fields in which a pod may be told the name of something to fetch.
var tellsPods = regexp.MustCompile(`/(args|command)/\d+$|/env/\d+/value$|/template/metadata/annotations/`)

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
	return filter(release, func(other *object) bool {
		return other.group == "" && other.namespace == o.namespace && named[[2]string{other.kind, other.name}]
	})
}

// summed adds to reads what else the object's random checksums may be of. No render shows that, and a
// pod can also get a Secret from the API server or an injector. So it is whatever the pods name in
// other ways, and all that comes from a template of the chart that generates data.
func (o *object) summed(release []*object, checksums []*field) []*object {
	read := o.reads(release)
	generating := len(filter(read, (*object).generates))
	named := len(filter(checksums, func(f *field) bool { return checksumName.MatchString(f.key()) }))
	if len(checksums) == 0 || named == 0 && generating == 0 {
		return read
	}
	own := o.document.source()
	template := func(other *object) string {
		if source := other.document.source(); source != own { // No template sums itself.
			return source
		}
		return other.String()
	}
	// One that is not kept would roll these pods with each sync, so it takes some sign that it is theirs.
	meantForOthers := func(other *object) bool {
		return len(checksums) <= generating && slices.ContainsFunc(other.fields, func(f *field) bool { return f.left != "" }) &&
			(other.whyNotKept() != "" || slices.ContainsFunc(release, func(r *object) bool { return slices.Contains(r.reads(release), other) }))
	}
	chart, _, _ := strings.Cut(own, "/templates/")
	templates := map[string]bool{}
	for _, other := range release {
		if other.generates() && (own == "" || strings.HasPrefix(other.document.source(), chart+"/")) && !meantForOthers(other) {
			templates[template(other)] = true
		}
	}
	var told strings.Builder
	for at, text := range o.scalars {
		if tellsPods.MatchString(at) {
			told.WriteString(text + "\n")
		}
	}
	return filter(release, func(other *object) bool {
		return other.holdsData() && (slices.Contains(read, other) || templates[template(other)] || mentions(told.String(), other.name))
	})
}

func (o *object) generates() bool {
	return slices.ContainsFunc(o.fields, func(f *field) bool { return o.isData(f.at) })
}

func filter[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !wanted(each) })
}
