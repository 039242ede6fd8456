package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

const (
	listsAtOnce = 4
	// kindTimeout keeps a conversion webhook that is down from holding up the whole run.
	kindTimeout = time.Minute
)

// generated are the resources that controllers make, often by the thousand and with their source's keys.
var generated = []string{
	"componentstatuses", "controllerrevisions.apps", "endpoints", "endpointslices.discovery.k8s.io", "events",
	"events.events.k8s.io", "leases.coordination.k8s.io", "nodes.metrics.k8s.io", "pods.metrics.k8s.io", "replicasets.apps",
}

// keyScan is what the objects of one kind gave.
type keyScan struct {
	problems, optedOut []Finding
	modesAtWork        []modeLabel
	idleModes          []idleMode
	err                error
}

// checkKeys reads every kind, since the webhook never sees most of those on which a key does nothing.
func (e *examination) checkKeys(ctx context.Context) (findings []Finding, err error) {
	if e.namespace != "" {
		if _, err := e.Client.Get(ctx, apiclient.Namespaces.Named("", e.namespace)); apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("no namespace is named %q", e.namespace)
		}
	}
	kinds, err := e.Kinds()
	if e.keysUnread = err != nil; err != nil {
		return nil, err
	}
	kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind inventory.Kind) bool {
		inScope := e.namespace == "" || kind.Namespaced || kind.Resource == apiclient.Namespaces
		return !inScope || slices.Contains(generated, kind.Resource.String())
	})
	scans, err := inParallel(kinds, func(kind inventory.Kind) ([]keyScan, error) { return []keyScan{e.scanKeys(ctx, kind)}, ctx.Err() })
	if err != nil {
		return nil, err
	}

	var forbidden []string
	var failures []Finding
	for i, scan := range scans {
		findings, e.optedOut = append(findings, scan.problems...), append(e.optedOut, scan.optedOut...)
		if apierrors.IsForbidden(scan.err) {
			forbidden = append(forbidden, kinds[i].Resource.String())
		} else if scan.err != nil && !apierrors.IsNotFound(scan.err) {
			failures = append(failures, Finding{Level: Skipped, Message: fmt.Sprintf("Cannot list %s: %v", kinds[i].Resource, scan.err)})
		}
	}
	findings = append(findings, judgeIdleModes(scans)...)
	sortByObject(findings)
	if len(forbidden) > 0 {
		failures = append(failures, Finding{Level: Skipped, Message: "You may not list " + enumerate(forbidden) + "."})
	}
	e.keysUnread = len(failures) > 0
	return append(findings, failures...), nil
}

func (e *examination) scanKeys(ctx context.Context, kind inventory.Kind) (scan keyScan) {
	ctx, cancel := context.WithTimeout(ctx, kindTimeout)
	defer cancel()
	each := func(o *object.Object) {
		if strings.Contains(o.Document.Raw, policy.Prefix) && !isCopy(o) {
			e.judgeKeys(&scan, kind, o)
		}
	}
	switch _, template := policy.MetadataPlaces(kind.GroupResource(), kind.Kind); {
	case kind.Resource == apiclient.Namespaces && e.namespace != "":
		var namespace object.Object
		namespace, scan.err = e.Client.Get(ctx, kind.Resource.Named("", e.namespace))
		each(&namespace)
	case template.At != nil:
		_, scan.err = e.Client.List(ctx, kind.Resource.In(e.namespace), each)
	default:
		scan.err = e.Client.ListMetadata(ctx, kind.Resource.In(e.namespace), kind.Kind, each)
	}
	return scan
}

// isCopy is true for what a controller made from a template, which is where a mistake is reported.
func isCopy(o *object.Object) bool {
	return o.Owners.Get("#(controller==true)").Exists() && slices.Contains([]string{"Pod", "Job"}, o.Kind)
}

func (e *examination) judgeKeys(scan *keyScan, kind inventory.Kind, o *object.Object) {
	coverage := e.Config.Coverage()
	own, template := e.Metadata(kind.GroupResource(), o)
	problems := coverage.Problems(own, template)
	if kind.Resource == apiclient.Applications { // The syncs check has the invalid ones.
		problems = coverage.Ineffective(own, template)
	}
	label := modeLabel{object.Intern(o.Namespace), object.Intern(o.Labels.Get(policy.LabelMode))}
	if label.value != "" && kind.Namespaced && coverage.Works(policy.LabelMode, own.Resource) {
		scan.modesAtWork = append(scan.modesAtWork, label)
	}
	for _, problem := range problems {
		finding := Finding{Level: Warning, Object: named(o.Ref), Message: problem.String()}
		if problem.MayBeCopy {
			scan.idleModes = append(scan.idleModes, idleMode{label, finding})
		} else {
			scan.problems = append(scan.problems, finding)
		}
	}
	scan.optedOut = append(scan.optedOut, e.optOutLabels(kind, o)...)
}

// modeLabel is a value of syncgov.io/mode on an object in a namespace.
type modeLabel struct{ namespace, value string }

// idleMode is a mode on a kind where it does nothing.
type idleMode struct {
	modeLabel
	Finding
}

// judgeIdleModes warns only of those that are no copy of a label that is at work beside them.
func judgeIdleModes(scans []keyScan) (findings []Finding) {
	atWork := map[modeLabel]bool{}
	for _, scan := range scans {
		for _, label := range scan.modesAtWork {
			atWork[label], atWork[modeLabel{value: label.value}] = true, true // A release has objects of the cluster too.
		}
	}
	for _, scan := range scans {
		for _, idle := range scan.idleModes {
			if atWork[idle.modeLabel] {
				idle.Level = Info
			}
			findings = append(findings, idle.Finding)
		}
	}
	return findings
}
