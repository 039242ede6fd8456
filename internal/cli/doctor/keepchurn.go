package doctor

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/storm"
)

var secretsResource = schema.GroupResource{Resource: apiclient.Secrets.Resource}

// churn is a Secret with the values that each deploy replaces.
type churn struct {
	*holder
	pointers []rawjson.Pointer
}

// churning gives one finding for each release whose Secrets get new values with each deploy.
func (e *examination) churning(ctx context.Context, holders []*holder, revisions map[string][]*holder, webhooks []webhookCA, argo *renderer) ([]Finding, error) {
	secrets := slices.DeleteFunc(slices.Clone(holders), func(h *holder) bool {
		return h.Kind != "Secret" || h.Annotations.Has(policy.AnnotationNotKept)
	})
	slices.SortFunc(secrets, func(a, b *holder) int { return strings.Compare(named(a.Ref), named(b.Ref)) })
	counted, eventsErr := e.countedByWebhook(ctx, secrets)
	ofRelease := map[string][]*holder{}
	for _, secret := range secrets {
		release := helmRelease(&secret.Object)
		if by := deployerOf(&secret.Object); by.tool == byFlux && revisions[release] == nil { // Flux stores it beside the HelmRelease.
			release = by.namespace + "/" + path.Base(release)
		}
		ofRelease[release] = append(ofRelease[release], secret)
	}
	stored, historyErr := inParallel(slices.Sorted(maps.Keys(ofRelease)), func(release string) ([]churn, error) {
		return e.churnInHistory(ctx, revisions[release], ofRelease[release])
	})

	pointers := map[*holder][]rawjson.Pointer{}
	for _, c := range slices.Concat(counted, stored) {
		for _, pointer := range c.pointers {
			if !slices.ContainsFunc(slices.Concat(c.kept, pointers[c.holder]), pointer.Within) {
				pointers[c.holder] = append(pointers[c.holder], pointer)
			}
		}
	}
	var deployers []deployer
	churns := map[deployer][]churn{}
	for _, secret := range secrets {
		if by := deployerOf(&secret.Object); len(pointers[secret]) > 0 {
			if churns[by] = append(churns[by], churn{secret, pointers[secret]}); len(churns[by]) == 1 {
				deployers = append(deployers, by)
			}
		}
	}
	findings, err := inParallel(deployers, func(by deployer) ([]Finding, error) { return e.adviseOnChurn(ctx, by, churns[by], webhooks, argo) })
	return findings, cmp.Or(err, historyErr, eventsErr)
}

// countedByWebhook reads the webhook's count, and its Events, which are all that audit mode leaves.
func (e *examination) countedByWebhook(ctx context.Context, secrets []*holder) (churns []churn, err error) {
	reported := map[string][]rawjson.Pointer{}
	_, err = e.Client.List(ctx, apiclient.Events.In(e.namespace).Where("reason="+string(report.ValueChurn)), func(event *object.Object) {
		reported[event.Namespace+"/"+event.Document.Get("involvedObject.name").Str] = storm.ChurningIn(rawjson.Text(event.Document.Get("message")))
	})
	for _, secret := range secrets {
		if mode, _ := e.ModeOf(policy.General, secretsResource, &secret.Object); mode == policy.Audit {
			churns = append(churns, churn{secret, reported[secret.Namespace+"/"+secret.Name]})
		} else {
			churns = append(churns, churn{secret, storm.Churning(&secret.Object)})
		}
	}
	return churns, err
}

// churnInHistory finds the keys that two revisions render differently from the same chart and values,
// or that each of the last few has changed. It stops at the first revision that rules all out.
func (e *examination) churnInHistory(ctx context.Context, revisions, secrets []*holder) ([]churn, error) {
	number := func(h *holder) int { revision, _ := helm.RevisionOf(&h.Object); return revision.Number }
	slices.SortFunc(revisions, func(a, b *holder) int { return cmp.Compare(number(b), number(a)) })
	if len(revisions) < 2 {
		return nil, nil
	}
	var suspects []churn
	var later helm.Release
	for i, revision := range revisions {
		storage, err := e.Lookup(ctx, revision.target)
		earlier, unreadable := helm.Unpack(&storage)
		if err != nil || unreadable != nil || i > 0 && later.IsRollback() {
			return nil, err
		}
		if i > 0 {
			if suspects = stillChanging(earlier, later, secrets, suspects); len(suspects) == 0 || i == storm.ChurnDeploys || earlier.Inputs() == later.Inputs() {
				return suspects, nil
			}
		}
		later = earlier
	}
	return nil, nil
}

// stillChanging narrows the suspects, if there are any yet, to the keys that differ between two revisions.
func stillChanging(earlier, later helm.Release, secrets []*holder, suspects []churn) (changing []churn) {
	if earlier.Output() == later.Output() {
		return nil
	}
	before, after := earlier.Secrets(), later.Secrets()
	for _, secret := range secrets {
		c, suspect := churn{holder: secret}, slices.IndexFunc(suspects, func(c churn) bool { return c.holder == secret })
		for _, key := range slices.Sorted(maps.Keys(after[secret.Name])) {
			at := rawjson.Pointer{"data", key}
			suspected := suspects == nil || suspect >= 0 && slices.ContainsFunc(suspects[suspect].pointers, at.Within)
			if was, had := before[secret.Name][key]; had && was != after[secret.Name][key] && suspected && !slices.ContainsFunc(secret.kept, at.Within) {
				c.pointers = append(c.pointers, at)
			}
		}
		if len(c.pointers) > 0 {
			changing = append(changing, c)
		}
	}
	return changing
}
