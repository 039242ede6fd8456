package sidecar

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// RelistVariable is how long Argo CD lets a watch run before it lists that kind again.
const RelistVariable = "ARGOCD_CLUSTER_CACHE_WATCH_RESYNC_DURATION"

// setRelistInterval sets RelistVariable on Argo CD's controller, unless the pod may set it itself.
func (c *Change) setRelistInterval(pod *object.Object, interval time.Duration) {
	containers := slices.DeleteFunc(clients(pod), client.isInit)
	if len(containers) == 0 {
		return
	}
	controller := containers[max(0, slices.IndexFunc(containers, func(each client) bool { return strings.HasSuffix(each.name, "application-controller") }))]
	switch {
	case controller.variable(RelistVariable).Exists():
	// An entry of env would override what envFrom brings, which admission cannot see.
	case slices.ContainsFunc(controller.Get("envFrom").Array(), func(source rawjson.Value) bool {
		return strings.HasPrefix(RelistVariable, source.Get("prefix").Str)
	}):
		c.Caveats = append(c.Caveats, fmt.Sprintf("argocd.relistInterval is not applied, as envFrom of container %s may set %s; set it there.", controller.name, RelistVariable))
	default:
		value := "0"
		if interval > 0 {
			value = interval.String()
		}
		c.setVariable(controller, RelistVariable, value)
		c.Added = append(c.Added, RelistVariable+"="+value)
	}
}
