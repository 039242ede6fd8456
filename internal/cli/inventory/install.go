package inventory

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// chartLabels selects every object of the chart.
const chartLabels = "app.kubernetes.io/name=syncgov"

// configLabels selects the chart's ConfigMap.
const configLabels = chartLabels + ",app.kubernetes.io/component=config"

// Presence says whether syncgov is on the cluster.
type Presence int

// It is Unknown to a caller who cannot get at the chart's ConfigMap.
const (
	Absent Presence = iota
	Installed
	Unknown
)

// anchor is a cluster-scoped kind of the chart, with the path at which it names the install's
// namespace. A ConfigMap cannot say that, since any tenant can make one with the chart's labels.
type anchor struct {
	resource    apiclient.Resource
	namespaceAt string
}

// The binding is still there after the webhooks were deleted in an emergency.
var anchors = []anchor{
	{apiclient.MutatingWebhooks, "webhooks.0.clientConfig.service.namespace"},
	{apiclient.ClusterRoleBindings, "subjects.0.namespace"},
}

// Sources are what to watch, to learn that the install has come, changed or gone, or that the mode of a
// namespace has changed.
func (s *Inventory) Sources() []apiclient.Target {
	return []apiclient.Target{
		{Resource: apiclient.MutatingWebhooks, Labels: chartLabels},
		{Resource: apiclient.ConfigMaps, Namespace: s.Config.Install.Namespace, Labels: configLabels},
		{Resource: apiclient.Namespaces, Labels: policy.LabelMode},
		{Resource: apiclient.Namespaces, Labels: policy.LabelDeadlines},
	}
}

func (s *Inventory) findInstall(ctx context.Context) error {
	installs, err := s.anchored(ctx)
	blind := apierrors.IsForbidden(err)
	if err != nil && !blind {
		return fmt.Errorf("reading the cluster: %w", err)
	}
	if len(installs) > 0 { // Otherwise the chart's default namespace is the one place to look.
		s.Config.Install = installs[0]
	}
	if len(installs) > 1 {
		s.Caveats = append(s.Caveats, fmt.Sprintf("There are %d installs; this is for the one in %s.", len(installs), installs[0].Namespace))
	}

	file, err := s.configFile(ctx, len(installs) > 0)
	switch namespace := s.Config.Install.Namespace; {
	case apierrors.IsForbidden(err):
		s.assumeDefaults("You may not read syncgov's ConfigMap")
	case err != nil:
		return fmt.Errorf("reading the cluster: %w", err)
	case file.Exists():
		if s.Config, err = config.ParseInstalled([]byte(file.Str)); err != nil {
			return fmt.Errorf("reading syncgov's ConfigMap: %w", err)
		}
		s.Presence, s.installed = Installed, s.Config
	case blind:
		s.assumeDefaults("syncgov is not in " + namespace + ", and you may not list the mutatingwebhookconfigurations that say where it is")
	}
	return nil
}

func (s *Inventory) assumeDefaults(why string) {
	s.Presence, s.Caveats = Unknown, append(s.Caveats, why+", so the chart's defaults are assumed.")
}

// anchored lists the installs by name. It is a refusal only if no anchor may be read.
func (s *Inventory) anchored(ctx context.Context) (installs []config.Install, refusal error) {
	read := false
	for _, anchor := range anchors {
		// A single call, unlike a list, is bounded by the timeout. An unreachable server shows here.
		list, err := s.Client.Get(ctx, apiclient.Target{Resource: anchor.resource, Labels: chartLabels})
		if apierrors.IsForbidden(err) {
			refusal = err
			continue
		} else if err != nil {
			return nil, err
		}
		for _, item := range list.Document.Get("items").Array() {
			if namespace := item.Get(anchor.namespaceAt).Str; namespace != "" {
				installs = append(installs, config.Install{Namespace: namespace, Name: item.Get("metadata.name").Str})
			}
		}
		if read = true; len(installs) > 0 {
			break
		}
	}
	if read {
		return installs, nil
	}
	return nil, refusal
}

// configFile reads the ConfigMap of s.Config.Install. Unless its name is known, its labels find it.
func (s *Inventory) configFile(ctx context.Context, named bool) (rawjson.Value, error) {
	target, at := apiclient.ConfigMaps.Named(s.Config.Install.Namespace, s.Config.Install.Name), rawjson.Pointer{"data", "config.yaml"}
	if !named {
		target.Name, target.Labels, at = "", configLabels, rawjson.Pointer{"items", "0"}.Child(at...)
	}
	found, err := s.Lookup(ctx, target)
	return at.In(found.Document), err
}
