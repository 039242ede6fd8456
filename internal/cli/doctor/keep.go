package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/gitops/helm"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

const keepIsClean = "No kept certificate is near its end, and no Secret is seen to change with each deploy. " +
	"Except in Helm's own releases, that shows only under the label " + policy.LabelStorms + "."

// holder is a Secret or a ConfigMap. Its values are read from target only where they matter.
type holder struct {
	object.Object
	target apiclient.Target
	kept   []rawjson.Pointer
}

// checkKeep looks at generated values: those that are kept, and those that should be.
func (e *examination) checkKeep(ctx context.Context) ([]Finding, error) {
	holders, revisions, listErr := e.listHolders(ctx)
	kept := slices.DeleteFunc(slices.Clone(holders), func(h *holder) bool { return len(h.kept) == 0 })
	webhookCAs, webhooksErr := e.webhookCAs(ctx)
	certificates, certificatesErr := e.keptCertificates(ctx, kept, webhookCAs)
	argo := e.findRenderer(ctx)
	churning, churnErr := e.churning(ctx, holders, revisions, webhookCAs, argo)
	findings := slices.Concat(certificates, churning, leftAlone(holders))
	sortByObject(findings)
	inArgoCD, argoErr := e.keepInArgoCD(ctx, argo, kept)
	return append(findings, inArgoCD...), cmp.Or(listErr, certificatesErr, churnErr, argoErr, webhooksErr)
}

// listHolders reads metadata alone. It sets Helm's own storage apart, by release.
func (e *examination) listHolders(ctx context.Context) (holders []*holder, revisions map[string][]*holder, err error) {
	revisions = map[string][]*holder{}
	list := func(storedIn apiclient.Resource, kind string) error {
		return e.Client.ListMetadata(ctx, storedIn.In(e.namespace), kind, func(o *object.Object) {
			target := storedIn.Named(o.Namespace, o.Name)
			if revision, isRelease := helm.RevisionOf(o); isRelease {
				key := o.Namespace + "/" + revision.Release
				revisions[key] = append(revisions[key], &holder{Object: *o, target: target})
			} else if kind == "Secret" || strings.Contains(o.Document.Raw, policy.Prefix) {
				holders = append(holders, &holder{Object: *o, target: target, kept: policy.Kept(o.Annotations)})
			}
		})
	}
	err = cmp.Or(list(apiclient.Secrets, "Secret"), list(apiclient.ConfigMaps, "ConfigMap"))
	return holders, revisions, err
}

// inParallel calls a function for each item, and joins what they return in their order.
func inParallel[In, Out any](items []In, each func(In) ([]Out, error)) ([]Out, error) {
	results := make([][]Out, len(items))
	var calls errgroup.Group
	calls.SetLimit(listsAtOnce)
	for i, item := range items {
		calls.Go(func() (err error) {
			results[i], err = each(item)
			return err
		})
	}
	err := calls.Wait()
	return slices.Concat(results...), err
}

// leftAlone repeats what syncgov helm said of the generated values that it could not keep safely.
func leftAlone(holders []*holder) (findings []Finding) {
	for _, h := range holders {
		if why := h.Annotations.Get(policy.AnnotationNotKept); why != "" {
			findings = append(findings, Finding{Level: Info, Object: named(h.Ref), Message: why})
		}
	}
	return findings
}

type deployTool string

const (
	byArgoCD deployTool = "Application"
	byFlux   deployTool = "HelmRelease"
	byHelm   deployTool = "Helm release"
	byOther  deployTool = ""
)

// deployer is what deploys an object. Where the tool is unknown, the name is the object's own.
type deployer struct {
	tool            deployTool
	namespace, name string
}

func deployerOf(o *object.Object) deployer {
	const fluxLabel = "helm.toolkit.fluxcd.io/"
	app, tracked := argocd.Tracker(o)
	switch {
	case tracked && argocd.Deployed(o):
		return deployer{byArgoCD, app.Namespace, app.Name}
	case o.Labels.Has(fluxLabel + "name"):
		return deployer{byFlux, o.Labels.Get(fluxLabel + "namespace"), o.Labels.Get(fluxLabel + "name")}
	case helmRelease(o) != "":
		namespace, name, _ := strings.Cut(helmRelease(o), "/")
		return deployer{byHelm, namespace, name}
	default:
		return deployer{byOther, o.Namespace, o.Name}
	}
}

// helmRelease is NAMESPACE/NAME, or empty. Both go into commands, and anyone may have written them.
func helmRelease(o *object.Object) string {
	namespace, name := o.Annotations.Get(helm.NamespaceAnnotation), o.Annotations.Get(helm.ReleaseAnnotation)
	if !helm.IsReleaseName(name) || !helm.IsReleaseName(namespace) {
		return ""
	}
	return namespace + "/" + name
}

func (d deployer) String() string {
	if d.tool == byOther {
		return "its deploy tool"
	}
	return string(d.tool) + " " + strings.TrimPrefix(d.namespace+"/"+d.name, "/")
}

// redeploy is the command that renders the chart anew, and applies all of it.
func (d deployer) redeploy() string {
	switch d.tool {
	case byArgoCD:
		return fmt.Sprintf("argocd app get %[1]s --hard-refresh && argocd app sync %[1]s", strings.TrimPrefix(d.namespace+"/"+d.name, "/"))
	case byFlux:
		return fmt.Sprintf("flux reconcile helmrelease %s -n %s --force", d.name, d.namespace)
	case byHelm:
		return fmt.Sprintf("helm upgrade %s CHART -n %s --reuse-values", d.name, d.namespace)
	default:
		return "Render its manifest anew, and apply it."
	}
}
