package node

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

func TestStatusSaysWhyAHooksPodDoesNotRun(t *testing.T) {
	c := begin(t)
	c.InstallCRDs(tools.ApplicationCRD())
	c.Create(cluster.Jobs, strings.Replace(manifests.StuckHook, `image: "migrate:1"`, `image: "absent:1", imagePullPolicy: Never`, 1))
	c.Create(cluster.Applications, manifests.Application{Name: "shop", Destination: c.Namespace}.String())
	c.Patch(cluster.Applications, "shop", manifests.Syncing(time.Now()))

	why := regexp.MustCompile(`hook Job/db-migrate:? +Pod/db-migrate-\w+: container migrate waits: ErrImageNeverPull: .*absent:1`)
	c.Await("status says why", func() bool { return why.MatchString(c.Syncgov("status", "shop", "-n", c.Namespace).Stdout) })
	assert.Regexp(t, why, c.Syncgov("explain", "application/shop", "-n", c.Namespace).Stdout)
}
