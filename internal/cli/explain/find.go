package explain

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/object"
)

// Query names an object as a user typed it.
type Query struct {
	Kind, Name, Namespace string
	// Elsewhere lets the search go on in all namespaces, where the user has named none.
	Elsewhere bool
}

// ParseQuery reads KIND/NAME, or KIND and NAME.
func ParseQuery(args []string) (Query, error) {
	kind, name, _ := strings.Cut(strings.Join(args, "/"), "/")
	query := Query{Kind: strings.TrimSpace(kind), Name: strings.TrimSpace(name)}
	if query.Kind == "" || query.Name == "" || len(content.IsPathSegmentName(query.Name)) > 0 {
		return Query{}, errors.New("name one object as KIND/NAME, such as deployment/web, secret/db or application/shop; give its namespace with -n")
	}
	return query, nil
}

func find(ctx context.Context, cluster *inventory.Inventory, query Query) (inventory.Kind, object.Object, error) {
	kind, err := cluster.KindNamed(query.Kind)
	if err != nil {
		return kind, object.Object{}, err
	}
	if !kind.Namespaced {
		query.Namespace, query.Elsewhere = "", false
	}
	found, err := cluster.Client.Get(ctx, kind.Resource.Named(query.Namespace, query.Name))
	if query.Elsewhere && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) {
		var namespaces []string
		_, listErr := cluster.Client.List(ctx, kind.Resource.Named("", query.Name), func(o *object.Object) {
			found, namespaces = *o, append(namespaces, o.Namespace)
		})
		switch {
		case listErr != nil: // The first answer stands.
		case len(namespaces) == 0:
			return kind, found, fmt.Errorf("no %s is named %q, in any namespace", kind.Kind, query.Name)
		case len(namespaces) > 1:
			return kind, found, fmt.Errorf("%d namespaces have a %s %q; choose one, such as -n %s", len(namespaces), kind.Kind, query.Name, namespaces[0])
		default:
			return kind, found, nil
		}
	}
	if apierrors.IsNotFound(err) && kind.Namespaced {
		err = fmt.Errorf("no %s is named %q in namespace %s", kind.Kind, query.Name, query.Namespace)
	}
	return kind, found, err
}
