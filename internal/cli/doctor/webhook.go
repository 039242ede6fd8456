package doctor

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/cli/status"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/selfcheck"
	"github.com/syncgov/syncgov/internal/policy"
)

func (e *examination) checkWebhook(ctx context.Context) ([]Finding, error) {
	switch e.Presence {
	case inventory.Absent:
		return []Finding{{Level: Info, Message: "No install of syncgov was found. What follows is what it would find."}}, nil
	case inventory.Unknown:
		return []Finding{{Level: Skipped, Message: "You may not read syncgov's ConfigMap, which says whether it is installed."}}, nil
	case inventory.Installed:
	}
	switch err := selfcheck.Probe(ctx, e.Client, e.Config.Install); {
	case err == nil:
		findings, err := e.checkValidation(ctx)
		return append(findings, e.checkLeader(ctx)...), err
	case !errors.Is(err, selfcheck.ErrUnreachable) && !apierrors.IsInternalError(err):
		return nil, err
	}
	e.unreachable = true
	return []Finding{{
		Level: Warning,
		Message: fmt.Sprintf("The API server does not reach the webhook, so replicas and values are not kept. "+
			"Check that the pods are ready, and that the API server may connect to their port %d.", e.Running().Config.Webhook.Port),
		Fix: fmt.Sprintf("kubectl get pods -n %s -l app.kubernetes.io/name=syncgov", e.Config.Install.Namespace),
	}}, nil
}

// checkLeader looks at the governor, which can be down while the webhook answers.
func (e *examination) checkLeader(ctx context.Context) []Finding {
	switch enforcement := status.ReadEnforcement(ctx, e.Running(), e.now); enforcement.State {
	case status.Down:
		return []Finding{{Level: Warning, Message: enforcement.Message}}
	case status.NoLeader: // Just after an install or a restart, that is normal.
		return []Finding{{Level: Info, Message: enforcement.Message}}
	default:
		return nil
	}
}

// checkValidation looks at the half that the probe does not go through.
func (e *examination) checkValidation(ctx context.Context) ([]Finding, error) {
	if e.Running().Config.Mode == policy.Off {
		return nil, nil
	}
	registered, err := e.Lookup(ctx, apiclient.ValidatingWebhooks.Named("", e.Config.Install.Name))
	if err != nil || registered.Document.Get("webhooks.0.clientConfig.caBundle").Exists() {
		return nil, err
	}
	return []Finding{{
		Level: Warning, Object: "ValidatingWebhookConfiguration/" + e.Config.Install.Name,
		Message: "It is missing or has no CA, so Applications are not validated or held, and no storm is seen.",
		Fix:     "Run helm upgrade again.",
	}}, nil
}
