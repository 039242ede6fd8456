package argocd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Resource is a hook or a workload that a sync waits for.
type Resource struct {
	Group, Kind, Namespace, Name string
	Hook                         bool
	// Progress is as much as the Application tells. The resource itself knows better.
	Progress Progress
}

// Progress is where an awaited resource stands.
type Progress int

// The steps of progress. A resource that has failed is Unfinished until Argo CD says so.
const (
	ProgressUnknown Progress = iota
	Unfinished
	Paused
	// MaybePaused is a Rollout whose health is hidden behind a worse one.
	MaybePaused
	Done
)

func readResource(task rawjson.Value, hook bool) Resource {
	text := func(field string) string { return object.Intern(task.Get(field).Str) }
	return Resource{Group: text("group"), Kind: text("kind"), Namespace: text("namespace"), Name: rawjson.Text(task.Get("name")), Hook: hook}
}

// String gives Kind/name, as kubectl takes it.
func (r Resource) String() string { return r.Kind + "/" + r.Name }

// Names lists the first few resources, and counts the rest.
func Names(resources []Resource) string {
	var names nameList
	for _, resource := range resources {
		names.add(resource.String())
	}
	return names.String()
}

// IsRollout is true for the one kind that pauses by itself, with no sign of it on the Application.
func (r Resource) IsRollout() bool { return r.Group == "argoproj.io" && r.Kind == "Rollout" }

// ReadProgress judges a live Rollout, Deployment, Job or ScaledObject.
func ReadProgress(live *object.Object) Progress {
	status := live.Status
	observed := status.Get("observedGeneration").String() == live.Metadata.Get("generation").String()
	var paused, done bool
	switch live.Kind {
	case "Rollout":
		phase := status.Get("phase").Str
		paused = phase == "Paused" || phase != "Degraded" && phase != "Healthy" && (live.Spec.Get("paused").Bool() || status.Get("pauseConditions.0").Exists())
		done = observed && phase == "Healthy"
	case "Deployment":
		want := live.Spec.Get("replicas").Int()
		paused = live.Spec.Get("paused").Bool()
		done = observed && status.Get("replicas").Int() == want && status.Get("updatedReplicas").Int() == want && status.Get("availableReplicas").Int() == want
	case "Job":
		done = status.Get(`conditions.#(type=="Complete").status`).Str == "True"
		paused = !done && live.Spec.Get("suspend").Bool()
	case "ScaledObject": // Argo CD goes by the Paused condition, which KEDA can leave behind.
		paused = slices.ContainsFunc(live.Annotations, pausesKEDA)
	default:
		return ProgressUnknown
	}
	switch {
	case paused:
		return Paused
	case done:
		return Done
	default:
		return Unfinished
	}
}

// pausesKEDA covers paused, paused-replicas, paused-scale-in and paused-scale-out.
func pausesKEDA(annotation object.Pair) bool {
	suffix, isPause := strings.CutPrefix(annotation.Key, "autoscaling.keda.sh/paused")
	set, err := strconv.ParseBool(annotation.Value)
	return isPause && (suffix == "-replicas" || set || err != nil)
}

// health is what an Application says of its resources' health.
type health struct {
	// overall is the worst of them. Argo CD 3.6 lists in causes which resources have it.
	overall, causes string
	// each is empty unless Argo CD is set to persist it.
	each map[Resource]string
}

func readHealth(status rawjson.Value) health {
	h := health{overall: status.Get("health.status").Str, each: map[Resource]string{}}
	if causes, listed := strings.CutPrefix(status.Get("health.message").Str, "Caused by "); listed && !strings.HasSuffix(causes, " more") {
		h.causes = ", " + causes + ","
	}
	for _, resource := range status.Get("resources.#(health.status)#").Array() {
		h.each[readResource(resource, false)] = resource.Get("health.status").Str
	}
	return h
}

func (h health) of(r *Resource) Progress {
	own, stored := h.each[*r]
	isCause := strings.Contains(h.causes, r.Kind+":"+r.Namespace+"/"+r.Name+",")
	switch {
	case own == "Suspended":
		return Paused
	case stored:
		return Unfinished
	case h.overall == "Suspended":
		return Paused
	case !r.IsRollout() || isCause:
		return ProgressUnknown
	case h.overall == "Progressing" && h.causes != "": // Better than Progressing, yet still awaited.
		return Paused
	case h.overall == "Missing" || h.overall == "Degraded":
		return MaybePaused
	default:
		return ProgressUnknown
	}
}
