// Package override carries out `syncgov extend` and `syncgov release`, with the user's own rights.
package override

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/events"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rules/deadline"
)

var selfSubjectReviews = apiclient.Resource{Group: "authentication.k8s.io", Version: "v1", Resource: "selfsubjectreviews"}

// races outlasts a burst of Argo CD's status writes, each of which makes our patch start over.
var races = wait.Backoff{Steps: 20, Duration: 10 * time.Millisecond, Factor: 1.2, Jitter: 1}

// ParseName reads [NAMESPACE/]APP. The namespace may be empty, and defaults to the flag's.
func ParseName(text, flagged string) (types.NamespacedName, error) {
	key := types.NamespacedName{Namespace: flagged, Name: strings.ToLower(strings.TrimSpace(text))}
	if namespace, name, qualified := strings.Cut(key.Name, "/"); qualified {
		if flagged != "" && flagged != namespace {
			return key, fmt.Errorf("%q is not in the namespace %q that --namespace names", text, flagged)
		}
		key.Namespace, key.Name = namespace, name
	}
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 || key.Namespace != "" && len(validation.IsDNS1123Label(key.Namespace)) > 0 {
		return key, fmt.Errorf("%q is not an Application's name; write shop or argocd/shop", text)
	}
	return key, nil
}

// ParseExtension reads how much time to add.
func ParseExtension(text string) (time.Duration, error) {
	more, err := policy.ParseDuration(text)
	if err == nil && more < time.Second {
		err = fmt.Errorf("%q is shorter than a second; write 30m", text)
	}
	return more, err
}

// Command acts on one Application.
type Command struct {
	Cluster *inventory.Inventory
	Clock   clock.PassiveClock
	// App is looked for in all namespaces if it has none.
	App types.NamespacedName
}

// Extend gives the running sync more time, and says what that came to.
func (c Command) Extend(ctx context.Context, more time.Duration) (string, error) {
	return c.run(ctx, "extend", func(app *inventory.Application, user string) (deadline.Override, error) {
		return deadline.Extend(app.App, &app.Policy, more, user, c.Clock.Now())
	})
}

// Release lifts a hold, and says what follows.
func (c Command) Release(ctx context.Context) (string, error) {
	return c.run(ctx, "release", func(app *inventory.Application, user string) (deadline.Override, error) {
		if c.Cluster.Presence == inventory.Unknown { // The hold may come from a rule that this user cannot read.
			app.Policy.OnTimeout = policy.Fail
		}
		return deadline.Lift(app.App, &app.Policy, user, c.Clock.Now())
	})
}

func (c Command) run(ctx context.Context, verb string, decide func(*inventory.Application, string) (deadline.Override, error)) (string, error) {
	if c.Cluster.Presence == inventory.Absent {
		return "", fmt.Errorf("there is nothing to %s: no install of syncgov was found", verb)
	}
	key, err := c.find(ctx)
	if err != nil {
		return "", err
	}
	client, target, user := c.Cluster.Client, apiclient.Applications.Named(key.Namespace, key.Name), c.user(ctx)

	var done deadline.Override
	var meant time.Time
	err = retry.OnError(races, apiclient.IsStale, func() error {
		found, err := client.Get(ctx, target)
		if apierrors.IsNotFound(err) {
			return fmt.Errorf("there is no Application %s", key)
		} else if err != nil {
			return fmt.Errorf("reading Application %s: %w", key, err)
		}
		app := c.Cluster.Application(&found)
		if done, err = decide(app, user); err != nil {
			return fmt.Errorf("there is nothing to %s in Application %s: %w", verb, key, err)
		}
		if meant = cmp.Or(meant, app.Operation.StartedAt); !meant.Equal(app.Operation.StartedAt) {
			return fmt.Errorf("another sync of Application %s has just started, so nothing was changed", key)
		}
		if err := client.Patch(ctx, target, done.Patch); err != nil {
			return fmt.Errorf("changing Application %s: %w", key, err)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	_ = events.Write(ctx, client, &done.Notice) // For a user who may not, the governor writes it from the record.
	return strings.TrimSpace(done.Notice.Message + " " + done.Caveat), nil
}

// find falls back on Argo CD's own namespace for a user who may not list them all.
func (c Command) find(ctx context.Context) (types.NamespacedName, error) {
	key := c.App
	if key.Namespace != "" {
		return key, nil
	}
	var namespaces []string
	_, err := c.Cluster.Client.List(ctx, apiclient.Applications.Named("", key.Name), func(o *object.Object) {
		namespaces = append(namespaces, strings.Clone(o.Namespace))
	})
	switch slices.Sort(namespaces); {
	case apierrors.IsForbidden(err):
		key.Namespace = c.Cluster.Config.ArgoCD.Namespace
	case apierrors.IsNotFound(err):
		return key, errors.New("this cluster has no Argo CD Applications: their CRD is not installed")
	case err != nil:
		return key, fmt.Errorf("looking for Application %s: %w", key.Name, err)
	case len(namespaces) == 0:
		return key, fmt.Errorf("there is no Application %s in any namespace", key.Name)
	case len(namespaces) > 1:
		return key, fmt.Errorf("%d namespaces have an Application %s; write %s/%[2]s or %[4]s/%[2]s", len(namespaces), key.Name, namespaces[0], namespaces[1])
	default:
		key.Namespace = namespaces[0]
	}
	return key, nil
}

// user is the name that the API server knows. A failure here must not stop someone in an incident.
func (c Command) user(ctx context.Context) string {
	review, _ := c.Cluster.Client.Create(ctx, selfSubjectReviews.In(""), &authenticationv1.SelfSubjectReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1", Kind: "SelfSubjectReview"},
	})
	return cmp.Or(review.Status.Get("userInfo.username").Str, "an unknown user")
}
