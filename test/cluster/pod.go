package cluster

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/tools"
)

// Pod is the syncgov binary, run with the arguments, environment, volumes and ServiceAccount of
// the chart's Deployment, on a loopback address of its own.
type Pod struct {
	*process
	release   *Release
	ip        string
	container gjson.Result
	// metricsPort is the name of that port.
	metricsPort string
}

var probes = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// Launch starts pods all at once, and does not wait for them.
func (r *Release) Launch(count int) []*Pod {
	r.t.Helper()
	spec := r.Get(Deployments, ReleaseName).Get("spec.template.spec")
	container, account := spec.Get("containers.0"), r.asServiceAccount(spec.Get("serviceAccountName").Str)
	kubeconfig := account.Kubeconfig
	if r.options.Via != nil {
		kubeconfig = account.Via(r.options.Via)
	}
	var args []string
	env := slices.Clone(r.Env)
	mounts := r.ProjectVolumes()
	for _, arg := range container.Get("args").Array() {
		for inPod, onDisk := range mounts {
			arg.Str = strings.ReplaceAll(arg.Str, inPod, onDisk)
		}
		args = append(args, arg.Str)
	}
	for _, variable := range container.Get("env").Array() {
		env = append(env, variable.Get("name").Str+"="+variable.Get("value").Str)
	}

	pods := make([]*Pod, count)
	for i := range pods {
		pod := &Pod{release: r, container: container, metricsPort: "metrics", ip: fmt.Sprintf("%s.%d", r.network, 129+(len(r.Pods)+len(r.ended))%120)}
		if r.options.Direct {
			pod.ip, _, _ = net.SplitHostPort(r.ServiceAddress())
		}
		pod.process = r.start("syncgov", Binary(r.t), env, append(slices.Clip(args), "--kubeconfig="+kubeconfig, "--bind-address="+pod.ip)...)
		pod.expectNoCrash(r.t)
		pods[i], r.Pods = pod, append(r.Pods, pod)
	}
	return pods
}

func (p *process) expectNoCrash(t T) {
	t.Cleanup(func() { ExpectSoundLog(t, p.output()) })
}

// ExpectSoundLog fails if a log of syncgov's shows a data race, a panic or a missing right.
func ExpectSoundLog(t T, log string) {
	for _, trouble := range []string{"DATA RACE", "panic", "forbidden: User"} {
		if before, _, found := strings.Cut(log, trouble); found {
			t.Errorf("%s: syncgov's log has %q:\n%.6000s", tools.Fatal, trouble, log[strings.LastIndex(before, "\n")+1:])
		}
	}
}

// StartPods is Launch, and then AwaitReady for each.
func (r *Release) StartPods(count int) []*Pod {
	r.t.Helper()
	pods := r.Launch(count)
	for _, pod := range pods {
		pod.AwaitReady()
	}
	return pods
}

// Address is that of a named port of the container.
func (p *Pod) Address(port string) string {
	return net.JoinHostPort(p.ip, p.container.Get(`ports.#(name=="`+port+`").containerPort`).String())
}

// PID is the id of the pod's process.
func (p *Pod) PID() int { return p.cmd.Process.Pid }

// Log is what the process has printed.
func (p *Pod) Log() string { return p.output() }

// Fetch gets a path from a named port. It gives "" and false when nothing answers.
func (p *Pod) Fetch(port, path string) (body string, ok bool) {
	response, err := probes.Get("http://" + p.Address(port) + path) //nolint:noctx // The client has a timeout.
	if err != nil {
		return "", false
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text), response.StatusCode == http.StatusOK
}

// Ready runs the chart's readiness probe.
func (p *Pod) Ready() bool {
	probe := p.container.Get("readinessProbe.httpGet")
	_, ok := p.Fetch(probe.Get("port").Str, probe.Get("path").Str)
	return ok
}

// AwaitReady waits for the probe, and puts the pod behind the Service.
func (p *Pod) AwaitReady() {
	r := p.release
	r.t.Helper()
	r.Await("syncgov is ready", func() bool {
		p.mustRun(r.t)
		return p.Ready()
	})
	if r.service != nil {
		r.service.add(p.Address("webhook"))
	}
}

// Stop sends SIGTERM, and checks that the pod ends cleanly. As in a cluster, the Service learns of
// it only afterwards.
func (p *Pod) Stop() {
	r := p.release
	r.t.Helper()
	p.signal(syscall.SIGTERM)
	r.Await("the stopping pod is unready", func() bool { return !p.Ready() })
	p.leave()
	r.Await("the pod has ended", func() bool { return !p.running() })
	require.Zero(r.t, p.cmd.ProcessState.ExitCode(), p.tail())
}

// Kill ends the pod as a crash would.
func (p *Pod) Kill() {
	p.kill()
	p.leave()
}

// Freeze stops the pod's process where it is. Its ports stay open, and nothing answers.
func (p *Pod) Freeze() { p.signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (p *Pod) Thaw() { p.signal(syscall.SIGCONT) }

func (p *Pod) leave() {
	r := p.release
	if r.service != nil {
		r.service.remove(p.Address("webhook"))
	}
	r.Pods, r.ended = slices.DeleteFunc(r.Pods, func(other *Pod) bool { return other == p }), append(r.ended, p)
}

// Scrape returns the pod's metrics as text.
func (p *Pod) Scrape() string {
	text, ok := p.Fetch(p.metricsPort, "/metrics")
	require.True(p.release.t, ok, "the pod does not serve its metrics")
	return text
}

// Metric sums the series of a metric that meet all the conditions, each key=value or key!=value.
func (p *Pod) Metric(name string, conditions ...string) float64 {
	var sum float64
	for line := range strings.Lines(p.Scrape()) {
		fails := func(condition string) bool {
			key, value, _ := strings.Cut(condition, "=")
			key, negated := strings.CutSuffix(key, "!")
			return strings.Contains(line, key+`="`+value+`"`) == negated
		}
		if (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) && !slices.ContainsFunc(conditions, fails) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			require.NoError(p.release.t, err)
			sum += value
		}
	}
	return sum
}

// Decode undoes the base64 of a Secret's value.
func Decode(encoded string) string {
	value, _ := base64.StdEncoding.DecodeString(encoded)
	return string(value)
}

// Encode gives a Secret's value in base64.
func Encode(value string) string { return base64.StdEncoding.EncodeToString([]byte(value)) }
