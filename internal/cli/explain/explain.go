// Package explain says what syncgov does to one object, or why it does nothing. It only reads, and
// shows no value of the object.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/cli/status"
	"github.com/syncgov/syncgov/internal/gitops/flux"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/sidecar"
)

// Mode is a mode, with the label or the chart value that decides it.
type Mode struct {
	Mode   policy.Mode   `json:"mode"`
	Origin policy.Origin `json:"modeOrigin"`
}

// Explanation is the answer. A feature that does not work on the object's kind is nil. Its JSON form is public.
type Explanation struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Mode is that of the features that have none of their own.
	Mode
	Deadlines *Deadlines   `json:"deadlines,omitempty"`
	Replicas  *Replicas    `json:"replicas,omitempty"`
	Keep      *Keep        `json:"keep,omitempty"`
	Storms    *Storms      `json:"storms,omitempty"`
	Flux      *flux.Status `json:"flux,omitempty"`
	// Problems are the labels and annotations that are being ignored.
	Problems []string `json:"problems,omitempty"`
	// Notes say that syncgov is not running, that a kind is not covered, or what could not be read.
	Notes []string `json:"notes,omitempty"`
	// Events is nil where they could not be read.
	Events []Event `json:"events"`
}

// Deadlines is what becomes of an Application's syncs.
type Deadlines struct {
	Mode
	Sync status.Application `json:"sync"`
}

// subject is the object that is being explained.
type subject struct {
	object.Object
	cluster *inventory.Inventory
	kind    inventory.Kind
	extra   policy.ExtraKinds
	now     time.Time
}

// Explain finds an object and explains it.
func Explain(ctx context.Context, cluster *inventory.Inventory, query Query, now time.Time) (*Explanation, error) {
	kind, found, err := find(ctx, cluster, query)
	if err != nil {
		return nil, err
	}
	cluster.ReadNamespace(ctx, found.Namespace)
	s := &subject{Object: found, cluster: cluster, kind: kind, extra: cluster.Config.ExtraKinds(), now: now}
	x := &Explanation{Kind: kind.Kind, Namespace: s.Namespace, Name: s.Name, Mode: s.mode(), Problems: s.problems(), Notes: s.notes(ctx)}
	if kind.Resource == apiclient.Applications {
		app := cluster.Application(&s.Object)
		reader := status.NewReader(cluster)
		x.Deadlines = &Deadlines{Mode: Mode{app.Policy.Mode, app.Policy.ModeOrigin}, Sync: reader.Describe(ctx, app, now)}
		reader.ReadAwaited(ctx, app, &x.Deadlines.Sync)
	}
	fluxStatus, unread := s.flux(ctx)
	x.Keep, x.Storms, x.Flux, x.Notes = s.keep(), s.storms(), fluxStatus, append(x.Notes, unread...)

	var replicasErr, eventsErr error
	x.Replicas, replicasErr = s.replicas(ctx)
	x.Events, eventsErr = s.events(ctx)
	for _, err := range []error{replicasErr, eventsErr} {
		if apierrors.IsForbidden(err) {
			x.Notes = append(x.Notes, fmt.Sprintf("This is incomplete: %v.", err))
		} else if err != nil {
			return nil, err
		}
	}
	return x, nil
}

func (s *subject) works(key string) bool { return s.extra.Works(key, s.kind.GroupResource()) }

// mode is that of keep where that works, since in kube-system it is the one part that has no line of its own.
func (s *subject) mode() Mode {
	part, subject := policy.General, s.cluster.Subject(s.kind.GroupResource(), &s.Object)
	if s.works(policy.AnnotationKeep) {
		part = policy.Keep
	}
	if !s.works(policy.LabelMode) {
		subject.Labels = nil
	}
	mode, origin := s.cluster.Config.ModeOf(part, subject)
	return Mode{mode, origin}
}

func (s *subject) problems() (texts []string) {
	coverage := s.cluster.Config.Coverage()
	for _, problem := range coverage.Problems(s.cluster.Metadata(s.kind.GroupResource(), &s.Object)) {
		texts = append(texts, problem.String())
	}
	return texts
}

func (s *subject) notes(ctx context.Context) (notes []string) {
	switch enforcement := status.ReadEnforcement(ctx, s.cluster, s.now); {
	case s.cluster.Presence == inventory.Absent:
		notes = append(notes, "syncgov is not installed, so it does nothing. This is what its defaults would mean.")
	case enforcement.State == status.Down || enforcement.State == status.NoLeader:
		notes = append(notes, enforcement.Message+". If no pod is ready, nothing is kept either.")
	}
	switch {
	case s.kind.Resource == apiclient.Pods:
		if advice, lacks := sidecar.Rule(s.cluster.Config.Proxy).Lacks(&s.Object); lacks && s.mode().Mode == policy.Enforce {
			notes = append(notes, "It should have the sidecar, and runs without it. "+advice)
		}
	case s.isFlux():
		notes = append(notes, fluxNote)
	case !slices.ContainsFunc([]string{policy.AnnotationKeep, policy.LabelStorms}, s.works):
		notes = append(notes, fmt.Sprintf("syncgov keeps no value or count of a %s, and looks for no fight over one. "+
			"The chart values keep.kinds, replicas.kinds and storms.kinds add a kind, as %s.", s.kind.Kind, policy.KindEntry(s.kind.GroupResource())))
	}
	return notes
}

// Keep lists the values that are kept against a write.
type Keep struct {
	Pointers []string `json:"pointers"`
	// Missing are those of Pointers that the object does not have.
	Missing []string `json:"missing,omitempty"`
	// Hook is true for an object that is created anew each time, so that nothing is kept.
	Hook bool `json:"hook,omitempty"`
}

func (s *subject) keep() *Keep {
	if !s.works(policy.AnnotationKeep) {
		return nil
	}
	keep := &Keep{Pointers: []string{}, Hook: policy.RecreatedHook(s.Annotations)}
	for _, pointer := range policy.Kept(s.Annotations) {
		if keep.Pointers = append(keep.Pointers, pointer.String()); !pointer.In(s.Document).Exists() {
			keep.Missing = append(keep.Missing, pointer.String())
		}
	}
	return keep
}

// Storms says whether fights and loops over the object are looked for.
type Storms struct {
	Setting policy.Storms `json:"setting"`
	// Origin is empty where no label turns detection on or off.
	Origin policy.Origin `json:"origin,omitempty"`
}

func (s *subject) storms() *Storms {
	if !s.works(policy.LabelStorms) {
		return nil
	}
	if origin := s.cluster.Config.LeftOut(policy.General, s.cluster.Subject(s.kind.GroupResource(), &s.Object)); origin == policy.FromKubeSystem {
		return &Storms{Setting: policy.StormsOff, Origin: origin}
	}
	namespace := s.cluster.Scope(s.Namespace).Namespace
	originIn := func(labels object.StringMap, level policy.Origin) policy.Origin {
		if _, err := policy.ParseStorms(labels.Get(policy.LabelStorms)); err != nil {
			return ""
		}
		return level + " " + policy.LabelStorms
	}
	return &Storms{Setting: policy.ResolveStorms(s.Labels, namespace), Origin: cmp.Or(originIn(s.Labels, "label"), originIn(namespace, "namespace label"))}
}
