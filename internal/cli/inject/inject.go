// Package inject puts the sidecar into manifests, as the webhook puts it into pods.
package inject

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/sidecar"
)

const (
	maxNote   = 1000
	automount = "automountServiceAccountToken"
)

// Options say which pods get which sidecar.
type Options struct {
	Image policy.Image
	// Selector matches the labels of pods. Nil means those that ask by their label, or all if none does.
	Selector labels.Selector
}

// Result is an injection that is known to work, and can be written.
type Result struct {
	// Notes has a line for each pod that was chosen.
	Notes []string

	file    input.File
	options Options
	// tokenless are the ServiceAccounts in the file that ask for no token to be mounted.
	tokenless map[types.NamespacedName]bool
	changed   []candidate
}

// candidate is a Pod, or an object with a pod template, that may get the sidecar.
type candidate struct {
	json                 string
	line, document, item int
	labelled             bool
}

// Manifests finds every error before anything is written, so that no pipe applies half of a file.
func Manifests(file input.File, options Options) (*Result, error) {
	if file.Blank() {
		return nil, fmt.Errorf("%s: the input is empty", file.Name)
	}
	r := &Result{file: file, options: options, tokenless: map[types.NamespacedName]bool{}}
	chosen, err := r.scan()
	switch {
	case err != nil:
		return nil, err
	case options.Selector != nil && len(chosen) == 0:
		return nil, fmt.Errorf("no pod or pod template matches the selector %s", options.Selector)
	case len(chosen) == 0:
		r.Notes = []string{"No pod or pod template was chosen, so nothing is changed."}
	case options.Selector == nil && slices.ContainsFunc(chosen, func(each candidate) bool { return each.labelled }):
		chosen = slices.DeleteFunc(chosen, func(each candidate) bool { return !each.labelled })
	}
	r.changed = chosen[:0]
	for _, each := range chosen {
		injected, note, err := r.inject(each)
		if err != nil {
			return nil, err
		}
		if r.Notes = append(r.Notes, report.Sanitize(note, maxNote)); injected != "" {
			r.changed = append(r.changed, each)
		}
	}
	return r, nil
}

// scan reads the whole file, for the pods that have not opted out and for their ServiceAccounts.
func (r *Result) scan() (allowed []candidate, err error) {
	var at candidate
	for document := range r.file.Documents() {
		for item, fault := range document.Items() {
			if fault != nil {
				return nil, fault
			}
			value, err := item.JSON()
			if err != nil {
				return nil, err
			}
			found := object.Parse(value)
			if found.Kind == "ServiceAccount" && value.Get(automount).Raw == "false" {
				r.tokenless[found.Clone().Key()] = true
			}
			if pod, _ := podOf(&found); pod.Exists() {
				// A misspelt label must not pass for none, which would choose every pod.
				if problems := policy.Validate(pod.Labels, pod.Annotations); len(problems) > 0 {
					return nil, r.failure(item.Line, found.Ref, problems[0].String())
				}
				if labelled, may := r.mayInject(&pod); may {
					allowed = append(allowed, candidate{value.Raw, item.Line, at.document, at.item, labelled})
				}
			}
			at.item++
		}
		at = candidate{document: at.document + 1}
	}
	return allowed, nil
}

// podOf returns a Pod itself, or a workload's pod template and where that is.
func podOf(o *object.Object) (pod object.Object, at rawjson.Pointer) {
	if o.APIVersion == "v1" && o.Kind == "Pod" {
		return *o, nil
	}
	return sidecar.Template(o), policy.PodTemplates[o.GroupKind()]
}

func (r *Result) mayInject(pod *object.Object) (labelled, may bool) {
	enabled, err := policy.ParseProxyLabel(pod.Labels.Get(policy.LabelProxy))
	disabled := err == nil && !enabled
	mode, _ := policy.ParseMode(pod.Labels.Get(policy.LabelMode))
	return enabled, !disabled && mode != policy.Off && (r.options.Selector == nil || r.options.Selector.Matches(pod.Labels))
}

// inject returns the object with the sidecar, or nothing where it stays as it is.
func (r *Result) inject(c candidate) (injected, note string, err error) {
	owner := object.Parse(rawjson.ParseString(c.json))
	pod, at := podOf(&owner)
	change, err := sidecar.Add(&pod, sidecar.Options{Image: r.options.Image, MountToken: r.getsToken(&pod, owner.Namespace), Renew: true})
	if err == nil && change.Patch.Empty() {
		return "", owner.String() + ": it has a container " + sidecar.Name + " of its own, and is left as it is.", nil
	}
	var patched []byte
	if err == nil {
		patched, err = change.Patch.Apply(pod.Document.Raw)
	}
	if err == nil && len(at) > 0 {
		var replacement rawjson.Patch
		replacement.Replace(at, string(patched))
		patched, err = replacement.Apply(c.json)
	}
	if err != nil {
		return "", "", r.failure(c.line, owner.Ref, "the sidecar cannot be injected: "+err.Error())
	}
	return string(patched), strings.Join(append([]string{owner.String() + ": added " + strings.Join(change.Added, ", ") + "."}, change.Caveats...), " "), nil
}

// getsToken says whether the API server would mount a token, as far as the input tells.
func (r *Result) getsToken(pod *object.Object, namespace string) bool {
	if own := pod.Spec.Get(automount); own.IsBool() {
		return own.Bool()
	}
	account := cmp.Or(pod.Spec.Get("serviceAccountName").Str, pod.Spec.Get("serviceAccount").Str, "default")
	return !r.tokenless[types.NamespacedName{Namespace: namespace, Name: account}]
}

func (r *Result) failure(line int, owner object.Ref, message string) error {
	return &input.Error{File: r.file.Name, Line: line, Fault: report.Sanitize(owner.String()+": "+message, maxNote)}
}
