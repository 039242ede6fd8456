// Package doctor examines a cluster, with or without syncgov on it. It stores nothing.
package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/report"
)

// Level says how much a finding matters.
type Level string

// The levels. Only a warning changes the exit code.
const (
	OK      Level = "ok"
	Info    Level = "info"
	Warning Level = "warning"
	// Skipped is a check that the caller lacks the rights for.
	Skipped Level = "skipped"
)

// Check names a group of findings.
type Check string

// The checks, in the order that they run.
const (
	Webhook   Check = "webhook"
	Image     Check = "image"
	Labels    Check = "labels"
	Syncs     Check = "syncs"
	Flux      Check = "flux"
	History   Check = "history"
	OptOuts   Check = "opt-outs"
	Replicas  Check = "replicas"
	Keep      Check = "keep"
	HelmLoops Check = "helm"
	ArgoCD    Check = "argocd"
	Sidecar   Check = "sidecar"
)

// Finding is one result. Its JSON form is public.
type Finding struct {
	Check Check `json:"check"`
	Level Level `json:"level"`
	// Object is namespace/Kind/name.
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
	// Fix is a command or a setting, ready to paste.
	Fix string `json:"fix,omitempty"`
}

// examination carries what one check learns to those after it.
type examination struct {
	*inventory.Inventory
	namespace string
	now       time.Time

	unreachable bool
	// optedOut has a finding for each object whose own label lowers a mode. It is not whole where keysUnread.
	optedOut   []Finding
	keysUnread bool
	apps       []application
	appsErr    error
	autoscaled []*inventory.Workload
	argo       *argoCD
}

// Examine runs every check, on one namespace or on all.
func Examine(ctx context.Context, s *inventory.Inventory, namespace string, now time.Time) ([]Finding, error) {
	e := &examination{Inventory: s, namespace: namespace, now: now}
	var all []Finding
	for _, check := range []struct {
		name  Check
		run   func(context.Context) ([]Finding, error)
		clean string
	}{
		{Webhook, e.checkWebhook, "The API server reaches the webhook."},
		{Image, e.checkImage, ""},
		{Labels, e.checkKeys, "Every syncgov.io/ label and annotation is valid, and is where it works."},
		{Syncs, e.checkSyncs, ""},
		{Flux, e.checkFlux, ""},
		{History, e.checkHistory, "No past sync was found in an Application's history."},
		{OptOuts, e.checkOptOuts, "No label, annotation or chart value opts anything out."},
		{Replicas, e.checkReplicas, "No manifest is seen to set the replicas of an autoscaled workload."},
		{Keep, e.checkKeep, keepIsClean},
		{HelmLoops, e.checkHelm, "No Helm release is looping, or left pending or uninstalling."},
		{ArgoCD, e.checkArgoCD, "Argo CD's own sync timeout and relists need no change, nor its diff for the autoscaled workloads that were found."},
		{Sidecar, e.checkSidecars, "No pod lacks a sidecar that it should have."},
	} {
		findings, err := check.run(ctx)
		switch {
		case apierrors.IsForbidden(err):
			findings = append(findings, Finding{Level: Skipped, Message: err.Error()})
		case err != nil:
			return nil, fmt.Errorf("the %s check: %w", check.name, err)
		case len(findings) == 0 && check.clean != "":
			findings = []Finding{{Level: OK, Message: check.clean}}
		}
		for _, finding := range findings {
			finding.Check = check.name
			all = append(all, finding)
		}
	}
	return all, nil
}

func named(ref object.Ref) string { return strings.TrimPrefix(ref.Namespace+"/"+ref.String(), "/") }

func sortByObject(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(a.Object, b.Object) })
}

// enumerate lists the first few names, and counts the rest.
func enumerate(names []string) string {
	const maxNamed = 10
	if len(names) <= maxNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Print writes findings for people.
func Print(to io.Writer, findings []Finding) error {
	const maxLine = 2000
	var text strings.Builder
	for _, finding := range findings {
		line := strings.TrimPrefix(finding.Object+": "+finding.Message, ": ")
		fmt.Fprintf(&text, "%-8s %-9s %s\n", finding.Level, finding.Check, report.Sanitize(line, maxLine))
		if finding.Fix != "" {
			fmt.Fprintf(&text, "%18s %s\n", "", report.Sanitize(finding.Fix, maxLine))
		}
	}
	_, err := io.WriteString(to, text.String())
	return err
}
