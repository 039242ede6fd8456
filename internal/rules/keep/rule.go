package keep

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules"
)

// Restore puts back the values that syncgov.io/keep and syncgov.io/generated name, unless the write
// rotates them, renews them, or comes from the controller that issues them.
func Restore(req *rules.Request) (result rules.Result) {
	marks := readMarks(req)
	if req.After.Annotations.Has(policy.AnnotationKeep) {
		result = restoreListed(req, marks)
	} else if protected(&req.After) {
		recordRotation(req, &result)
	}
	if result.Denial == nil {
		marks.rollPods(&result)
		marks.tellNotKept(&result)
		marks.recordOrigin(&result)
		marks.leaveOwnership(&result)
	}
	return result
}

func restoreListed(req *rules.Request, marks *marks) (result rules.Result) {
	before, after := &req.Before, &req.After
	text := after.Annotations.Get(policy.AnnotationKeep)
	listed, err := policy.ParseKeep(text)
	if err != nil {
		return result // It was there before, or validation would have refused it.
	}
	listed = marks.extend(listed)
	p := decide(listed, before, after)
	if len(p.unknown) > 0 && text != before.Annotations.Get(policy.AnnotationKeep) {
		result.Warnings = []string{unknownWarning(p.unknown)}
	}
	firstCall := recordRotation(req, &result)

	touched := slices.Concat(p.changed, p.displaced)
	if rotates(before, after) {
		if firstCall && len(touched) > 0 { // The API server may show one write twice.
			result.Notice = rotatedNotice(touched, policy.Rotation(after.Annotations))
		}
		return result
	}
	if name, issues := issuer(req); issues && len(touched) > 0 {
		result.Notice = issuedNotice(touched, name)
		return result
	}
	now := time.Now()
	generated := marks.decide(listed, now)
	if generated.refusal != "" {
		return rules.Deny(metav1.StatusReasonBadRequest, refusedNotice(generated.refusal))
	}
	released := releaseCertificates(slices.DeleteFunc(slices.Clone(p.changed), generated.covers), before, after, now)
	held := slices.DeleteFunc(released.remaining(p.changed, before, after), generated.settles)
	if len(held) > 0 {
		hold(req, listed, held, released, &result)
	}
	generated.apply(held, after, &result)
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
		result.Difference = argocd.KeptDifference(&req.After, listed)
	}
}
