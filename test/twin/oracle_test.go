package twin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
)

// sameDeploy is the least time for which docs/replicas.md promises to deliver a count.
const sameDeploy = time.Minute

// counts is what was seen of both twins, from which follows where they may differ. It predicts no count.
type counts struct {
	// held are those that were live when a deploy came, and that nothing has overwritten since.
	held []int
	// excused are those for which syncgov cannot be blamed, until the count is next set.
	excused       []int
	deployedAt    time.Time
	scalerChanged bool
	// unequal counts the rounds after which the twins differed, and late those in which a slow machine excused that.
	unequal, late int
}

func (c *counts) excuse(counts ...int) { c.excused = append(c.excused, counts...) }

func (c *counts) setInBoth() { c.held, c.excused = nil, nil }

// deploying notes the twin's count too, which syncgov may be delivering at this moment.
func (c *counts) deploying(ours, stock int, now time.Time) {
	c.held, c.excused, c.deployedAt = slices.Concat(c.held, c.excused, []int{ours, stock}), nil, now
}

func (c *counts) autoscaled(to int, inOurs, inStock bool, inGit int) {
	asked := max(inGit, 1)
	switch {
	case inOurs != inStock: // syncgov cannot see what the autoscaler would have done to another count.
		c.excuse(to, asked)
	case inOurs:
		c.setInBoth()
	}
	if to == 0 && (inOurs || inStock) { // A workload that loses its autoscaler at 0 is started, which the twin is not.
		c.excuse(asked)
	}
}

// wrong says why ours may not have its count, or nothing.
func (c *counts) wrong(ours, stock int, scaler autoscaler, git manifest) string {
	switch {
	case ours == stock || slices.Contains(c.excused, ours):
		return ""
	case !slices.Contains(c.held, ours):
		return "neither the autoscaler nor the last deploy left that count"
	case git.replicas == noCount && ours > stock: // The twin falls to 1 by default, which nobody asked for.
		return ""
	case scaler.absent():
		return "no autoscaler is at work"
	case scaler.broken && scaler.pausedAt == 0 && ours < stock:
		return "the autoscaler is broken, and cannot add the rest"
	case !scaler.reaches(ours) || !scaler.reaches(stock):
		return "the autoscaler never scales from or to 0"
	default:
		return ""
	}
}

// settle waits until the twins differ only as they may. syncgov has seen all that the round did.
func (p *pair) settle(t *testing.T, round int) {
	if p.tool == flux { // Its next reconcile is part of its deploy.
		p.reapply(t)
	}
	late := p.counts.scalerChanged && time.Since(p.counts.deployedAt) > sameDeploy
	if late {
		p.counts.excuse(p.counts.held...)
	}
	if availabilityIn(round) == crashes || p.tool == flux { // Events on their way are lost, and a dry run leaves none.
		p.announced = nil
	}
	var ours, stock int
	for deadline := time.Now().Add(*patience); ; time.Sleep(200 * time.Millisecond) {
		faults := slices.Concat(p.differences(), p.unannounced())
		ours, stock = p.ours.count(), p.stock.count()
		if why := p.counts.wrong(ours, stock, p.live, p.git); why != "" {
			faults = append(faults, fmt.Sprintf("it has %d replicas, and %d without syncgov, though %s (%s)", ours, stock, why, p.live))
		}
		if len(faults) == 0 {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s\nIts metadata: %s\nEvents: %s", strings.Join(faults, "\n"),
				p.ours.Get(p.kind.Resource, "web").Get(`metadata.{generation,annotations.syncgov\.io/deferred}`).Raw, p.ours.Get(cluster.Events, "").Get("items.#.message").Raw)
		}
	}
	if p.counts.held = nil; ours != stock {
		p.counts.held = []int{ours}
		if p.counts.unequal++; late {
			p.counts.late++
		}
	}
}

// differences compares every field of every object but the count, after putting in the kept values.
func (p *pair) differences() (faults []string) {
	ours, stock := p.ours.snapshot(), p.stock.snapshot()
	want, tls := maps.Clone(stock), p.tls[p.keptCertificate.revision]
	want["Secret/web data.password"], want[p.kind.Name+"/web "+envPath] = cluster.Encode(p.keptPassword.password()), p.keptPassword.password()
	want["Secret/web data.tls.crt"], want["Secret/web data.tls.key"] = cluster.Encode(tls.Cert), cluster.Encode(tls.Key)

	fields := maps.Clone(want)
	maps.Copy(fields, ours)
	delete(fields, p.kind.Name+"/web spec.replicas")
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if ours[field] != want[field] {
			faults = append(faults, fmt.Sprintf("%s is %.80q, must be %.80q, and is %.80q without syncgov", field, ours[field], want[field], stock[field]))
		}
	}
	return faults
}

// snapshot gives each value that a deploy can set, by object and path, and any claim of syncgov's on a field.
func (c twin) snapshot() map[string]string {
	values := map[string]string{}
	var add func(path string, value gjson.Result)
	add = func(path string, value gjson.Result) {
		if value.Type != gjson.JSON {
			values[path] = value.String()
			return
		}
		for key, member := range value.All() {
			if !isBookkeeping(key.String()) {
				add(path+"."+key.String(), member)
			}
		}
	}
	for kind, objects := range map[string][]gjson.Result{
		c.kind.Name:    {c.Get(c.kind.Resource, "web")},
		"Secret":       {c.Get(cluster.Secrets, "web")},
		"HPA":          c.Get(cluster.HPAs, "").Get("items").Array(),
		"ScaledObject": c.Get(cluster.KEDAScaledObjects, "").Get("items").Array(),
	} {
		for _, object := range objects {
			for _, part := range []string{"metadata.labels", "metadata.annotations", "metadata.finalizers", `metadata.managedFields.#(manager=="syncgov").manager`, "spec", "data"} {
				if value := object.Get(part); value.Exists() {
					add(kind+"/"+object.Get("metadata.name").Str+" "+part, value)
				}
			}
		}
	}
	return values
}

// isBookkeeping is true for syncgov's own records, and for the annotations that name the namespace or repeat the manifest.
func isBookkeeping(key string) bool {
	if name, isOurs := strings.CutPrefix(key, "syncgov.io/"); isOurs {
		return name != "keep" && name != "rotate"
	}
	return key == "kubectl.kubernetes.io/last-applied-configuration" || key == "meta.helm.sh/release-namespace"
}

// unannounced looks for the Events of a round. One that repeats an earlier Event may be left out.
func (p *pair) unannounced() (faults []string) {
	var recorded []string
	for _, event := range p.ours.Get(cluster.Events, "").Get("items").Array() {
		recorded = append(recorded, event.Get("involvedObject.kind").Str+" "+event.Get("reason").Str)
	}
	for _, wanted := range p.announced {
		if !slices.Contains(recorded, wanted) {
			faults = append(faults, "there is no Event for the "+wanted)
		}
	}
	if said := p.stock.Get(cluster.Events, "").Get("items.#.message"); len(said.Array()) > 0 {
		faults = append(faults, "there are Events where syncgov is off: "+said.Raw)
	}
	return faults
}
