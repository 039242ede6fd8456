package argocd

import (
	"hash/fnv"
	"slices"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Comparison is what Argo CD last found in Git, as far as it bears on an operation.
type Comparison struct {
	// Newer is what Argo CD has seen since the start, if that differs. It equals the operation's
	// Revision when only the Application's source has changed, such as its Helm values.
	Newer Revision
	// OutOfSync is false when auto-sync finds nothing to do for Newer.
	OutOfSync bool
	// Filtered is true under `manifest-generate-paths`, where a newer commit may be about another
	// Application altogether. Argo CD decides that only while no operation runs, and stores nothing.
	Filtered bool
	// Unknown is true while Argo CD cannot compare, and Refreshing until it has answered a request to.
	Unknown, Refreshing bool
	// Compared is false until Argo CD has compared the Application once.
	Compared bool

	// wanted is a hash of which resources Git has, and differing counts those that are OutOfSync.
	wanted    uint64
	differing int
}

// ShowsChange says whether a newer commit arrived together with other resources, or with a new
// difference. It then is about this Application.
func (c *Comparison) ShowsChange(before *Comparison) bool {
	return c.Filtered && before.Filtered && c.Newer != nil && !slices.Equal(c.Newer, before.Newer) &&
		!before.Unknown && (c.wanted != before.wanted || c.differing > before.differing)
}

func (op *Operation) readComparison(o *object.Object, state rawjson.Value) {
	sync, comparedAt := o.Status.Get("sync"), o.Status.Get("reconciledAt")
	status := sync.Get("status").Str
	sourceChanged := op.sourceChanged(state.Get("syncResult"), sync.Get("comparedTo"))
	op.Unknown = status == "Unknown"
	// A RollingSync takes every commit, whatever its paths.
	if op.Filtered = o.Annotations.Get(pathsAnnotation) != "" && !op.rolling && !sourceChanged; op.Filtered {
		op.countResources(o.Status.Get("resources"))
	}
	if op.Filtered || op.Phase == Terminating { // Elsewhere, each refresh would wake the governor for nothing.
		op.Refreshing, op.Compared = Refreshing(o), comparedAt.Exists()
	}

	// A failed comparison shows the branch's name, and one from before the start an older commit.
	outdated := comparedAt.Exists() && (comparedAt.Time().Before(op.StartedAt) || comparedAt.Time().Before(op.Record.MovedAt))
	if op.Unknown || outdated || op.Moved || op.Resolving || op.Revision == nil {
		return
	}
	if latest, _ := readRevision(sync); sourceChanged || !slices.Equal(latest, op.Revision) {
		op.Newer, op.OutOfSync = latest, status == "OutOfSync" && !onlyUnpruned(o)
	}
}

// sourceChanged compares two copies that Argo CD itself wrote. The spec may spell the same source
// another way.
func (op *Operation) sourceChanged(synced, compared rawjson.Value) bool {
	field := "source"
	if op.multiSource {
		field = "sources"
	}
	was, is := synced.Get(field), compared.Get(field)
	return was.Exists() && is.Exists() && !rawjson.Same(nil, was, is, nil)
}

func (c *Comparison) countResources(resources rawjson.Value) {
	for _, resource := range resources.Array() {
		if resource.Get("hook").Bool() || resource.Get("requiresPruning").Bool() {
			continue // The sync itself makes these come and go.
		}
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(resource.Get("[group,kind,namespace,name]").Raw))
		c.wanted += hash.Sum64()
		if resource.Get("status").Str == "OutOfSync" {
			c.differing++
		}
	}
}

// onlyUnpruned is true when all that differs would need pruning, which auto-sync may not do.
func onlyUnpruned(o *object.Object) bool {
	if o.Spec.Get("syncPolicy.automated.prune").Bool() {
		return false
	}
	resources := o.Status.Get("resources").Array()
	return len(resources) > 0 && !slices.ContainsFunc(resources, func(resource rawjson.Value) bool {
		return resource.Get("status").Str != "Synced" && !resource.Get("requiresPruning").Bool()
	})
}
