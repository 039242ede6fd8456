package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const dependencyNotReady = "DependencyNotReady"

// Set holds Resources, so that each can be judged with those that it depends on.
type Set struct {
	resources map[Key]*Resource
	// within has the namespace for each kind that could be read in that one alone.
	within map[string]string
}

// NewSet returns an empty Set.
func NewSet() *Set { return &Set{resources: map[Key]*Resource{}, within: map[string]string{}} }

// Emptied returns a Set with the same limits, and nothing in it.
func (s *Set) Emptied() *Set { return &Set{resources: map[Key]*Resource{}, within: s.within} }

// Add puts in a Resource.
func (s *Set) Add(r *Resource) { s.resources[r.Key] = r }

// Limit notes that a kind was read in one namespace alone, or in none, so that one which is elsewhere is not called missing.
func (s *Set) Limit(kind, namespace string) { s.within[kind] = namespace }

func (s *Set) unread(key Key) bool {
	within, limited := s.within[key.Kind]
	return limited && key.Namespace != within
}

// Judge gives the Status of each HelmRelease and Kustomization that is wanted, by namespace, kind and name.
func (s *Set) Judge(wanted func(*Resource) bool, now time.Time) (statuses []Status) {
	for _, r := range s.resources {
		if !r.isSource() && wanted(r) {
			statuses = append(statuses, s.judge(r, now))
		}
	}
	slices.SortFunc(statuses, func(a, b Status) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return statuses
}

func (s *Set) judge(r *Resource, now time.Time) Status {
	status := s.withSource(r, now)
	chain, cyclic := s.chain(r)
	if len(chain) == 0 {
		return status
	}
	status.Root, status.State, status.Since = chain[len(chain)-1], Blocked, r.ready.since
	waits := "waits for " + status.Root.String()
	if len(chain) > 1 {
		waits = "waits, through " + names(chain[:len(chain)-1]) + ", for " + status.Root.String()
	}
	root := s.resources[status.Root]
	switch {
	case cyclic:
		status.Detail, status.Fix = "waits in a circle: "+names(append([]Key{r.Key}, chain...)), "Take one of them out of a spec.dependsOn."
	case root == nil && s.unread(status.Root):
		status.Detail, status.Fix = waits+", which you may not read", "Ask the owner of "+status.Root.String()+" why it is not ready."
		status.calmFor(longest, now)
	case root == nil:
		status.Detail, status.Fix = waits+", which does not exist", "Create "+status.Root.String()+", or correct the spec.dependsOn that names it."
		status.calmFor(patience, now)
	default:
		cause := s.withSource(root, now)
		status.Detail, status.Fix = fmt.Sprintf("%s, which is %s", waits, cause.State), cause.Fix
		if cause.Root.Name == "" {
			status.Fix = "Start with " + status.Root.String() + ". " + cause.Fix
		}
		if !cause.NeedsAttention() && cause.State != Suspended {
			status.State, status.Fix = Waiting, ""
		}
	}
	return status
}

// calmFor takes a short wait for a normal one.
func (s *Status) calmFor(limit time.Duration, now time.Time) {
	if now.Sub(s.Since) <= limit {
		s.State, s.Fix = Waiting, ""
	}
}

// chain follows what a Resource waits for, to one that waits for no other.
func (s *Set) chain(r *Resource) (chain []Key, cyclic bool) {
	visited := map[Key]bool{r.Key: true}
	for r != nil {
		next, waits := s.awaited(r)
		if !waits {
			break
		}
		if chain = append(chain, next); visited[next] {
			return chain, true
		}
		visited[next], r = true, s.resources[next]
	}
	return chain, false
}

// awaited returns the dependency that holds a Resource up. Flux's message names the first, but may
// be half a minute old, and a readyExpr can refuse one that is ready.
func (s *Set) awaited(r *Resource) (Key, bool) {
	if r.ready.reason != dependencyNotReady || r.suspended || !r.deleted.IsZero() || !r.unseenSince.IsZero() {
		return Key{}, false
	}
	var unready []Key
	for _, key := range r.dependsOn {
		named := strings.Contains(r.ready.message, "'"+key.Namespace+"/"+key.Name+"'")
		switch dependency := s.resources[key]; {
		case dependency != nil && dependency.ready.isTrue() && dependency.unseenSince.IsZero() && (!named || !dependency.suspended):
		case named:
			return key, true
		default:
			unready = append(unready, key)
		}
	}
	if len(unready) == 0 {
		return Key{}, false
	}
	return unready[0], true
}

func names(keys []Key) string {
	var texts []string
	for _, key := range keys {
		texts = append(texts, key.Namespace+"/"+key.Name)
	}
	return abridge(texts, " > ")
}

func abridge(texts []string, separator string) string {
	const maxNamed = 8
	if more := len(texts) - maxNamed; more > 0 {
		texts = append(texts[:maxNamed], fmt.Sprintf("%d more", more))
	}
	return strings.Join(texts, separator)
}
