// Package apiclient calls the API server within bounds of time, rate and concurrency, and leaves
// what it reads as JSON text.
package apiclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// FieldManager is syncgov's name in managedFields.
const FieldManager = "syncgov"

// acceptMetadata spares the API server from sending back a whole object that nobody reads.
const acceptMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"

var calls = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "syncgov_api_calls_total",
	Help: "Calls to the API server other than watches, by method and result (ok, stale, timeout, error).",
}, []string{"method", "result"})

// Client is the bounded client. Watches and lists are long by nature, and escape its bounds.
type Client struct {
	rest    *rest.RESTClient
	timeout time.Duration
	rate    *rate.Limiter
	slots   chan struct{}
}

// New returns a client with bounds of its own.
func New(cluster *rest.Config, bounds config.API) (*Client, error) {
	statusOnly := runtime.NewScheme()
	metav1.AddToGroupVersion(statusOnly, schema.GroupVersion{Version: "v1"})

	cluster = rest.CopyConfig(cluster)
	cluster.ContentConfig = rest.ContentConfig{
		ContentType:          runtime.ContentTypeJSON,
		NegotiatedSerializer: serializer.NewCodecFactory(statusOnly).WithoutConversion(),
	}
	cluster.QPS, cluster.RateLimiter, cluster.Timeout = -1, nil, 0
	client, err := rest.UnversionedRESTClientFor(cluster)
	if err != nil {
		return nil, fmt.Errorf("connecting to the API server: %w", err)
	}
	return (&Client{rest: client}).WithBounds(bounds), nil
}

// WithBounds returns a client on the same connection, with bounds of its own.
func (c *Client) WithBounds(bounds config.API) *Client {
	return &Client{
		rest:    c.rest,
		timeout: bounds.Timeout,
		rate:    rate.NewLimiter(rate.Limit(bounds.QPS), min(bounds.QPS, bounds.Concurrency)),
		slots:   make(chan struct{}, bounds.Concurrency),
	}
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, target Target) (object.Object, error) {
	return c.call(ctx, http.MethodGet, target.address(c.rest.Get()))
}

// Create posts an object of one of the API's own types.
func (c *Client) Create(ctx context.Context, target Target, typed runtime.Object) (object.Object, error) {
	body, err := json.Marshal(typed)
	if err != nil {
		return object.Object{}, err
	}
	request := target.address(c.rest.Post()).Param("fieldManager", FieldManager)
	return c.call(ctx, http.MethodPost, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
}

// Patch sends a JSON Patch.
func (c *Client) Patch(ctx context.Context, target Target, patch *rawjson.Patch) error {
	request := target.address(c.rest.Patch(types.JSONPatchType)).Param("fieldManager", FieldManager)
	_, err := c.call(ctx, http.MethodPatch, request.SetHeader("Accept", acceptMetadata).Body(patch.Bytes()))
	return err
}

// Replace stores a whole object. It conflicts unless the document's resourceVersion is still the current one.
func (c *Client) Replace(ctx context.Context, target Target, document []byte) error {
	request := target.address(c.rest.Put()).Param("fieldManager", FieldManager).SetHeader("Accept", acceptMetadata)
	_, err := c.call(ctx, http.MethodPut, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(document))
	return err
}

// Apply creates an object by server-side apply, which RBAC can limit to one name where it cannot
// limit a POST. It conflicts with values that another manager has set.
func (c *Client) Apply(ctx context.Context, target Target, manager string, typed runtime.Object) error {
	body, err := json.Marshal(typed)
	if err != nil {
		return err
	}
	request := target.address(c.rest.Patch(types.ApplyPatchType)).Param("fieldManager", manager)
	_, err = c.call(ctx, http.MethodPatch, request.SetHeader("Accept", acceptMetadata).Body(body))
	return err
}

// IsStale says whether a write lost a race, so that the object needs another look.
// The API server answers a failed JSON Patch test as invalid, with no field at fault.
func IsStale(err error) bool {
	var status *apierrors.StatusError
	if apierrors.IsInvalid(err) && errors.As(err, &status) {
		return status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0
	}
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

func (c *Client) call(ctx context.Context, method string, request *rest.Request) (object.Object, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return object.Object{}, ctx.Err()
	}
	if err := c.rate.Wait(ctx); err != nil {
		return object.Object{}, err
	}

	// The clock starts here: waiting for a turn is no fault of the API server.
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	answer := request.Do(ctx)
	err := answer.Error()
	calls.WithLabelValues(method, outcome(err)).Inc()
	if err != nil {
		return object.Object{}, err
	}
	body, _ := answer.Raw()
	return object.Parse(rawjson.Parse(body)), nil
}

func outcome(err error) string {
	switch {
	case err == nil:
		return "ok"
	case IsStale(err) || apierrors.IsNotFound(err):
		return "stale"
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	default:
		return "error"
	}
}
