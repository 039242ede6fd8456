package generated

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Reasons to leave a value as it would be without syncgov, which several steps give.
const (
	generatedName = "its name is generated"
	unclearText   = "the fixed text in it cannot be told from the generated"
	restartsPods  = "it may be there to restart the pods"
)

// field is a scalar that is not the same in all renders.
type field struct {
	object *object
	at     string
	texts  samples
	*shape
	// checksum is true for a digest that is there to roll pods. It has no shape.
	checksum bool
	// left says why the value is not kept, or nothing.
	left string
}

var (
	checksumName = regexp.MustCompile(`(?i)sum|hash|sha[-_]?\d|digest`)
	restartName  = regexp.MustCompile(`(?i)roll[-_]?me|random`)
	envValue     = regexp.MustCompile(`^/spec/(containers|initContainers)/\d+/env/\d+/value$`)
)

// compare fills in the fields of an object from its copies in the other renders, of which any may be nil.
func (o *object) compare(copies []*object, in *Input) {
	paired := !slices.Contains(copies, nil)
	for _, at := range slices.Sorted(maps.Keys(o.scalars)) {
		f := &field{object: o, at: at, texts: samples{o.scalars[at]}}
		for _, other := range copies {
			if other != nil {
				if text, exists := other.scalars[at]; exists {
					f.texts = append(f.texts, text)
				}
			}
		}
		switch {
		case !paired && strings.Contains(in.Renders[len(copies)], f.texts[0]):
			continue
		case !paired:
			f.left = generatedName
		case len(f.texts) <= len(copies):
			f.left = "its key is generated"
		case f.texts.same():
			continue
		default:
			f.examine(in)
		}
		if f.left != "" && !f.checksum {
			f.addOpaque()
		}
		o.fields = append(o.fields, f)
	}
}

func (f *field) examine(in *Input) {
	if f.left = f.object.whyNotKept(); f.isChecksum() {
		f.checksum = true
		return
	}
	f.shape = shapeOf(f.texts)
	f.passOtherTimes(in.Started)
	metadata, isMetadata := strings.CutPrefix(f.at, "/metadata/")
	switch template := f.object.podTemplate(); {
	case f.left != "":
	case slices.ContainsFunc(f.object.patches, func(p Patch) bool { return p.overwrites(f) }):
		f.left = "a Kustomize patch sets it, and the chart's values should instead"
	case f.unclear || f.reordered(f.texts):
		f.left = unclearText
	case len(f.parts) == 0:
		f.left = "it may be an expiry date"
	case f.object.isData(f.at), f.at == "/spec/caBundle", f.isEnv():
	case isMetadata && (strings.HasPrefix(metadata, "annotations/") || strings.HasPrefix(metadata, "labels/")) && !strings.HasPrefix(f.key(), policy.Prefix):
	case template != "" && strings.HasPrefix(f.at, template+"/"):
		f.left = restartsPods
	default:
		f.left = "syncgov keeps no generated value in this field"
	}
}

// addOpaque lets a value that is not kept take with it whatever it has a copy of.
func (f *field) addOpaque() {
	if f.shape == nil {
		f.shape = new(shape)
	}
	f.parts = append(f.parts, &part{kind: opaque, texts: f.texts})
}

func (f *field) pointer() rawjson.Pointer {
	pointer, _ := rawjson.ParsePointer(f.at)
	return pointer
}

// key is the name of the label, annotation or variable.
func (f *field) key() string {
	if f.isEnv() {
		return f.object.scalars[strings.TrimSuffix(f.at, "value")+"name"]
	}
	return strings.ReplaceAll(f.at[strings.LastIndex(f.at, "/")+1:], "~1", "/")
}

func (f *field) isEnv() bool {
	template := f.object.podTemplate()
	rest, inside := strings.CutPrefix(f.at, template)
	return template != "" && inside && envValue.MatchString(rest)
}

// isChecksum goes by the value on a pod template, where any key will do, and also by the key elsewhere.
func (f *field) isChecksum() bool {
	const minUnnamed = 8
	texts := f.texts
	if decoded := texts.each(decode); decoded.all(func(text string) bool { return len(text) >= minUnnamed && only(hex, text) }) {
		texts = decoded
	}
	if !texts.all(func(text string) bool {
		text = strings.TrimPrefix(strings.TrimSpace(text), "sha256:")
		return len(text) >= minCommon && only(hex, text)
	}) || isClock(texts) || restartName.MatchString(f.key()) {
		return false
	}
	parent := f.at[:strings.LastIndex(f.at, "/")]
	switch named := checksumName.MatchString(f.key()); {
	case f.isEnv():
		return strings.Contains(strings.ToLower(f.key()), "checksum")
	case !strings.HasSuffix(parent, "nnotations") && !strings.HasSuffix(parent, "/metadata/labels"): // Also podAnnotations.
		return false
	default:
		return named || !strings.HasPrefix(parent, "/metadata/") && len(texts[0]) >= minUnnamed && !only(digits, strings.Join(texts, ""))
	}
}
