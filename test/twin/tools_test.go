package twin

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

// deployTool writes manifests. Most are the API calls of the tool, built with the library that it
// uses, as a process for each step would cost ten times as much. A few run the program itself.
type deployTool struct {
	name, manager string
	serverSide    bool
	// program is nil for API calls.
	program *tools.Tool
}

var (
	kubectl           = deployTool{name: "kubectl apply", manager: "kubectl-client-side-apply"}
	kubectlServerSide = deployTool{name: "kubectl apply --server-side", manager: "kubectl", serverSide: true}
	helm3             = deployTool{name: "Helm 3", manager: "helm"}
	helm4             = deployTool{name: "Helm 4", manager: "helm", serverSide: true}
	flux              = deployTool{name: "a Kustomization of Flux", manager: "kustomize-controller", serverSide: true}
	argoCD            = deployTool{name: "Argo CD, with ServerSideApply", manager: "argocd-controller", serverSide: true}

	deployTools = slices.Concat(slices.Repeat([]deployTool{kubectl, kubectlServerSide, helm3, helm4, flux, argoCD}, 3),
		[]deployTool{kubectl.as(tools.Kubectl), helm3.as(tools.Helm3), helm4.as(tools.Helm4)})
)

func (d deployTool) as(program tools.Tool) deployTool {
	d.name, d.program = d.name+", the program", &program
	return d
}

func (d deployTool) isHelm() bool { return d.manager == helm3.manager }

// rollout is one run of a tool in one twin.
type rollout struct {
	twin
	tool deployTool
	// previous is what the last run applied, which Helm keeps in its release.
	previous []document
	// force is Helm 4's --force-conflicts. The other tools always force.
	force bool
	// said is the warnings that the user gets.
	said string
}

// run applies the documents. It rolls back to a revision, if given one.
func (r *rollout) run(documents []document, revision int) error {
	var output cluster.Output
	switch {
	case r.tool.program == nil:
		for _, each := range documents {
			if err := r.apply(each); err != nil {
				return err
			}
		}
	case !r.tool.isHelm():
		output = r.TryKubectl(asOneFile(documents), "apply", "--filename=-", "--validate=false")
	default:
		args := []string{"rollback", "web", strconv.Itoa(revision)}
		if revision == 0 {
			args = []string{"upgrade", "--install", "web", r.WriteChart(asOneFile(documents)), "--disable-openapi-validation"}
		}
		if r.force {
			args = append(args, "--force-conflicts")
		}
		output = r.TryHelm(*r.tool.program, append(args, "--history-max=0")...)
	}
	if r.said += output.Stderr; output.Code != 0 {
		return errors.New(output.String())
	}
	return r.prune(documents)
}

func (r *rollout) prune(documents []document) error {
	for _, old := range r.previous {
		if find(documents, old).name != "" {
			continue
		}
		if _, err := r.Do(http.MethodDelete, r.Path(old.resource, old.name), "", ""); err != nil && !hasCode(err, http.StatusNotFound) {
			return err
		}
	}
	return nil
}

func find(documents []document, like document) document {
	if i := slices.IndexFunc(documents, func(d document) bool { return d.resource == like.resource && d.name == like.name }); i >= 0 {
		return documents[i]
	}
	return document{}
}

func hasCode(err error, code int) bool {
	status := new(cluster.StatusError)
	return errors.As(err, &status) && status.Code == code
}

func (r *rollout) send(method string, to document, query string, contentType types.PatchType) (gjson.Result, error) {
	answer, warnings, err := r.Send(method, r.Path(to.resource, to.name)+"?fieldManager="+r.tool.manager+query, string(contentType), to.text)
	r.said += warnings
	return answer, err
}

// conflicts asks with a dry run, since a failed upgrade would leave half of its objects written.
func (r *rollout) conflicts(workload document) bool {
	if !r.tool.isHelm() || !r.tool.serverSide {
		return false
	}
	_, err := r.Do(http.MethodPatch, r.Path(workload.resource, workload.name)+"?dryRun=All&fieldManager=helm", string(types.ApplyPatchType), workload.text)
	return hasCode(err, http.StatusConflict)
}

func (r *rollout) apply(d document) error {
	if r.tool.isHelm() {
		marked, err := jsonpatch.MergePatch([]byte(d.text), fmt.Appendf(nil, `{"metadata":{"labels":%s,"annotations":%s}}`,
			cluster.Map("app.kubernetes.io/managed-by=Helm"), cluster.Map("meta.helm.sh/release-name=web", "meta.helm.sh/release-namespace="+r.Namespace)))
		if d.text = string(marked); err != nil {
			return err
		}
	}
	if !r.tool.serverSide {
		return r.applyClientSide(d)
	}
	force := fmt.Sprint("&force=", r.force || !r.tool.isHelm())
	if r.tool == flux { // It applies only what a dry run shows to differ.
		const compared = "[metadata.labels,metadata.annotations,spec,data]"
		live := r.Get(d.resource, d.name)
		if would, err := r.send(http.MethodPatch, d, force+"&dryRun=All", types.ApplyPatchType); err != nil || would.Get(compared).Raw == live.Get(compared).Raw {
			return err
		}
	}
	_, err := r.send(http.MethodPatch, d, force, types.ApplyPatchType)
	return err
}

var builtIn = map[cluster.Resource]runtime.Object{
	cluster.Secrets: new(corev1.Secret), cluster.Deployments: new(appsv1.Deployment),
	cluster.StatefulSets: new(appsv1.StatefulSet), cluster.HPAs: new(autoscalingv2.HorizontalPodAutoscaler),
}

// applyClientSide merges three ways: the last manifest, the new one, and the live object.
func (r *rollout) applyClientSide(d document) (err error) {
	live := r.Get(d.resource, d.name)
	last, next, patch := []byte(find(r.previous, d).text), []byte(d.text), []byte(nil)
	if !r.tool.isHelm() {
		last = []byte(live.Get(manifests.Annotation(corev1.LastAppliedConfigAnnotation)).Str)
		if next, err = jsonpatch.MergePatch(next, fmt.Appendf(nil, `{"metadata":{"annotations":%s}}`, cluster.Map(corev1.LastAppliedConfigAnnotation+"="+d.text))); err != nil {
			return err
		}
	}
	if !live.Exists() {
		_, err = r.send(http.MethodPost, document{resource: d.resource, text: string(next)}, "", types.PatchType(runtime.ContentTypeJSON))
		return err
	}

	patchType := types.MergePatchType
	if typed := builtIn[d.resource]; typed == nil {
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(last, next, []byte(live.Raw))
	} else {
		schema, _ := strategicpatch.NewPatchMetaFromStruct(typed) // Fails only for what is no struct.
		patchType = types.StrategicMergePatchType
		patch, err = strategicpatch.CreateThreeWayMergePatch(last, next, []byte(live.Raw), schema, true)
	}
	if d.text = string(patch); err == nil && d.text != "{}" {
		_, err = r.send(http.MethodPatch, d, "", patchType)
	}
	return err
}
