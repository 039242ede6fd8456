package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/cli/clitest"
	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/policy"
)

func TestTheInstallIsFoundFromWhatNoTenantCanWrite(t *testing.T) {
	settings := func(c *clitest.Cluster, namespace, file string) {
		c.Put(apiclient.ConfigMaps, fmt.Sprintf(`{data: {config.yaml: %q},
			metadata: {name: guard, namespace: %s, labels: {app.kubernetes.io/name: syncgov, app.kubernetes.io/component: config}}}`, file, namespace))
	}
	const metadata = "metadata: {name: guard, labels: {app.kubernetes.io/name: syncgov}}"
	both := []apiclient.Resource{apiclient.MutatingWebhooks, apiclient.ClusterRoleBindings}
	for name, test := range map[string]struct {
		webhooks, binding bool
		settingsIn        string
		forbidden         []apiclient.Resource
		want              inventory.Presence
		caveat            string
	}{
		"no install":                       {want: inventory.Absent},
		"by its webhooks":                  {webhooks: true, binding: true, settingsIn: "platform", want: inventory.Installed},
		"after an emergency deleted them":  {binding: true, settingsIn: "platform", want: inventory.Installed},
		"with no right to the bindings":    {forbidden: both[1:], want: inventory.Absent},
		"by a reader, in the usual place":  {settingsIn: "syncgov-system", forbidden: both, want: inventory.Installed},
		"not by a reader, anywhere else":   {settingsIn: "platform", forbidden: both, want: inventory.Unknown, caveat: "you may not list the mutatingwebhookconfigurations"},
		"not without its ConfigMap":        {webhooks: true, want: inventory.Absent},
		"not without the right to read it": {webhooks: true, forbidden: []apiclient.Resource{apiclient.ConfigMaps}, want: inventory.Unknown, caveat: "may not read"},
	} {
		t.Run(name, func(t *testing.T) {
			c := clitest.New(t)
			settings(c, "a-tenant", "mode: sometimes")
			settings(c, "z-tenant", `mode: "off"`)
			if test.webhooks {
				c.Put(apiclient.MutatingWebhooks, `{`+metadata+`, webhooks: [{clientConfig: {service: {namespace: platform}}}]}`)
			}
			if test.binding {
				c.Put(apiclient.ClusterRoleBindings, `{`+metadata+`, subjects: [{namespace: platform}]}`)
			}
			if test.settingsIn != "" {
				settings(c, test.settingsIn, "mode: audit")
			}
			c.Forbid(test.forbidden...)

			found := c.Open("")
			assert.Equal(t, test.want, found.Presence)
			assert.Equal(t, test.want == inventory.Installed, found.Config.Mode == policy.Audit)
			assert.NotEqual(t, policy.Off, found.Config.Mode)
			assert.Equal(t, test.caveat == "", len(found.Caveats) == 0)
			assert.Contains(t, strings.Join(found.Caveats, "\n"), test.caveat)
		})
	}
}
