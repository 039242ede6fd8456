package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/sidecar"
)

// checkSidecars finds the pods that the webhook missed, since it fails open and sees a pod only once.
func (e *examination) checkSidecars(ctx context.Context) (findings []Finding, err error) {
	if findings, err = e.waitingForImage(ctx); err != nil {
		return nil, err
	}
	labelled := apiclient.Target{Resource: apiclient.Pods, Namespace: e.namespace, Labels: policy.LabelProxy}
	seen := map[string]bool{}
	each := func(pod *object.Object) {
		if name := named(pod.Ref); !seen[name] {
			seen[name] = true
			findings = append(findings, e.lacksSidecar(pod)...)
		}
	}
	if argo := e.Config.Proxy.ArgoCD; argo.GetsAnything() && (e.namespace == "" || e.namespace == argo.Namespace) {
		controllers := apiclient.Target{Resource: apiclient.Pods, Namespace: argo.Namespace, Labels: argo.Selector.String()}
		if _, err := e.Client.List(ctx, controllers, func(pod *object.Object) {
			each(pod)
			findings = append(findings, e.lacksRelistInterval(pod)...)
		}); err != nil {
			return nil, err
		}
	}
	_, err = e.Client.List(ctx, labelled, each)
	sortByObject(findings)
	return findings, err
}

func (e *examination) lacksSidecar(pod *object.Object) []Finding {
	advice, lacks := sidecar.Rule(e.Config.Proxy).Lacks(pod)
	mode, origin := e.Scope(pod.Namespace).Explain(policy.Feature{}, pod.Labels)
	finding := Finding{Level: Warning, Object: named(pod.Ref), Message: "It should have the sidecar, and runs without it.", Fix: advice}
	switch {
	case !lacks || mode == policy.Off:
		return nil
	case mode == policy.Audit:
		finding.Level, finding.Fix = Info, ""
		finding.Message = fmt.Sprintf("It runs without the sidecar, since its mode is audit, by %s.", inventory.Describe(origin))
	case e.Config.LeftOut(policy.General, e.Subject(policy.Pods, pod)) != "":
		finding.Fix = "Writes in its namespace never reach the webhook. Add the sidecar to its manifest with syncgov inject."
	case e.Presence == inventory.Absent:
		finding.Fix = "Install syncgov with proxy.enabled or argocd.boundCalls, and restart the pod. Or add the sidecar to its manifest with syncgov inject."
	}
	return []Finding{finding}
}

func (e *examination) lacksRelistInterval(pod *object.Object) []Finding {
	enforced := e.Scope(pod.Namespace).Mode(policy.Feature{}, pod.Labels) == policy.Enforce
	if e.Config.Proxy.ArgoCD.RelistInterval == nil || !enforced || pod.Deleting || strings.Contains(pod.Spec.Raw, sidecar.RelistVariable) {
		return nil
	}
	finding := Finding{
		Level: Warning, Object: named(pod.Ref), Message: "The chart value argocd.relistInterval is not in effect in this pod.",
		Fix: "It is set when a pod is created. Restart the pod while syncgov is up.",
	}
	if len(pod.Spec.Get("containers.#.envFrom|@flatten").Array()) > 0 {
		finding.Level, finding.Fix = Info, "syncgov does not override what envFrom may set. Set "+sidecar.RelistVariable+" there."
	}
	return []Finding{finding}
}
