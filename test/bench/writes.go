package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	certutil "k8s.io/client-go/util/cert"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
	"github.com/syncgov/syncgov/test/recorded"
	"github.com/syncgov/syncgov/test/tools"
)

// measureWrites times writes through the API server. A second cluster has no webhook at all.
func measureWrites(t cluster.T, s scale, results *report) {
	with, without := cluster.Start(t, cluster.Options{Bare: true}), cluster.Start(t, cluster.Options{Bare: true})
	for _, c := range []*cluster.Cluster{with, without} {
		c.InstallCRDs(tools.ApplicationCRD())
	}
	syncgov := with.Install(cluster.InstallOptions{Values: "{replicaCount: 1, webhook: {failurePolicy: Fail}}", Direct: true})

	unmatched := with.NewNamespace("syncgov.io/mode=off")
	startConstantWebhook(t, unmatched, `[{name: never, expression: "false"}]`)
	for _, c := range []*cluster.Cluster{with, without, unmatched} {
		c.Create(cluster.Applications, restingApplication("app"))
		c.Create(cluster.Secrets, manifests.Secret("plain", strings.Repeat("x", 1024)))
	}
	ignored := func(name string, resource cluster.Resource, object string, patch func(i int) string) {
		write := func(c *cluster.Cluster) func(int) { return func(i int) { c.Patch(resource, object, patch(i)) } }
		medians := interleave(s.writes, write(with), write(without))
		results.compare("p50 of an ignored write, "+name, medians[0], medians[1], "no webhook")
		// Not in the same round, where a write would gain from following another to the same API server.
		medians = interleave(s.writes, write(with), write(unmatched))
		results.compare("p50 of an ignored write, "+name, medians[0], medians[1], "a webhook whose match condition is `false`")
	}
	ignored("Application status", cluster.Applications, "app", statusWrite)
	ignored("unlabelled Secret", cluster.Secrets, "plain", func(i int) string { return fmt.Sprintf(`{"stringData":{"count":"%d"}}`, i) })

	measurePatchedWrites(t, s, results, with, syncgov)
}

func measurePatchedWrites(t cluster.T, s scale, results *report, c *cluster.Cluster, syncgov *cluster.Release) {
	ours, theirs, conditional := c.NewNamespace(), c.NewNamespace("syncgov.io/mode=off"), c.NewNamespace("syncgov.io/mode=off")
	constantPID := startConstantWebhook(t, theirs, "[]")
	startConstantWebhook(t, conditional, c.Get(cluster.MutatingWebhooks, "syncgov").Get(`webhooks.#(name=="workloads.syncgov.io").matchConditions`).Raw)
	manifest := gjson.Get(recorded.DeploymentReapplied, `{apiVersion,kind,"metadata":{"name":metadata.name,"labels":metadata.labels},spec}`).Raw
	apply := func(c *cluster.Cluster, i int) (replicas int64) {
		answer, _ := c.Do(http.MethodPatch, c.Path(cluster.Deployments, "web")+"?fieldManager=kustomize-controller&force=true",
			"application/apply-patch+yaml", strings.Replace(manifest, "shop/web:1.4.0", fmt.Sprint("shop/web:", i), 1))
		return answer.Get("spec.replicas").Int()
	}
	for _, c := range []*cluster.Cluster{ours, theirs, conditional} {
		apply(c, 0)
		c.Create(cluster.HPAs, manifests.HPA(manifests.Deployment, 7))
		c.Await("the count is kept", func() bool {
			c.Patch(cluster.Deployments, "web/scale?fieldManager=kube-controller-manager", `{"spec":{"replicas":7}}`)
			return apply(c, 0) == 7
		})
	}

	write := func(c *cluster.Cluster) func(int) { return func(i int) { require.EqualValues(t, 7, apply(c, i+1)) } }
	measure := func(role string) []time.Duration {
		pid := syncgov.Pods[0].PID()
		ourCPU, theirCPU := cpuTime(pid), cpuTime(constantPID)
		medians := interleave(s.writes, write(ours), write(theirs), write(conditional))
		ourCPU, theirCPU = (cpuTime(pid)-ourCPU)/time.Duration(s.writes), (cpuTime(constantPID)-theirCPU)/time.Duration(s.writes)
		results.compare("Webhook process CPU per call, "+role, ourCPU, theirCPU, "constant patch")
		return medians
	}
	medians := measure("on the leader")
	results.compare("p50 of a patched write", medians[0], medians[1], "constant patch")
	results.compare("p50 of a patched write", medians[0], medians[2], "constant patch behind our match condition")

	measureMassDeploy(t, s.writes, results, ours, conditional, manifest)

	syncgov.Pods[0].Stop()
	syncgov.Patch(cluster.Leases, cluster.ReleaseName, `{spec: {holderIdentity: another, leaseDurationSeconds: 3600}}`)
	syncgov.StartPods(1)
	syncgov.AwaitReachable()
	measure("on another replica")
}

// massDeploys are pooled, since one differs from the next by a tenth.
const massDeploys = 4

// measureMassDeploy deploys many autoscaled Deployments at once. The contender goes before and after
// syncgov, and never beside it, so that the cost of syncgov's Events falls on syncgov alone.
func measureMassDeploy(t cluster.T, count int, results *report, ours, theirs *cluster.Cluster, manifest string) {
	name := func(i int) string { return fmt.Sprint("web-", i) }
	// Each round asks for another count, so that it makes new records and Events.
	apply := func(c *cluster.Cluster, i, round int) (gjson.Result, error) {
		edited := strings.NewReplacer(`"metadata":{"name":"web"`, `"metadata":{"name":"`+name(i)+`"`,
			"shop/web:1.4.0", fmt.Sprint("shop/web:", round), `"replicas":2`, fmt.Sprint(`"replicas":`, 1+round)).Replace(manifest)
		return c.Do(http.MethodPatch, c.Path(cluster.Deployments, name(i))+"?fieldManager=kustomize-controller&force=true", "application/apply-patch+yaml", edited)
	}
	for _, c := range []*cluster.Cluster{ours, theirs} {
		c.Each(count, func(i int) error {
			_, hpaErr := c.TryCreate(cluster.HPAs, strings.ReplaceAll(manifests.HPA(manifests.Deployment, 7), "name: web", "name: "+name(i)))
			_, applyErr := apply(c, i, 0)
			_, scaleErr := c.TryPatch(cluster.Deployments, name(i)+"/scale?fieldManager=kube-controller-manager", `{"spec":{"replicas":7}}`)
			return errors.Join(hpaErr, applyErr, scaleErr)
		})
	}
	deploy := func(c *cluster.Cluster, round int) []time.Duration {
		times := make([]time.Duration, count)
		c.Each(count, func(i int) error {
			start := time.Now()
			answer, err := apply(c, i, round)
			times[i] = time.Since(start)
			// The answer is what was stored, so a record in it outlasts every pod.
			if err == nil && (answer.Get("spec.replicas").Int() != 7 || c == ours && !answer.Get(manifests.Annotation("syncgov.io/deferred")).Exists()) {
				return fmt.Errorf("%s has lost its count, or the deferred one", name(i))
			}
			return err
		})
		return times
	}

	var ourTimes, theirTimes []time.Duration
	for round := 1; round <= massDeploys; round++ {
		theirTimes, ourTimes = append(theirTimes, deploy(theirs, round)...), append(ourTimes, deploy(ours, round)...)
		ours.AwaitCalm(time.Second, "syncgov's Events", func() string {
			list, err := ours.Do(http.MethodGet, ours.Path(cluster.Events, "")+"?limit=1", "", "")
			require.NoError(t, err)
			return list.Get("metadata.remainingItemCount").Raw
		})
	}
	theirTimes = append(theirTimes, deploy(theirs, massDeploys+1)...)
	results.compare(fmt.Sprintf("p50 of a write, %d autoscaled Deployments at once", count),
		percentile(ourTimes, 50), percentile(theirTimes, 50), "constant patch behind our match condition")
}

// interleave runs writers in turn, each going first equally often, and returns their medians.
func interleave(count int, writers ...func(i int)) (medians []time.Duration) {
	samples := make([][]time.Duration, len(writers))
	for i := range count {
		for turn := range writers {
			side, start := (i+turn)%len(writers), time.Now()
			writers[side](i)
			samples[side] = append(samples[side], time.Since(start))
		}
	}
	for _, times := range samples {
		medians = append(medians, percentile(times, 50))
	}
	return medians
}

// startConstantWebhook registers it in the handle's namespace, behind a Service as syncgov is.
func startConstantWebhook(t cluster.T, c *cluster.Cluster, matchConditions string) (pid int) {
	const port = "9443"
	service := c.Create(cluster.Services, `{metadata: {name: constant}, spec: {ports: [{port: `+port+`}]}}`)
	cert, key, err := certutil.GenerateSelfSignedCertKey("constant."+c.Namespace+".svc", nil, nil)
	require.NoError(t, err)
	pid, _, _ = c.Spawn(self(t), "constant-webhook", net.JoinHostPort(service.Get("spec.clusterIP").Str, port),
		c.WriteFile(c.Namespace+".crt", string(cert)), c.WriteFile(c.Namespace+".key", string(key)))
	c.Create(cluster.MutatingWebhooks, fmt.Sprintf(`{metadata: {name: constant-%[2]s}, webhooks: [{
  name: constant.example.com, admissionReviewVersions: [v1], sideEffects: None,
  clientConfig: {caBundle: %[1]s, service: {name: constant, namespace: %[2]s, port: %[3]s}}, matchConditions: %[4]s,
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}},
  rules: [{operations: [UPDATE], apiGroups: ["*"], apiVersions: ["*"], resources: [deployments, secrets, applications]}]}]}`,
		cluster.Encode(string(cert)), c.Namespace, port, matchConditions))
	return pid
}

func self(t cluster.T) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}
