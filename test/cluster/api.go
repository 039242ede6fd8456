package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/yaml"
)

// Resource is the path of a collection, without a namespace.
type Resource string

// The resources that tests use.
const (
	Applications       Resource = "/apis/argoproj.io/v1alpha1/applications"
	Certificates       Resource = "/apis/cert-manager.io/v1/certificates"
	ConfigMaps         Resource = "/api/v1/configmaps"
	Deployments        Resource = "/apis/apps/v1/deployments"
	Events             Resource = "/api/v1/events"
	HPAs               Resource = "/apis/autoscaling/v2/horizontalpodautoscalers"
	Jobs               Resource = "/apis/batch/v1/jobs"
	Leases             Resource = "/apis/coordination.k8s.io/v1/leases"
	MutatingWebhooks   Resource = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
	Namespaces         Resource = "/api/v1/namespaces"
	Pods               Resource = "/api/v1/pods"
	Rollouts           Resource = "/apis/argoproj.io/v1alpha1/rollouts"
	Secrets            Resource = "/api/v1/secrets" //nolint:gosec // A path.
	Services           Resource = "/api/v1/services"
	StatefulSets       Resource = "/apis/apps/v1/statefulsets"
	ValidatingWebhooks Resource = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
)

// Path is the URL path of a collection, or of one object in it.
func (c *Cluster) Path(resource Resource, name string) string {
	group, plural := path.Split(string(resource))
	if c.Namespace == "" || slices.Contains([]Resource{Namespaces, MutatingWebhooks, ValidatingWebhooks}, resource) {
		return path.Join(group, plural, name)
	}
	return path.Join(group, "namespaces", c.Namespace, plural, name)
}

// StatusError is an answer of the API server other than success.
type StatusError struct {
	Code       int
	Message    string
	RetryAfter string
}

func (e *StatusError) Error() string { return fmt.Sprintf("%d: %s", e.Code, e.Message) }

func httpClient(t T, ca []byte) *http.Client {
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(ca))
	return &http.Client{Transport: &http.Transport{
		TLSClientConfig:    &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS13},
		ForceAttemptHTTP2:  true,
		DisableCompression: true,
	}}
}

func (c *Cluster) open(ctx context.Context, method, path, contentType, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", contentType)
	return c.http.Do(request)
}

// Do makes one call, and never retries it.
func (c *Cluster) Do(method, path, contentType, body string) (gjson.Result, error) {
	answer, _, err := c.Send(method, path, contentType, body)
	return answer, err
}

// TryGet returns an object, or a collection for an empty name. The result does not exist if the
// object does not.
func (c *Cluster) TryGet(resource Resource, name string) (gjson.Result, error) {
	result, err := c.Do(http.MethodGet, c.Path(resource, name), "", "")
	// An unknown resource is a 404 too, but its message does not quote the name.
	object, _, _ := strings.Cut(name, "/")
	if status := new(StatusError); errors.As(err, &status) && status.Code == http.StatusNotFound && strings.Contains(status.Message, `"`+object+`"`) {
		return gjson.Result{}, nil
	}
	return result, err
}

// Get is TryGet for a call that must succeed.
func (c *Cluster) Get(resource Resource, name string) gjson.Result {
	c.t.Helper()
	result, err := c.TryGet(resource, name)
	require.NoError(c.t, err)
	return result
}

// Version returns an object's resourceVersion.
func (c *Cluster) Version(resource Resource, name string) string {
	return c.Get(resource, name).Get("metadata.resourceVersion").Str
}

// TryCreate posts an object written in YAML or JSON.
func (c *Cluster) TryCreate(resource Resource, object string) (gjson.Result, error) {
	return c.Do(http.MethodPost, c.Path(resource, ""), "application/json", ToJSON(object))
}

// Create is TryCreate for what must succeed.
func (c *Cluster) Create(resource Resource, object string) gjson.Result {
	c.t.Helper()
	result, err := c.TryCreate(resource, object)
	require.NoError(c.t, err)
	return result
}

// TryPatch sends a merge patch written in YAML or JSON. The name may go on to a subresource or a query.
func (c *Cluster) TryPatch(resource Resource, name, patch string) (gjson.Result, error) {
	return c.Do(http.MethodPatch, c.Path(resource, name), "application/merge-patch+json", ToJSON(patch))
}

// Patch is TryPatch for what must succeed.
func (c *Cluster) Patch(resource Resource, name, patch string) gjson.Result {
	c.t.Helper()
	result, err := c.TryPatch(resource, name, patch)
	require.NoError(c.t, err)
	return result
}

// Delete asks for an object's deletion.
func (c *Cluster) Delete(resource Resource, name string) {
	c.t.Helper()
	_, err := c.Do(http.MethodDelete, c.Path(resource, name), "", "")
	require.NoError(c.t, err)
}

// AwaitField waits until the field at a gjson path reads as want, and returns the object.
func (c *Cluster) AwaitField(resource Resource, name, field, want string) gjson.Result {
	c.t.Helper()
	var found gjson.Result
	defer func() {
		if got := found.Get(field).String(); got != want {
			c.t.Logf("it is %q in %.6000s", got, found.Get("{metadata.annotations,operation,status}").Raw)
		}
	}()
	c.Await(fmt.Sprintf("%s of %s is %q", field, name, want), func() bool {
		var err error
		found, err = c.TryGet(resource, name)
		return err == nil && found.Get(field).String() == want
	})
	return found
}

// Events returns the messages of the Events with a reason about an object.
func (c *Cluster) Events(name, reason string) []string {
	c.t.Helper()
	var messages []string
	list, err := c.Do(http.MethodGet, c.Path(Events, "")+"?fieldSelector=involvedObject.name%3D"+name+",reason%3D"+reason, "", "")
	require.NoError(c.t, err)
	for _, message := range list.Get("items.#.message").Array() {
		messages = append(messages, message.Str)
	}
	return messages
}

// AwaitEvent waits for such an Event, checks that there is one only, and returns its message.
func (c *Cluster) AwaitEvent(name, reason string) string {
	c.t.Helper()
	c.Await(name+" has an Event "+reason, func() bool { return len(c.Events(name, reason)) > 0 })
	messages := c.Events(name, reason)
	require.Len(c.t, messages, 1)
	return messages[0]
}

// Watch follows a collection from now until the test ends. The query may be empty.
func (c *Cluster) Watch(resource Resource, query string, each func(object gjson.Result)) {
	c.t.Helper()
	now, err := c.Do(http.MethodGet, c.Path(resource, "")+"?limit=1&"+query, "", "")
	require.NoError(c.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	c.t.Cleanup(cancel)
	response, err := c.open(ctx, http.MethodGet, //nolint:bodyclose // The goroutine closes it.
		c.Path(resource, "")+"?watch=true&resourceVersion="+now.Get("metadata.resourceVersion").Str+"&"+query, "", "")
	require.NoError(c.t, err)
	go func() {
		defer response.Body.Close()
		var event json.RawMessage
		for decoder := json.NewDecoder(response.Body); decoder.Decode(&event) == nil; {
			each(gjson.GetBytes(event, "object"))
		}
	}()
}

// Record follows one field of one object. The function that it returns waits for the watch to catch
// up, and gives each value that the field has had, the present one first.
func (c *Cluster) Record(resource Resource, name, field string) func() []string {
	c.t.Helper()
	var mu sync.Mutex
	var values []string
	var version int64
	see := func(object gjson.Result) {
		mu.Lock()
		defer mu.Unlock()
		if at := object.Get("metadata.resourceVersion").Int(); at > version {
			version, values = at, slices.Compact(append(values, object.Get(field).String()))
		}
	}
	see(c.Get(resource, name))
	c.Watch(resource, "fieldSelector=metadata.name%3D"+name, see)
	return func() (seen []string) {
		latest := c.Get(resource, name).Get("metadata.resourceVersion").Int()
		c.Await("the watch has caught up", func() bool {
			mu.Lock()
			defer mu.Unlock()
			seen = slices.Clone(values)
			return version >= latest
		})
		return seen
	}
}

// ToJSON converts YAML that a test wrote, and panics on a slip.
func ToJSON(text string) string {
	if gjson.Valid(text) {
		return text
	}
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(fmt.Sprintf("%v in:\n%s", err, text))
	}
	return string(converted)
}

// Map renders key=value pairs as a JSON object.
func Map(pairs ...string) string {
	members := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		members[key] = value
	}
	text, _ := json.Marshal(members) //nolint:errchkjson // Strings always encode.
	return string(text)
}

// Each calls a function for 0 to count-1, several at a time, and fails on the first error.
func (c *Cluster) Each(count int, do func(i int) error) {
	c.t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	require.NoError(c.t, group.Wait())
}
