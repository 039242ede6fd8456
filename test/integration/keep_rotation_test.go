package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/tools"
)

func TestTheRandomPasswordExample(t *testing.T) {
	t.Parallel()
	for name, helm := range helms {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			deploy := func(values string) string {
				return c.Helm(helm, "upgrade", "--install", "db", manifests.RandomPasswordExample(), "--set="+values)
			}
			deploy("rotate=first")
			passwords := c.Record(cluster.Secrets, "db", "data.password")
			templates := c.Record(cluster.Deployments, "db", "spec.template")

			version := c.Version(cluster.Secrets, "db")
			assert.Contains(t, deploy("rotate=first"), "Kept the live value of /data/password.")
			assert.Equal(t, version, c.Version(cluster.Secrets, "db"))
			assert.Len(t, templates(), 1)

			t.Log("A real change to another key rolls the pods once")
			for range 2 {
				deploy("rotate=first,username=admin")
			}
			assert.Len(t, passwords(), 1)
			assert.Len(t, templates(), 2)

			t.Log("So does a rotation")
			for range 2 {
				deploy("rotate=second,username=admin")
			}
			assert.Len(t, passwords(), 2)
			assert.Len(t, templates(), 3)
			assert.Contains(t, c.AwaitEvent("db", "ValuesRotated"), `/data/password through, because syncgov.io/rotate changed to "second"`)

			t.Log("Revisions 4 and 6 hold passwords that were never live")
			c.Helm(helm, "rollback", "db", "4")
			c.Helm(helm, "rollback", "db", "6")
			assert.Len(t, passwords(), 2)
		})
	}
}

func TestOneUpgradeThatAddsKeepAndRotateKeeps(t *testing.T) {
	t.Parallel()
	for name, helm := range helms {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			c.Helm(helm, "install", "db", c.WriteChart(manifests.PasswordChart))
			passwords := c.Record(cluster.Secrets, "db", "data.password")
			c.Helm(helm, "upgrade", "db", manifests.RandomPasswordExample(), "--set=rotate=first")
			assert.Len(t, passwords(), 1)
		})
	}
}

func TestKeepYieldsToTheControllerThatIssuesAValue(t *testing.T) {
	c := begin(t)
	certManager := c.AsController("cert-manager")
	// As cert-manager applies a Secret whose Certificate has keep in its secretTemplate.
	issue := func(value string) {
		certManager.Apply(manifests.Secret("tls", value, "syncgov.io/keep=/data/value", "cert-manager.io/certificate-name=web"),
			"--server-side", "--force-conflicts", "--field-manager=cert-manager-certificates-issuing")
	}
	issue("first")
	issue("renewed")
	assert.Contains(t, c.AwaitEvent("tls", "KeepYielded"), "Let cert-manager-certificates-issuing change /data/value")
	assert.Equal(t, cluster.Encode("renewed"), c.Patch(cluster.Secrets, "tls", `{stringData: {value: edited}}`).Get("data.value").Str)
}

func TestKeepLeavesAValidObject(t *testing.T) {
	c := begin(t)
	const container = "/spec/template/spec/containers/0"
	for name, test := range map[string]struct{ pointer, before, after string }{
		"value":     {container + "/env/0/value", "env: [{name: A, value: a}]", "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"},
		"valueFrom": {container + "/env/0/valueFrom", "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]", "env: [{name: A, value: a}]"},
		"probe":     {container + "/livenessProbe/periodSeconds", "livenessProbe: {tcpSocket: {port: 80}}", ""},
		"requests":  {container + "/resources/requests", "resources: {requests: {cpu: 2}}", "resources: {requests: {cpu: 1}, limits: {cpu: 1}}"},
		"volumes":   {"/spec/template/spec/volumes", "\n      volumes: [{name: a}]", "volumeMounts: [{name: b, mountPath: /b}]\n      volumes: [{name: b}]"},
		"source":    {"/spec/template/spec/volumes/0/secret", "\n      volumes: [{name: a, secret: {secretName: a}}]", "\n      volumes: [{name: a, emptyDir: {}}]"},
	} {
		workload := manifests.Workload{Annotations: []string{"syncgov.io/keep=" + test.pointer}}.String()
		workload = strings.Replace(workload, "name: web", "name: "+strings.ToLower(name), 1) + "          "
		c.Create(cluster.Deployments, workload+test.before)
		output := c.TryKubectl(workload+test.after, "replace", "--filename=-")
		require.Zero(t, output.Code, output.String())
		assert.Contains(t, output.Stderr, "Did not keep "+test.pointer+":", name)
	}
}

func TestKeepOnTheWholeSpecOfAnAutoscaledRollout(t *testing.T) {
	c := begin(t)
	rollout := manifests.Workload{Kind: manifests.Rollout, Labels: managed, Annotations: []string{"syncgov.io/keep=/spec"}}
	c.Apply(manifests.ScaledObject() + "---\n" + rollout.String())
	c.Kubectl("patch", "scaledobject", "web", "--type=merge", `--patch={"spec":{"scaleTargetRef":{"apiVersion":"argoproj.io/v1alpha1","kind":"Rollout"}}}`)
	awaitWatches(t)
	spec := c.Get(cluster.Rollouts, "web").Get("spec").Raw

	rollout.Replicas, rollout.Image = "3", "app:2"
	c.Apply(rollout.String())
	assert.JSONEq(t, spec, c.Get(cluster.Rollouts, "web").Get("spec").Raw)
}

func TestKeepWhileSyncgovIsDown(t *testing.T) {
	c := ownCluster(t)
	release := c.Install(cluster.InstallOptions{Values: "{replicaCount: 1, keep: {failurePolicy: Fail}}"})
	audited := c.NewNamespace("syncgov.io/mode=audit")
	deploy := func(helm tools.Tool, flags ...string) cluster.Output {
		return c.TryHelm(helm, append([]string{"upgrade", "--install", "db", manifests.RandomPasswordExample()}, flags...)...)
	}
	password := func() string { return c.Get(cluster.Secrets, "db").Get("data.password").Str }
	require.Zero(t, deploy(tools.Helm4).Code)
	first, version := password(), c.Version(cluster.Secrets, "db")
	require.Zero(t, deploy(tools.Helm4).Code)
	assert.Equal(t, version, c.Version(cluster.Secrets, "db"))

	t.Log("Fail refuses updates that would lose a kept value, and nothing else")
	release.Pods[0].Kill()
	assert.Contains(t, deploy(tools.Helm4).Stderr, `failed calling webhook "keep-or-fail.syncgov.io"`)
	assert.Equal(t, first, password())
	c.Patch(cluster.Deployments, "db", `{spec: {minReadySeconds: 1}}`)
	_, err := c.TryPatch(cluster.Deployments, "db", `{metadata: {annotations: {syncgov.io/keep: /spec/minReadySeconds}}}`)
	require.ErrorContains(t, err, "keep-or-fail-workloads.syncgov.io")
	for _, value := range []string{"created", "updated"} {
		c.Apply(manifests.Secret("plain", value))
		audited.Apply(manifests.Secret("kept", value, "syncgov.io/keep=/data/value"))
	}
	c.Kubectl("annotate", "secret", "db", "syncgov.io/keep-")

	t.Log("Each step of docs/emergency.md passes on an object with keep")
	const image = "/spec/template/spec/containers/0/image"
	kept := c.NewNamespace()
	kept.Create(cluster.Deployments, manifests.Workload{Annotations: []string{"syncgov.io/keep=/spec/template/metadata/labels/app,\r\n " + image}}.String())
	kept.Kubectl("scale", "deployment/web", "--replicas=3")
	kept.Patch(cluster.Deployments, "web", `{spec: {template: {metadata: {labels: {syncgov.io/proxy: disabled}}}}}`)
	_, err = kept.TryPatch(cluster.Deployments, "web", `{spec: {template: {spec: {containers: [{name: web, image: other}]}}}}`)
	require.ErrorContains(t, err, `failed calling webhook "keep-or-fail-workloads.syncgov.io"`)
	kept.Kubectl("label", "--overwrite", "deployment/web", "syncgov.io/mode=off")
	kept.Kubectl("set", "image", "deployment/web", "web=other")
	for _, mode := range []string{"off", "Off", "audit"} {
		name := kept.Unique("kept")
		kept.Create(cluster.Secrets, manifests.Secret(name, "live", "syncgov.io/keep=/data/value"))
		kept.Patch(cluster.Secrets, name, `{stringData: {other: key}}`)
		for _, loses := range []string{`{stringData: {value: new}}`, `{data: {value: null}}`, `{data: null}`} {
			_, err = kept.TryPatch(cluster.Secrets, name, loses)
			require.ErrorContains(t, err, `failed calling webhook "keep-or-fail.syncgov.io"`, loses)
		}
		kept.Kubectl("label", "--overwrite", "secret", name, "syncgov.io/mode="+mode)
		kept.Patch(cluster.Secrets, name, `{stringData: {value: new}}`)
	}
	kept.Create(cluster.Secrets, manifests.Secret("last", "live", "syncgov.io/keep=/data"))
	kept.Kubectl("label", "--overwrite", "namespace", kept.Namespace, "syncgov.io/storms=report", "syncgov.io/mode=off")
	kept.Await("the namespace is exempt", func() bool {
		_, err := kept.TryPatch(cluster.Secrets, "last", `{stringData: {value: new}}`)
		return err == nil
	})

	t.Log("A password that was lost is put back as docs/keep.md says")
	c.Helm(tools.Helm4, "upgrade", "db", c.WriteChart(manifests.PasswordChart))
	require.NotEqual(t, first, password())
	release.StartPods(1)
	release.AwaitReachable()
	require.Zero(t, deploy(tools.Helm4).Code)
	c.Kubectl("patch", "secret", "db", "--patch="+cluster.ToJSON(`{metadata: {annotations: {syncgov.io/rotate: recovered}}, data: {password: `+first+`}}`))
	for _, flags := range [][]string{{"--force-conflicts"}, nil} {
		output := deploy(tools.Helm4, flags...)
		require.Zero(t, output.Code, output.String())
		assert.Equal(t, first, password())
	}

	c.Await("the new pod has renewed the old one's Event", func() bool {
		event := c.Get(cluster.Events, "").Get(`items.#(reason=="ValuesKept")`)
		return event.Get("lastTimestamp").Str > event.Get("firstTimestamp").Str
	})
}
