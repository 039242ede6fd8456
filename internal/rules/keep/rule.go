package keep

import (
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules"
)

// Restore puts back the values that syncgov.io/keep names, unless the write rotates them, renews
// a certificate, or comes from the controller that issues them.
func Restore(req *rules.Request) (result rules.Result) {
	before, after := &req.Before, &req.After
	text, annotated := after.Annotations.Lookup(policy.AnnotationKeep)
	if !annotated {
		return result
	}
	listed, err := policy.ParseKeep(text)
	if err != nil {
		return result // It was there before, or validation would have refused it.
	}
	p := decide(listed, before, after)
	if len(p.unknown) > 0 && text != before.Annotations.Get(policy.AnnotationKeep) {
		result.Warnings = []string{unknownWarning(p.unknown)}
	}
	firstCall := recordRotation(req, &result)

	touched := slices.Concat(p.changed, p.displaced)
	if len(touched) == 0 {
		return result
	}
	if rotates(before, after) {
		if firstCall { // The API server may show one write twice.
			result.Notice = rotatedNotice(touched, policy.Rotation(after.Annotations))
		}
		return result
	}
	if name, issues := issuer(req); issues {
		result.Notice = issuedNotice(touched, name)
		return result
	}
	released := releaseCertificates(p.changed, before, after, time.Now())
	if held := released.remaining(p.changed, before, after); len(held) > 0 {
		hold(req, listed, held, released, &result)
	}
	if len(released.pointers) > 0 {
		result.Notice = releasedNotice(released, &result.Notice)
	}
	if len(p.displaced) > 0 {
		result.Notice = displacedNotice(p.displaced, &result.Notice)
	}
	return result
}

func hold(req *rules.Request, listed, changed []rawjson.Pointer, released release, result *rules.Result) {
	result.Notice = keptNotice(changed)
	if len(released.pointers) == 0 && onlyKeptInManifest(listed, &req.Before, &req.After) {
		changed = append(slices.Clip(changed), object.AnnotationsAt.Child(object.LastApplied))
	}
	restore(&result.Patch, changed, &req.Before, &req.After)
	released.carveOut(&result.Patch, changed, &req.Before, &req.After)
	result.Restored.Values = append(result.Restored.Values, slices.DeleteFunc(changed, released.touches)...)
	if req.FieldManager == argocd.FieldManager {
		result.Difference = &argocd.Difference{Object: req.Before.Clone(), Pointers: listed}
	}
}
