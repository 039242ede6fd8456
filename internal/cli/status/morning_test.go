package status

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/cli/clitest"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
)

const inCluster = `destination: {name: in-cluster, namespace: shop}`

// detail is what `syncgov status shop` prints, on one line.
func detail(t *testing.T, c *clitest.Cluster) (text string, attention bool) {
	t.Helper()
	report, err := Query{Target: apiclient.Applications.Named("", "shop"), Idle: true}.Read(t.Context(), c.Open(""), clitest.Now)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, PrintDetail(&out, &report.Applications[0], clitest.Now))
	return strings.Join(strings.Fields(out.String()), " "), report.NeedsAttention()
}

func putCluster(c *clitest.Cluster, name, server, annotations string) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	c.Put(apiclient.Secrets, fmt.Sprintf(`{metadata: {namespace: argocd, name: cluster-%s, labels: {argocd.argoproj.io/secret-type: cluster}, annotations: {%s}},
  data: {name: %q, server: %q}}`, name, annotations, encode(name), encode(server)))
}

func TestWhyAnApplicationDoesNotMove(t *testing.T) {
	const heals, frozen = "automated: {selfHeal: true}", `{kind: deny, schedule: "0 11 * * *", duration: 2h, applications: ["*"]}`
	after := func(phase string, age time.Duration, more string) string {
		return fmt.Sprintf(`sync: {status: OutOfSync, revision: abc}, reconciledAt: %s, resources: [{kind: Service, name: web, status: OutOfSync}],
  operationState: {phase: %s, message: bad port, startedAt: %[3]s, finishedAt: %[3]s, syncResult: {revision: abc, %s}}`, clitest.Ago(0), phase, clitest.Ago(age), more)
	}
	for name, test := range map[string]struct {
		policy, status, windows, want string
		attention                     bool
	}{
		"no render":              {heals, `sync: {status: Unknown}, conditions: [{type: ComparisonError, message: "parse error\e[2J"}]`, "", `stalled .* not moving: .*parse error \[2J`, true},
		"a failed sync":          {heals, after("Failed", time.Minute, ""), "", `failed .* not moving: its last sync failed: bad port .*argocd app sync argocd/shop`, true},
		"a failed PostSync hook": {heals, strings.Replace(after("Failed", time.Minute, ""), "OutOfSync", "Synced", 1), "", `failed .*bad port`, true},
		"a failure, reverted":    {heals, strings.Replace(after("Failed", time.Minute, ""), "OutOfSync, revision: abc", "Synced, revision: def", 1), "", `idle`, false},
		"a failed Secret":        {heals, after("Failed", time.Minute, "resources: [{kind: Secret, name: db, status: SyncFailed}]"), "", `failed: Secret/db could not be applied`, true},
		"an empty commit":        {heals, after("Succeeded", time.Minute, "") + `, conditions: [{type: SyncError, message: would wipe out all}]`, "", `stalled .*wipe out all`, true},
		"drift":                  {"automated: {}", after("Succeeded", time.Minute, ""), "", `stalled .*Service/web differs from Git, and self-heal is off`, true},
		"a leftover":             {heals, `sync: {status: OutOfSync}, resources: [{kind: Pod, name: a, status: OutOfSync, requiresPruning: true}]`, "", `stalled .*Pod/a left Git.*--prune`, true},
		"self-heal's pause":      {heals, after("Succeeded", time.Minute, ""), "", `waiting .*to start a sync`, false},
		"no sign of why":         {heals, after("Succeeded", time.Hour, ""), "", `stalled .*has started no sync`, true},
		"a closed window":        {heals, after("Succeeded", time.Hour, ""), frozen, `waiting .*not moving: it waits for a sync window to open`, false},
		"an invalid window":      {heals, after("Succeeded", time.Hour, ""), `{kind: deny, schedule: x, applications: ["*"]}`, `blocked .*spec.syncWindows`, true},
		"never looked at":        {heals, "", "", `stalled .*never compared`, true},
		"by hand":                {"", after("Failed", time.Hour, ""), "", `idle .*its last sync failed: bad port`, false},
		"in sync":                {heals, "sync: {status: Synced}", "", `idle( -){3} 0 - `, false},
	} {
		t.Run(name, func(t *testing.T) {
			c := clitest.New(t)
			c.Install("")
			c.Put(apiclient.AppProjects, `{metadata: {namespace: argocd, name: default}, spec: {syncWindows: [`+test.windows+`]}}`)
			c.PutApplication("shop", "creationTimestamp: "+clitest.Ago(24*time.Hour), `spec: {syncPolicy: {`+test.policy+`}}, status: {`+test.status+`}`)
			text, attention := detail(t, c)
			assert.Regexp(t, test.want, text)
			assert.Equal(t, test.attention, attention)
		})
	}
}

func TestAQueuedSyncThatNoWorkerTakes(t *testing.T) {
	for age, want := range map[time.Duration]string{time.Minute: "waiting .*is queued", time.Hour: "stalled .*no worker of Argo CD takes it"} {
		c := clitest.New(t)
		c.PutApplication("shop", "managedFields: [{time: "+clitest.Ago(age)+"}]", `operation: {sync: {}}, status: {sync: {status: Synced}}`)
		text, _ := detail(t, c)
		assert.Regexp(t, want, text)
	}
}

func TestASyncThatArgoCDRetriesShowsItsError(t *testing.T) {
	c := clitest.New(t)
	c.PutApplication("shop", "", `operation: {sync: {}}, status: {operationState: {phase: Running, retryCount: 2, message: bad port,
  startedAt: `+clitest.Ago(time.Minute)+`, finishedAt: `+clitest.Ago(0)+`}}`)
	text, _ := detail(t, c)
	assert.Contains(t, text, "in Argo CD's own retry 2, after: bad port")
}

func TestASkippedClusterIsNamed(t *testing.T) {
	c := clitest.New(t)
	putCluster(c, "eu", "https://eu.example", `argocd.argoproj.io/skip-reconcile: "true"`)
	c.PutApplication("shop", "", `spec: {destination: {server: "https://eu.example/"}, syncPolicy: {automated: {}}}`)
	text, _ := detail(t, c)
	assert.Contains(t, text, "told to skip the cluster eu, by Secret/cluster-eu")
}

func TestWhyAwaitedPodsDoNotRun(t *testing.T) {
	container := func(status string) string { return `phase: Running, containerStatuses: [{name: app, ` + status + `}]` }
	for want, status := range map[string]string{
		`container app waits: ImagePullBackOff: no such image`: container(`state: {waiting: {reason: ImagePullBackOff, message: no such image}}`),
		`container app keeps crashing \(CrashLoopBackOff\): it exited with code 137 \(OOMKilled\) `: container(
			`state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: hunter2}}`),
		`container init exited with code 1`: `phase: Failed, initContainerStatuses: [{name: init, state: {terminated: {exitCode: 1}}}]`,
		`Unschedulable: 0/3 nodes`:          `phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: 0/3 nodes}]`,
	} {
		c := clitest.New(t)
		c.PutApplication("shop", "", `spec: {`+inCluster+`}, operation: {sync: {}}, status: {operationState: {phase: Running, startedAt: `+clitest.Ago(time.Minute)+`,
  message: waiting for healthy state of apps/Deployment/web and 1 more resources, syncResult: {resources: [
    {group: apps, kind: Deployment, namespace: shop, name: web, hookPhase: Running}, {kind: Pod, namespace: shop, name: gone, hookType: Sync, hookPhase: Running}]}}}`)
		c.Put(apiclient.Deployments, `{metadata: {namespace: shop, name: web}, spec: {selector: {matchLabels: {app: web}}, template: {}}}`)
		c.Put(apiclient.Pods, `{metadata: {namespace: shop, name: web-1, labels: {app: web}}, status: {`+status+`}}`,
			`{metadata: {namespace: shop, name: other}, status: {phase: Failed}}`)
		text, _ := detail(t, c)
		assert.Regexp(t, `WHY Deployment/web Pod/web-1: `+want+`.*hook Pod/gone it does not exist`, text)
		assert.NotContains(t, text, "hunter2")
	}
}

func TestAHub(t *testing.T) {
	c := clitest.New(t)
	putCluster(c, "eu", "https://eu.example", "")
	for name, spec := range map[string]string{
		"a": `project: web, destination: {name: eu}`, "b": `project: data, destination: {server: "https://eu.example"}`,
		"c": `project: web, destination: {server: "https://us.example"}`, "d": `destination: {server: "https://kubernetes.default.svc"}`,
	} {
		c.PutApplication(name, `annotations: {syncgov.io/record: '{"v":1,"hung":true,"startedAt":`+clitest.Ago(time.Hour)+`}'}`,
			`spec: {`+spec+`}, operation: {sync: {}}, status: {operationState: {phase: Terminating, startedAt: `+clitest.Ago(time.Hour)+`}}`)
	}
	read := func(project, destination string) (report Report, names string) {
		report, err := Query{Target: apiclient.Applications.In(""), Project: project, Destination: destination}.Read(t.Context(), c.Open(""), clitest.Now)
		require.NoError(t, err)
		for _, app := range report.Applications {
			names += app.Name
		}
		return report, names
	}
	for filter, want := range map[[2]string]string{
		{"web", ""}: "ac", {"default", ""}: "d", {"", "EU"}: "ab", {"", "https://eu.example/"}: "ab", {"web", "eu"}: "a",
		{"", "https://us.example"}: "c", {"", "in-cluster"}: "d", {"", "asia"}: "",
	} {
		_, names := read(filter[0], filter[1])
		assert.Equal(t, want, names, filter)
	}

	report, _ := read("", "")
	var out strings.Builder
	require.NoError(t, PrintTable(&out, report.Applications, clitest.Now))
	require.NoError(t, PrintAdvice(&out, &report))
	assert.Regexp(t, `(?s)DESTINATION +DETAIL.* 0 +eu +Argo CD does not answer; check first that eu does.*\n2 hung syncs share the destination eu, so look there first`, out.String())
	assert.Len(t, report.Notes, 1)

	c.Forbid(apiclient.Secrets)
	report, names := read("", "eu")
	assert.Equal(t, "a", names)
	assert.Contains(t, report.Notes[0], "could not be read")
}
