package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

const (
	installWrapper = "Install examples/argocd-helm in Argo CD's repo server: see docs/keep.md."
	// imagePath is the PATH of Argo CD's image, whose Helm is in /usr/local/bin.
	imagePath = "/usr/local/sbin:/usr/local/bin"
)

// wrapper is how far syncgov helm is installed in Argo CD's repo server.
type wrapper int

const (
	noRepoServer wrapper = iota
	notInstalled
	// bypassed is copied into the pod, and the repo server finds Helm itself first.
	bypassed
	installed
)

func wrapperIn(repoServer *object.Object) wrapper {
	pod := repoServer.Spec.Get("template.spec")
	installer := cmp.Or(pod.Get(`initContainers.#(args.#(=="helm-install"))`).Raw, pod.Get(`initContainers.#(command.#(=="helm-install"))`).Raw)
	if !repoServer.Exists() {
		return noRepoServer
	} else if installer == "" {
		return notInstalled
	}
	server := rawjson.ParseString(cmp.Or(pod.Get(`containers.#(name%"*repo-server")`).Raw, pod.Get("containers.0").Raw))
	ahead, _, _ := strings.Cut(cmp.Or(server.Get(`env.#(name=="PATH").value`).Str, imagePath), "/usr/local/bin")
	for _, volume := range rawjson.ParseString(installer).Get("volumeMounts.#.name").Array() {
		for _, mount := range server.Get("volumeMounts").Array() {
			if folder := strings.TrimSuffix(mount.Get("mountPath").Str, "/helm"); mount.Get("name").Str == volume.Str && slices.Contains(strings.Split(ahead, ":"), folder) {
				return installed
			}
		}
	}
	return bypassed
}

// renderer is Argo CD with its repo server.
type renderer struct {
	settings, repoServer object.Object
	// err is why some of it could not be read.
	err error
}

func (e *examination) findRenderer(ctx context.Context) *renderer {
	argo := e.findArgoCD(ctx)
	found := &renderer{settings: argo.settings, err: argo.err}
	if argo.settings.Exists() {
		_, found.err = e.Client.List(ctx, apiclient.Deployments.In(argo.settings.Namespace), func(o *object.Object) {
			if strings.HasSuffix(o.Name, "repo-server") || strings.HasSuffix(o.Labels.Get("app.kubernetes.io/name"), "repo-server") {
				found.repoServer = *o
			}
		})
	}
	return found
}

func (a *renderer) cureForChurn() string {
	if wrapperIn(&a.repoServer) != installed {
		return installWrapper
	}
	return "The repo server has syncgov helm, so sync the Application after a hard refresh. If it has set syncgovHelm.enabled=false, or " +
		"is not rendered by Helm, annotate the Secret in Git with " + policy.AnnotationKeep + "."
}

// keepInArgoCD checks both parts of examples/argocd-helm, and the Applications that have kept values.
func (e *examination) keepInArgoCD(ctx context.Context, argo *renderer, kept []*holder) ([]Finding, error) {
	kept = slices.DeleteFunc(slices.Clone(kept), func(h *holder) bool { return deployerOf(&h.Object).tool != byArgoCD })
	if !argo.settings.Exists() {
		if argo.err != nil || len(kept) == 0 {
			return nil, argo.err
		}
		return []Finding{{Level: Info, Object: named(kept[0].Ref), Fix: argocd.KeepRemedy(&argo.settings),
			Message: "Argo CD deploys kept values such as this one from another cluster. They leave their Applications OutOfSync, unless its argocd-cm has this entry."}}, nil
	}

	findings, outOfSync, err := e.applicationsThatKeep(ctx, argo, kept)
	state, server := wrapperIn(&argo.repoServer), named(argo.repoServer.Ref)
	hasEntry, marked := argocd.OverlooksKeep(&argo.settings), slices.ContainsFunc(kept, isMarked)
	if !hasEntry && (state == installed || len(outOfSync) > 0) {
		findings = append(findings, Finding{Level: Warning, Object: named(argo.settings.Ref), Fix: argocd.KeepRemedy(&argo.settings), Message: fmt.Sprintf(
			"It lacks the entry of %s, so kept values leave %s OutOfSync.", argocd.KeepExample, cmp.Or(enumerate(outOfSync), "their Applications"))})
	}
	switch {
	case argo.err != nil:
	case state == bypassed:
		findings = append(findings, Finding{Level: Warning, Object: server, Message: "An init container copies syncgov helm, but the repo server does not find it before Helm itself.",
			Fix: "Mount that volume in the repo server, and put its folder first in PATH, as examples/argocd-helm does."})
	case state == notInstalled && marked:
		findings = append(findings, Finding{Level: Warning, Object: server, Fix: installWrapper,
			Message: "It no longer renders through syncgov helm, so the next sync replaces the generated values that are kept now."})
	case state == notInstalled:
		findings = append(findings, Finding{Level: Info, Object: server, Fix: installWrapper,
			Message: "It does not render through syncgov helm, so a chart's generated passwords and certificates change with each commit."})
	case state == noRepoServer && !marked:
		findings = append(findings, Finding{Level: Info, Message: "No repo server was found in " + argo.settings.Namespace + ", so whether it renders through syncgov helm is not known."})
	case hasEntry && len(findings) == 0:
		findings = append(findings, Finding{Level: OK, Message: "Argo CD renders through syncgov helm, and overlooks kept values."})
	}
	return findings, cmp.Or(err, argo.err)
}

func isMarked(h *holder) bool { return h.Annotations.Has(policy.AnnotationGenerated) }

// applicationsThatKeep also names those that the entry in argocd-cm would make Synced.
func (e *examination) applicationsThatKeep(ctx context.Context, argo *renderer, kept []*holder) (findings []Finding, outOfSync []string, err error) {
	apps := map[types.NamespacedName]*object.Object{}
	for _, h := range kept {
		by := deployerOf(&h.Object)
		key := types.NamespacedName{Namespace: cmp.Or(by.namespace, argo.settings.Namespace), Name: by.name}
		app, seen := apps[key]
		if !seen {
			found, err := e.Lookup(ctx, apiclient.Applications.Named(key.Namespace, key.Name))
			if err != nil {
				return findings, outOfSync, err
			}
			app, apps[key] = &found, &found
		}
		const respect = "RespectIgnoreDifferences=true"
		if !seen && app.Spec.Get(`syncPolicy.syncOptions.#(=="`+respect+`")`).Exists() {
			findings = append(findings, Finding{Level: Warning, Object: named(app.Ref), Fix: "Remove it from spec.syncPolicy.syncOptions.",
				Message: "With " + respect + ", Argo CD never sends a new value for one that is kept, so none can be rotated or renewed."})
		}
		switch difference := argocd.KeptDifference(&h.Object, h.kept); {
		case !app.Exists() || difference.IgnoredBy(&argo.settings, app) || (argocd.ServerSideDiff{UnderServerSideApply: true}).UsedFor(app):
		case !difference.KeepInGit:
			findings = append(findings, Finding{Level: Warning, Object: named(h.Ref), Fix: difference.RemedyIn(&argo.settings),
				Message: "Its kept values leave Application " + key.String() + " OutOfSync."})
		case !slices.Contains(outOfSync, key.String()):
			outOfSync = append(outOfSync, key.String())
		}
	}
	return findings, outOfSync, nil
}
