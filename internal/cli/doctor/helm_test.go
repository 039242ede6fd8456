package doctor

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/cli/inventory"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

// revisions describes a release's history. Earlier revisions are superseded unless earlier says otherwise.
type revisions struct {
	last, kept      int
	pace, rested    time.Duration
	status, earlier string
	description     string
	flux, changing  bool
	// failing makes each even revision a failed upgrade, and each odd one its rollback.
	failing bool
}

func (r revisions) secrets(t *testing.T, now time.Time) (secrets []string) {
	manifest, status := "", cmp.Or(r.status, "deployed")
	if r.flux {
		manifest = "  helm.toolkit.fluxcd.io/name: db\n"
	}
	at := func(number int) string {
		return now.Add(-r.rested - time.Duration(r.last-number)*r.pace).Format(time.RFC3339)
	}
	for number := r.last; number > r.last-r.kept; number-- {
		tag := 0
		if r.changing {
			tag = number
		}
		if r.failing && number%2 == 0 {
			tag, status, r.description = 1, "failed", "Upgrade failed"
		} else if r.failing {
			r.description = "Rollback to 1"
		}
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		fmt.Fprintf(zipper, `{"chart":{},"config":{"tag":%d},"manifest":%q,"info":{"first_deployed":%q,"last_deployed":%q,"description":%q}}`,
			tag, manifest, at(1), at(number), r.description)
		require.NoError(t, zipper.Close())
		secrets = append(secrets, fmt.Sprintf(`{kind: Secret, data: {release: %s},
  metadata: {namespace: shop, name: db.v%d, creationTimestamp: %q, labels: {owner: helm, name: db, version: "%[2]d", status: %[4]s}}}`,
			base64.StdEncoding.EncodeToString([]byte(base64.StdEncoding.EncodeToString(zipped.Bytes()))), number, at(number), status))
		status = cmp.Or(r.earlier, "superseded")
	}
	return secrets
}

func helmFindings(t *testing.T, history revisions, namespaceLabels string) []Finding {
	server, now := apitest.New(t), time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	server.Put(apiclient.Namespaces, `{kind: Namespace, metadata: {name: shop, labels: {`+namespaceLabels+`}}}`)
	server.Put(apiclient.Secrets, history.secrets(t, now)...)
	cluster, err := inventory.Open(t.Context(), server.Config, nil)
	require.NoError(t, err)
	findings, err := (&examination{Inventory: cluster, now: now}).checkHelm(t.Context())
	require.NoError(t, err)
	return findings
}

func TestHelmFindings(t *testing.T) {
	const slow = 3 * time.Minute
	for want, history := range map[string]revisions{
		"Its last 3 revisions, up to 3, came in quick succession":                               {last: 3, kept: 3, pace: time.Second},
		"Its last 3 revisions, up to 8, came in quick succession":                               {last: 9, kept: 4, pace: time.Second, status: "pending-upgrade"},
		"Its last 10 revisions, up to 23793, came from the same chart and values, one every 3m": {last: 23793, kept: 10, pace: slow},
		"It has reached revision 23793 in ":                                                     {last: 23793, kept: 1, pace: slow},
		"It has reached revision 40 in 39s":                                                     {last: 40, kept: 2, pace: time.Second},
		"Revision 2 has been pending-upgrade for 2h":                                            {last: 2, kept: 2, rested: 2 * time.Hour, status: "pending-upgrade"},
		"Revision 1 has been pending-install for 6m":                                            {last: 1, kept: 1, rested: 6 * time.Minute, status: "pending-install"},
	} {
		findings := helmFindings(t, history, "")
		require.Len(t, findings, 1, want)
		assert.Contains(t, findings[0].Message, want)
		if history.rested > 0 {
			assert.Equal(t, "syncgov unlock db -n shop", findings[0].Fix)
		} else {
			assert.Contains(t, findings[0].Fix, "namespace shop syncgov.io/storms=throttle")
		}
	}
}

func TestHealthyHelmReleases(t *testing.T) {
	for name, history := range map[string]revisions{
		"Flux, forced again and again":       {last: 50, kept: 5, pace: time.Second, flux: true},
		"Flux, waiting for long":             {last: 2, kept: 2, rested: time.Hour, status: "pending-upgrade", flux: true},
		"failed retries":                     {last: 5, kept: 4, pace: time.Second, status: "failed", earlier: "failed"},
		"a retry that succeeded":             {last: 50, kept: 4, pace: time.Second, earlier: "failed"},
		"rollbacks":                          {last: 4, kept: 3, pace: time.Second, description: "Rollback to 1"},
		"a busy pipeline":                    {last: 5000, kept: 10, pace: 5 * time.Minute, changing: true},
		"a daily job":                        {last: 2000, kept: 10, pace: 24 * time.Hour},
		"three tries in half an hour":        {last: 3, kept: 3, pace: 10 * time.Minute},
		"a loop that has ended":              {last: 23793, kept: 5, pace: time.Second, rested: 2 * time.Hour},
		"an install that is running":         {last: 1, kept: 1, rested: time.Minute, status: "pending-install"},
		"an uninstall that kept the history": {last: 50, kept: 5, pace: time.Second, status: "uninstalled"},
		"an old pending revision":            {last: 2, kept: 2, pace: time.Hour, earlier: "pending-install"},
	} {
		assert.Empty(t, helmFindings(t, history, ""), name)
	}
}

func TestLoopsOfRollbacks(t *testing.T) {
	const rollback = "Rollback to 1"
	for want, history := range map[string]revisions{
		"Its last 4 revisions, up to 5, came in quick succession from one rollback after another": {last: 5, kept: 4, pace: time.Second, description: rollback},
		"Its last 6 revisions, up to 9, came from one rollback after another, one every 5m":       {last: 9, kept: 6, pace: 5 * time.Minute, description: rollback, changing: true},
		"It has reached revision 900 in ": {last: 900, kept: 2, pace: time.Minute, description: rollback},
		"Its last 6 revisions, up to 7, came in quick succession from one upgrade that is rolled back": {last: 7, kept: 6, pace: time.Second, failing: true},
		"Its last 10 revisions, up to 11, came from one upgrade that is rolled back":                   {last: 11, kept: 10, pace: 3 * time.Minute, failing: true, flux: true},
	} {
		findings := helmFindings(t, history, "")
		require.Len(t, findings, 1, want)
		assert.Contains(t, findings[0].Message, want)
		assert.Equal(t, history.failing && !history.flux, strings.Contains(findings[0].Fix, "throttle"), "it slows nothing else")
	}
	assert.Empty(t, helmFindings(t, revisions{last: 7, kept: 6, pace: 10 * time.Minute, failing: true}, ""), "three tries by a person")
}

func TestAReleaseThatIsLeftUninstalling(t *testing.T) {
	for level, rested := range map[Level]time.Duration{Warning: 3 * time.Hour, Info: time.Minute} {
		findings := helmFindings(t, revisions{last: 2, kept: 2, pace: time.Hour, rested: rested, status: "uninstalling"}, "")
		require.Len(t, findings, 1)
		assert.Equal(t, level, findings[0].Level)
		assert.Regexp(t, "^Revision 2 has been uninstalling for (3h|1m),", findings[0].Message)
		assert.Equal(t, "helm uninstall db -n shop --no-hooks", findings[0].Fix)
	}
}

func TestDriftGoesByWhatTheManifestSets(t *testing.T) {
	rendered := ruletest.Object(t, `{metadata: {name: a, creationTimestamp: null, labels: {a: b}}, stringData: {same: a, kept: b}, status: {a: 1},
		spec: {cpu: 1000m, hostNetwork: false, ip: "", env: [], ports: [{port: 80}], args: [a, b], replicas: 0}}`)
	live := ruletest.Object(t, `{metadata: {name: a, uid: u, labels: {a: b, c: d}}, data: {same: YQ==, kept: Yw==},
		spec: {cpu: "1", ip: 10.0.0.1, type: default, ports: [{port: 80}, {port: 81}], args: [a, c], replicas: 5}}`)
	assert.Equal(t, "/spec/args/1, /spec/ports, /spec/replicas, /data/kept", rawjson.Join(driftOf(&rendered, &live)))
}

func TestNoAdviceForALabelThatIsThere(t *testing.T) {
	findings := helmFindings(t, revisions{last: 3, kept: 3, pace: time.Second}, "syncgov.io/storms: throttle")
	require.Len(t, findings, 1)
	assert.Empty(t, findings[0].Fix)
}
