package generated

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncgov/syncgov/internal/mark"
	kube "github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// podTemplates says where each kind that the webhook sees has its pod template, if it has one.
var podTemplates = map[string]string{
	"/Secret": "", "/ConfigMap": "", "apiregistration.k8s.io/APIService": "",
	"apps/Deployment": "/spec/template", "apps/StatefulSet": "/spec/template", "apps/DaemonSet": "/spec/template",
	"argoproj.io/Rollout": "/spec/template", "batch/CronJob": "/spec/jobTemplate/spec/template",
}

// identity pairs an object with itself in another render.
type identity struct {
	group, kind, namespace, name string
	// repeat tells apart objects that are rendered twice.
	repeat int
}

// object is one manifest of a render.
type object struct {
	identity
	document *document
	node     *yaml.Node
	// scalars are by the pointers under which the API server stores them, and decoded.
	scalars map[string]string
	// fields are the scalars that are not the same in all renders.
	fields []*field
	// patches are those that select it.
	patches []Patch
	// pods stands for what the object's pods read, if anything of that is kept.
	pods *mark.Group
	// dependants are named as in a mark.
	dependants []string
}

func newObject(d *document, node *yaml.Node, scalars map[string]string, namespace string) *object {
	o := &object{document: d, node: node, scalars: scalars}
	o.kind, o.name, o.namespace = scalars["/kind"], scalars["/metadata/name"], cmp.Or(scalars["/metadata/namespace"], namespace)
	if group, _, grouped := strings.Cut(scalars["/apiVersion"], "/"); grouped {
		o.group = group
	}
	if o.kind == "APIService" { // The webhook takes it so too.
		o.namespace = scalars["/spec/service/namespace"]
	}
	for at, value := range scalars {
		if o.inBase64(at) {
			scalars[at] = cmp.Or(decode(value), value)
		}
	}
	for _, at := range slices.Collect(maps.Keys(scalars)) {
		if key, plain := strings.CutPrefix(at, "/stringData/"); plain && o.is("Secret") {
			scalars["/data/"+key] = scalars[at]
			delete(scalars, at)
		}
	}
	return o
}

func (o *object) String() string {
	return o.kind + "/" + cmp.Or(o.name, o.scalars["/metadata/generateName"])
}

func (o *object) is(kind string) bool { return o.group == "" && o.kind == kind }

func (o *object) holdsData() bool { return o.is("Secret") || o.is("ConfigMap") }

func (o *object) member() string { return mark.Member(o.kind, o.name) }

func (o *object) inBase64(at string) bool {
	return o.is("Secret") && strings.HasPrefix(at, "/data/") || o.is("ConfigMap") && strings.HasPrefix(at, "/binaryData/") || strings.HasSuffix(at, "/caBundle")
}

func (o *object) isData(at string) bool {
	return o.holdsData() && (strings.HasPrefix(at, "/data/") || strings.HasPrefix(at, "/binaryData/"))
}

func (o *object) annotation(key string) string {
	return o.scalars[rawjson.Pointer{"metadata", "annotations", key}.String()]
}

func (o *object) annotations() (pairs kube.StringMap) {
	for at, value := range o.scalars {
		if key, isAnnotation := strings.CutPrefix(at, "/metadata/annotations/"); isAnnotation {
			pairs = append(pairs, kube.Pair{Key: strings.ReplaceAll(key, "~1", "/"), Value: value})
		}
	}
	return pairs
}

// podTemplate is empty for a kind that has none, or that the webhook does not see.
func (o *object) podTemplate() string { return podTemplates[o.group+"/"+o.kind] }

// isTest is true for what only `helm test` runs.
func (o *object) isTest() bool { return strings.HasPrefix(o.annotation("helm.sh/hook"), "test") }

// whyNotKept says why no value of the object can be kept, or nothing.
func (o *object) whyNotKept() string {
	_, seen := podTemplates[o.group+"/"+o.kind]
	mode := strings.ToLower(o.scalars[rawjson.Pointer{"metadata", "labels", policy.LabelMode}.String()])
	switch options := o.annotation("argocd.argoproj.io/sync-options"); {
	case o.name == "":
		return generatedName
	case policy.RecreatedHook(o.annotations()):
		return "it is a hook, which each sync creates anew"
	case strings.Contains(options, "Replace=true") && strings.Contains(options, "Force=true"):
		return "each sync deletes it and creates it anew"
	case o.group == "admissionregistration.k8s.io":
		return "the API server shows no webhook configuration to a webhook"
	case !seen:
		return "syncgov keeps no generated value in this kind"
	case mode != "" && mode != "enforce":
		return "its label " + policy.LabelMode + " turns syncgov off"
	default:
		return ""
	}
}

// parse reads the objects of a render, but for those that skip names.
func parse(documents []*document, namespace string, skip func(*document) bool) (objects []*object, err error) {
	repeats := map[identity]int{}
	for _, d := range documents {
		if strings.HasPrefix(d.text, "---") && strings.Count(d.text, "\n") <= 1 || skip(d) {
			continue
		}
		found, err := d.objects(namespace)
		if err != nil {
			return nil, err
		}
		for _, o := range slices.DeleteFunc(found, (*object).isTest) {
			first := o.identity
			o.repeat = repeats[first]
			repeats[first]++
			objects = append(objects, o)
		}
	}
	return objects, nil
}
