package proxy

import (
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/syncgov/syncgov/internal/policy"
)

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// call is a request as the API server will understand it.
type call struct {
	*request.RequestInfo
	// endless is true where silence is no fault, once the call is under way.
	endless bool
	// isWatch is false for one over a WebSocket, which is passed on as exec is.
	isWatch bool
	// streamsList is true for a watch that starts with every object, and marks the end of those.
	streamsList bool
}

func classify(r *http.Request) call {
	info, _ := requests.NewRequestInfo(r) // The API server answers a path that it cannot parse.
	c := call{RequestInfo: info, endless: isUpgrade(r) || info.Verb == "watch" || info.Verb == "proxy"}
	switch info.Subresource {
	case "attach", "exec", "portforward", "proxy":
		c.endless = true
	case "log":
		c.endless = c.endless || isSet(r, "follow")
	}
	if c.isWatch = c.Verb == "watch" && !isUpgrade(r); c.isWatch {
		// A table's rows need not show the mark.
		c.streamsList = isSet(r, "sendInitialEvents") && isSet(r, "allowWatchBookmarks") && !strings.Contains(r.Header.Get("Accept"), "as=Table")
	}
	return c
}

func isSet(r *http.Request, parameter string) (set bool) {
	values := r.URL.Query()[parameter]
	_ = runtime.Convert_Slice_string_To_bool(&values, &set, nil) // It takes any text.
	return set
}

// aheadLimit is one object, or the start of a list or a log.
func (c call) aheadLimit() int {
	if c.Name != "" && c.Subresource != "log" || c.Verb == "create" {
		return maxObject
	}
	return maxListStart
}

// resource is as RBAC and --watch-selector name it, and empty for a path such as /version.
func (c call) resource() string {
	if c.Resource == "" {
		return ""
	}
	return strings.TrimSuffix(c.groupResource().String()+"/"+c.Subresource, "/")
}

func (c call) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: c.APIGroup, Resource: c.Resource}
}

// query is the client's own, with the resource's selector joined to that of a list or a watch. One
// that names an object stays whole: a client that asks whether a name is taken must get the truth,
// or it overwrites what it could not see.
func (c call) query(r *http.Request, selectors policy.WatchSelectors) string {
	forced := selectors.For(c.groupResource())
	if forced == "" || c.Name != "" || c.Verb != "list" && c.Verb != "watch" {
		return r.URL.RawQuery
	}
	query := r.URL.Query()
	if own := strings.TrimSpace(query.Get("labelSelector")); own != "" {
		forced = own + "," + forced
	}
	query.Set("labelSelector", forced)
	return query.Encode()
}
