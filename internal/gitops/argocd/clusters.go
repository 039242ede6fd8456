package argocd

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/object"
)

// ClusterSecrets selects the Secrets that register clusters. Only the CLI reads them, with its user's rights.
const ClusterSecrets = "argocd.argoproj.io/secret-type=cluster" //nolint:gosec // A label.

// Destination is the cluster that the Application deploys to, by name or address as its spec has it.
func (a *App) Destination() string {
	return cmp.Or(a.Subject.Destination.Server, a.Subject.Destination.Name)
}

// DeploysLocally says whether the Application's destination is the cluster that it is stored in.
func (a *App) DeploysLocally() bool { return local.is(a.Destination()) }

// Remote is Destination for another cluster, and otherwise empty.
func (a *App) Remote() string {
	if a.DeploysLocally() {
		return ""
	}
	return a.Destination()
}

// DeploysApartFrom is true where two destinations are surely different clusters. A name and an address may be one.
func (a *App) DeploysApartFrom(other *App) bool {
	if a.DeploysLocally() || other.DeploysLocally() {
		return a.DeploysLocally() != other.DeploysLocally()
	}
	sameForm := (a.Subject.Destination.Server == "") == (other.Subject.Destination.Server == "")
	return sameForm && !(Cluster{Server: a.Destination()}).is(other.Destination())
}

// Cluster is a destination, without its credentials.
type Cluster struct {
	Name, Server string
	// Secret registers it. Skipped is true when that tells Argo CD to leave the cluster alone.
	Secret  object.Ref
	Skipped bool
}

var local = Cluster{Name: "in-cluster", Server: "https://kubernetes.default.svc"}

// DecodeCluster reads a cluster Secret.
func DecodeCluster(secret *object.Object) Cluster {
	text := func(key string) string {
		decoded, _ := base64.StdEncoding.DecodeString(secret.Document.Get("data." + key).Str) // The API server has checked it.
		return strings.TrimSpace(string(decoded))
	}
	return Cluster{Name: text("name"), Server: text("server"), Secret: secret.Clone(), Skipped: skipped(secret)}
}

func (c Cluster) is(destination string) bool {
	return destination != "" && (strings.EqualFold(destination, c.Name) ||
		strings.EqualFold(strings.TrimRight(destination, "/"), strings.TrimRight(c.Server, "/")))
}

// Clusters are the registered ones, as far as they could be read.
type Clusters []Cluster

// Find returns the cluster of a name or address. One that is not registered has that text as its Server.
func (all Clusters) Find(destination string) Cluster {
	if i := slices.IndexFunc(all, func(c Cluster) bool { return c.is(destination) }); i >= 0 {
		return all[i]
	}
	if local.is(destination) {
		return local
	}
	return Cluster{Server: destination}
}

// Same says whether two names or addresses lead to one cluster.
func (all Clusters) Same(a, b string) bool { return all.Find(a).is(all.Find(b).Server) }

// String is the name where there is one.
func (c Cluster) String() string { return cmp.Or(c.Name, c.Server) }
