package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/syncgov/syncgov/internal/rules/sidecar"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// sidecarBench is a cluster with many Secrets, on which each client runs without the sidecar and with it.
type sidecarBench struct {
	*cluster.Cluster
	t       cluster.T
	scale   scale
	results *report
	secrets int
}

func startSidecarBench(t cluster.T, s scale, results *report) *sidecarBench {
	admin := cluster.Start(t, cluster.Options{Bare: true})
	admin.Install(cluster.InstallOptions{Direct: true, Values: "{replicaCount: 1, proxy: {enabled: true}, argocd: {boundCalls: true, relistInterval: 'off'}}"})
	b := &sidecarBench{Cluster: admin.NewNamespace(), t: t, scale: s, results: results}
	b.AsController("controller")
	return b
}

func measureSidecar(t cluster.T, s scale, results *report) {
	b := startSidecarBench(t, s, results)
	b.measureWrite()
	b.grow(s.argoSecrets)
	smallList, smallPeak, _ := b.streamList()
	b.measureArgoCD()
	b.grow(s.secrets)
	largeList, largePeak, private := b.streamList()
	results.add(fmt.Sprintf("Peak memory of the sidecar, list of %.0f MiB", largeList), fmt.Sprintf("%.1f MiB, %.1f without the binary", largePeak, private),
		fmt.Sprintf("%.1f MiB, list of %.0f MiB", smallPeak, smallList), fmt.Sprintf("%.2f×", largePeak/smallPeak))
	b.measureRelistingClient()
}

// grow adds Secrets that take 2.4 KiB in JSON, so that 88,000 take 200 MiB. The first are the selected ones.
func (b *sidecarBench) grow(size int) {
	log.Printf("Growing to %d Secrets", size)
	first, value := b.secrets, strings.Repeat("x", 1500)
	b.Each(size-first, func(i int) error {
		_, err := b.TryCreate(cluster.Secrets, fmt.Sprintf(`{"metadata":{"name":"secret-%d","labels":{"mirror":"%t"}},"stringData":{"value":%q}}`,
			first+i, first+i < b.scale.selectedSecrets, value))
		return err
	})
	b.secrets = size
}

func (b *sidecarBench) pod(labels []string, annotations ...string) *cluster.ClientPod {
	return b.RunPod(manifests.Client{Name: b.Unique("client"), Account: "controller", Labels: labels, Annotations: annotations}.String(), nil)
}

var withSidecar = []string{manifests.ProxyLabel}

// caller returns a function that makes one call as a pod's client does, and gives the size of the answer.
func (b *sidecarBench) caller(pod *cluster.ClientPod) func(method, path, body string) int64 {
	config := pod.Config("main")
	config.DisableCompression = true
	client, err := rest.HTTPClientFor(config)
	require.NoError(b.t, err)
	return func(method, path, body string) int64 {
		request, err := http.NewRequestWithContext(b.t.Context(), method, config.Host+path, strings.NewReader(body))
		require.NoError(b.t, err)
		request.Header.Set("Content-Type", "application/merge-patch+json")
		response, err := client.Do(request)
		require.NoError(b.t, err)
		defer response.Body.Close()
		require.Equal(b.t, http.StatusOK, response.StatusCode)
		size, err := io.Copy(io.Discard, response.Body)
		require.NoError(b.t, err)
		return size
	}
}

func (b *sidecarBench) measureWrite() {
	b.Create(cluster.Deployments, manifests.Workload{}.String())
	writer := func(pod *cluster.ClientPod, side string) func(int) {
		call := b.caller(pod)
		return func(i int) {
			call(http.MethodPatch, b.Path(cluster.Deployments, "web"), fmt.Sprintf(`{"metadata":{"annotations":{"count":"%s-%d"}}}`, side, i))
		}
	}
	medians := interleave(b.scale.writes, writer(b.pod(withSidecar), "proxied"), writer(b.pod(nil), "direct"))
	b.results.compare("p50 of a Deployment write through the sidecar", medians[0], medians[1], "direct")
}

// streamList sends every Secret through a new sidecar. The results are in MiB.
func (b *sidecarBench) streamList() (list, peak, private float64) {
	pod := b.pod(withSidecar)
	defer pod.Delete()
	size := b.caller(pod)(http.MethodGet, b.Path(cluster.Secrets, ""), "")
	return float64(size) / (1 << 20), mebibytes(pod.Sidecar.PID(), peakResident), mebibytes(pod.Sidecar.PID(), anonymous)
}

// saving adds a row for a cost that the sidecar lowers.
func (b *sidecarBench) saving(measure, unit string, ours, theirs float64) {
	b.results.add(measure, fmt.Sprintf("%.2f %s", ours, unit), fmt.Sprintf("%.2f %s, no sidecar", theirs, unit),
		fmt.Sprintf("%.1f× less", theirs/ours))
}

// measureArgoCD shortens stock Argo CD's relist period from 10m, and watches it for that long: as it
// is, without relists, and with the sidecar, whose own CPU counts.
func (b *sidecarBench) measureArgoCD() {
	stock, period := manifests.ArgoController(), b.scale.pollPeriod
	stock.Labels, stock.Env = append(stock.Labels, "syncgov.io/mode=off"), []string{sidecar.RelistVariable + "=" + period.String()}
	argo, repository := b.StartArgoCD(cluster.ArgoOptions{Pod: stock.String()}), b.NewRepository()
	repository.Commit(manifests.ConfigMap("settings", "1"))
	argo.Create(cluster.Applications, manifests.Application{Name: "app", Sources: []string{repository.Source()}, Destination: b.Namespace}.String())

	overOnePeriod := func(value string) float64 {
		repository.Commit(manifests.ConfigMap("settings", value))
		argo.Refresh("app")
		b.AwaitField(cluster.ConfigMaps, "settings", "data.value", value) // A sync needs the cache filled.
		time.Sleep(b.scale.settle)
		pids := []int{b.APIServerPID(), argo.ControllerPID()}
		if proxy := argo.ControllerPod.Sidecar; proxy != nil {
			pids = append(pids, proxy.PID())
		}
		return cpuDuring(func() { time.Sleep(period) }, pids...).Seconds()
	}
	theirs := overOnePeriod("stock")
	direct := manifests.ArgoController()
	direct.Labels = append(direct.Labels, "syncgov.io/proxy=disabled")
	argo.StartController(cluster.ArgoOptions{Pod: direct.String()})
	require.Nil(b.t, argo.ControllerPod.Sidecar)
	withoutRelists := overOnePeriod("direct")
	stock.Labels = manifests.ArgoController().Labels // The interval that the pod sets itself wins.
	argo.StartController(cluster.ArgoOptions{Pod: stock.String()})
	proxied := overOnePeriod("proxied")
	argo.StopController()

	name := fmt.Sprintf(": CPU of Argo CD and the API server over a relist period of %s, %d Secrets", period, b.secrets)
	seconds, beside := func(s float64) string { return fmt.Sprintf("%.2f s", s) }, fmt.Sprintf("%.2f s, stock", theirs)
	b.results.add("`relistInterval: off`, no sidecar"+name, seconds(withoutRelists), beside, fmt.Sprintf("%.1f× less", theirs/withoutRelists))
	b.results.add("The sidecar, relists on"+name, seconds(proxied), beside, fmt.Sprintf("%.2f×", proxied/theirs))
}

func cpuDuring(work func(), pids ...int) (used time.Duration) {
	for _, pid := range pids {
		used -= cpuTime(pid)
	}
	work()
	for _, pid := range pids {
		used += cpuTime(pid)
	}
	return used
}
