package main

import (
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

	for _, c := range []*cluster.Cluster{with, without} {
		c.Create(cluster.Applications, restingApplication("app"))
		c.Create(cluster.Secrets, manifests.Secret("plain", strings.Repeat("x", 1024)))
	}
	ignored := func(name string, resource cluster.Resource, object string, patch func(i int) string) {
		write := func(c *cluster.Cluster) func(int) { return func(i int) { c.Patch(resource, object, patch(i)) } }
		ours, theirs := interleave(s.writes, write(with), write(without))
		results.add("p50 of an ignored write, "+name, micros(ours), micros(theirs)+", no webhook",
			fmt.Sprintf("%.2f×", ratio(ours, theirs)), against("1.1×", ratio(ours, theirs) <= 1.1))
	}
	ignored("Application status", cluster.Applications, "app", statusWrite)
	ignored("unlabelled Secret", cluster.Secrets, "plain", func(i int) string { return fmt.Sprintf(`{"stringData":{"count":"%d"}}`, i) })

	measurePatchedWrites(t, s, results, with, syncgov.Pods[0].PID())
}

func measurePatchedWrites(t cluster.T, s scale, results *report, c *cluster.Cluster, syncgovPID int) {
	ours, theirs := c.NewNamespace(), c.NewNamespace("syncgov.io/mode=off")
	constantPID := startConstantWebhook(t, theirs)
	manifest := gjson.Get(recorded.DeploymentReapplied, `{apiVersion,kind,"metadata":{"name":metadata.name,"labels":metadata.labels},spec}`).Raw
	apply := func(c *cluster.Cluster, i int) (replicas int64) {
		answer, _ := c.Do(http.MethodPatch, c.Path(cluster.Deployments, "web")+"?fieldManager=kustomize-controller&force=true",
			"application/apply-patch+yaml", strings.Replace(manifest, "shop/web:1.4.0", fmt.Sprint("shop/web:", i), 1))
		return answer.Get("spec.replicas").Int()
	}
	for _, c := range []*cluster.Cluster{ours, theirs} {
		apply(c, 0)
		c.Create(cluster.HPAs, manifests.HPA(manifests.Deployment, 7))
		c.Await("the count is kept", func() bool {
			c.Patch(cluster.Deployments, "web/scale?fieldManager=kube-controller-manager", `{"spec":{"replicas":7}}`)
			return apply(c, 0) == 7
		})
	}

	write := func(c *cluster.Cluster) func(int) { return func(i int) { require.EqualValues(t, 7, apply(c, i+1)) } }
	ourCPU, theirCPU := cpuTime(syncgovPID), cpuTime(constantPID)
	ourTime, theirTime := interleave(s.writes, write(ours), write(theirs))
	ourCPU, theirCPU = (cpuTime(syncgovPID)-ourCPU)/time.Duration(s.writes), (cpuTime(constantPID)-theirCPU)/time.Duration(s.writes)

	results.add("Webhook process CPU per call", micros(ourCPU), micros(theirCPU)+", constant patch",
		fmt.Sprintf("%.2f×", ratio(ourCPU, theirCPU)), against("1.5×", ratio(ourCPU, theirCPU) <= 1.5))
	results.add("p50 of a patched write", micros(ourTime), micros(theirTime)+", constant patch",
		fmt.Sprintf("%.2f×", ratio(ourTime, theirTime)), against("1.1×", ratio(ourTime, theirTime) <= 1.1))
}

// interleave runs two writers in turn, each going first half of the time, and returns their medians.
func interleave(count int, ours, theirs func(i int)) (ourMedian, theirMedian time.Duration) {
	var samples [2][]time.Duration
	for i := range count {
		for _, side := range [2]int{i % 2, 1 - i%2} {
			start := time.Now()
			[2]func(int){ours, theirs}[side](i)
			samples[side] = append(samples[side], time.Since(start))
		}
	}
	return percentile(samples[0], 50), percentile(samples[1], 50)
}

// startConstantWebhook registers it for Deployments in the handle's namespace, behind a Service as syncgov is.
func startConstantWebhook(t cluster.T, c *cluster.Cluster) (pid int) {
	const port = "9443"
	service := c.Create(cluster.Services, `{metadata: {name: constant}, spec: {ports: [{port: `+port+`}]}}`)
	cert, key, err := certutil.GenerateSelfSignedCertKey("constant."+c.Namespace+".svc", nil, nil)
	require.NoError(t, err)
	pid, _, _ = c.Spawn(self(t), "constant-webhook", net.JoinHostPort(service.Get("spec.clusterIP").Str, port),
		c.WriteFile("constant.crt", string(cert)), c.WriteFile("constant.key", string(key)))
	c.Create(cluster.MutatingWebhooks, fmt.Sprintf(`{metadata: {name: constant}, webhooks: [{
  name: constant.example.com, admissionReviewVersions: [v1], sideEffects: None,
  clientConfig: {caBundle: %s, service: {name: constant, namespace: %s, port: %s}},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}},
  rules: [{operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments]}]}]}`, cluster.Encode(string(cert)), c.Namespace, port))
	return pid
}

func self(t cluster.T) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}
