package cluster

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Call is one request of a ServiceAccount, from the API server's audit log.
type Call struct {
	At                                     time.Time
	Verb, Resource, Subresource, Namespace string
	Name                                   string
	Query                                  url.Values
	// Code is zero until the request has ended, which for a watch takes minutes.
	Code int
}

// IsWrite is true for a request that may store something.
func (c Call) IsWrite() bool { return c.Verb != "get" && c.Verb != "list" && c.Verb != "watch" }

func (c *Cluster) auditLog() string { return filepath.Join(c.dir, "audit.log") }

// Calls returns the requests of a user that a function selects, oldest first.
func (c *Cluster) Calls(user string, selects func(Call) bool) []Call {
	c.t.Helper()
	log, err := os.ReadFile(c.auditLog())
	require.NoError(c.t, err)
	var calls []Call
	position := map[string]int{}
	for line := range strings.Lines(string(log)) {
		if !strings.Contains(line, `"username":"`+user+`"`) {
			continue
		}
		entry := gjson.Parse(line)
		id := entry.Get("auditID").Str
		if i, known := position[id]; known {
			calls[i].Code = int(entry.Get("responseStatus.code").Int())
			continue
		}
		_, query, _ := strings.Cut(entry.Get("requestURI").Str, "?")
		object := entry.Get("objectRef")
		call := Call{
			At: entry.Get("requestReceivedTimestamp").Time(), Verb: entry.Get("verb").Str,
			Resource: object.Get("resource").Str, Subresource: object.Get("subresource").Str,
			Namespace: object.Get("namespace").Str, Name: object.Get("name").Str,
		}
		call.Query, _ = url.ParseQuery(query)
		position[id], calls = len(calls), append(calls, call)
	}
	return slices.DeleteFunc(calls, func(call Call) bool { return !selects(call) })
}

// Writes counts a user's attempts to write one object in the handle's namespace.
func (c *Cluster) Writes(user, name string) int {
	return len(c.Calls(user, func(call Call) bool {
		return call.IsWrite() && call.Name == name && call.Namespace == c.Namespace
	}))
}
