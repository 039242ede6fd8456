// Package inventory is how the CLI sees a cluster: with the configuration of the install that it
// finds there, and so with the same policy as the governor. It only reads.
package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

// Inventory is one look at a cluster.
type Inventory struct {
	Client   *apiclient.Client
	Config   *config.Config
	Presence Presence
	// Caveats say what had to be assumed.
	Caveats []string

	cluster    *rest.Config
	installed  *config.Config
	namespaces map[string]object.StringMap
	kinds      Kinds
	mapper     meta.RESTMapper
}

const namespacesUnread = "You may not list namespaces, so their mode labels are left out."

// Connect returns a client with the default bounds, but for kubectl's --request-timeout.
func Connect(cluster *rest.Config) (*apiclient.Client, error) {
	bounds := config.Defaults().API
	bounds.Timeout = cmp.Or(cluster.Timeout, bounds.Timeout)
	return apiclient.New(cluster, bounds)
}

// Open finds the install. A non-nil planned configuration takes the place of its own.
func Open(ctx context.Context, cluster *rest.Config, planned *config.Config) (*Inventory, error) {
	client, err := Connect(cluster)
	if err != nil {
		return nil, err
	}
	s := &Inventory{Client: client, Config: config.Defaults(), cluster: cluster, namespaces: map[string]object.StringMap{}}
	if err := s.findInstall(ctx); err != nil {
		return nil, err
	}
	if planned != nil {
		planned.Install, s.Config = s.Config.Install, planned
	}

	_, err = client.List(ctx, apiclient.Namespaces.In(""), func(o *object.Object) {
		s.namespaces[strings.Clone(o.Name)] = policy.NamespaceLabels(o.Labels)
	})
	if apierrors.IsForbidden(err) {
		s.Caveats, err = append(s.Caveats, namespacesUnread), nil
	}
	return s, err
}

// ReadNamespace serves a tenant, who may get their own namespace and may not list them all.
func (s *Inventory) ReadNamespace(ctx context.Context, name string) {
	if name == "" || !slices.Contains(s.Caveats, namespacesUnread) {
		return
	}
	if namespace, err := s.Client.Get(ctx, apiclient.Namespaces.Named("", name)); err == nil {
		s.namespaces[name] = policy.NamespaceLabels(namespace.Labels)
		s.Caveats = slices.DeleteFunc(s.Caveats, func(caveat string) bool { return caveat == namespacesUnread })
	}
}

// Lookup gets an object, or the zero Object if there is none.
func (s *Inventory) Lookup(ctx context.Context, target apiclient.Target) (object.Object, error) {
	found, err := s.Client.Get(ctx, target)
	if apierrors.IsNotFound(err) {
		return found, nil
	}
	return found, err
}

// Running is the inventory as the install sees it, whatever values are planned. It is nil unless one was found.
func (s *Inventory) Running() *Inventory {
	if s.Presence != Installed {
		return nil
	}
	running := *s
	running.Config = cmp.Or(s.installed, s.Config)
	return &running
}
