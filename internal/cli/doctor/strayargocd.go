package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// findStraySettings looks for argocd-cm outside argocd.namespace. Any tenant can make one, so it is
// believed only where a ClusterRoleBinding names an application controller. Another is a guess, and
// none of its data is read, as that would end up in advice for the whole cluster.
func (e *examination) findStraySettings(ctx context.Context, argo *argoCD) error {
	var found []object.Object
	_, err := e.Client.List(ctx, apiclient.ConfigMaps.Named("", argocd.SettingsName), func(o *object.Object) { found = append(found, *o) })
	if err != nil || len(found) == 0 {
		return err
	}
	bound := map[string]bool{}
	if _, err := e.Client.List(ctx, apiclient.ClusterRoleBindings.In(""), func(binding *object.Object) {
		for _, subject := range binding.Document.Get("subjects").Array() {
			if strings.HasSuffix(subject.Get("name").Str, argocd.ControllerSuffix) {
				bound[strings.Clone(subject.Get("namespace").Str)] = true
			}
		}
	}); err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	if i := slices.IndexFunc(found, func(settings object.Object) bool { return bound[settings.Namespace] }); i >= 0 {
		argo.settings = found[i]
		return nil
	}
	argo.guessed = true
	argo.settings = object.Parse(rawjson.ParseString(`{"metadata":` + found[0].Metadata.Raw + `}`))
	return nil
}

// hedged puts a caution before findings that rest on a guess, and takes their weight.
func (a *argoCD) hedged(findings []Finding) []Finding {
	if !a.guessed {
		return findings
	}
	for i := range findings {
		findings[i].Level = Info
	}
	return slices.Insert(findings, 0, Finding{Level: Info, Message: fmt.Sprintf(
		"There is an %s in %s, but no ClusterRoleBinding shows that Argo CD runs there, and anyone who may write there could have made it. "+
			"Its settings are not read. Follow the advice below only if that is your Argo CD.", argocd.SettingsName, a.settings.Namespace)})
}
