package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/informer"
	"github.com/syncgov/syncgov/test/cluster"
)

// refreshPeriod is the longest that Argo CD, by default, leaves an Application's status unwritten.
const refreshPeriod = 3 * time.Minute

// measureRewrites gives the CPU that it takes to follow a fleet whose statuses Argo CD rewrites. The API
// server here cannot make the rewrites that fast, so a mock serves the watch on Applications.
func measureRewrites(t cluster.T, s scale, results *report) {
	f := startFleet(t, s)
	f.Create(cluster.Applications, restingApplication(placeholder))
	mock := &rewritingWatch{size: slices.Max(s.fleets), stored: f.Patch(cluster.Applications, placeholder, statusWrite(0)).Raw}
	proxy := f.NewProxy()
	proxy.Intercept(mock.serve)
	millicores := func(pid int) float64 {
		time.Sleep(s.settle / 3)
		cpu, sent, start := cpuTime(pid), mock.rewrites.Load(), time.Now()
		time.Sleep(s.idle / 2)
		if due := int64(time.Since(start) / mock.interval()); mock.rewrites.Load()-sent < due*9/10 {
			t.Errorf("only %d of %d rewrites were sent", mock.rewrites.Load()-sent, due)
		}
		return 1000 * ratio(cpuTime(pid)-cpu, time.Since(start))
	}
	contend := func(command ...string) float64 {
		pid, kill := f.startContender([]string{"KUBECONFIG=" + f.Via(proxy)}, command...)
		defer kill()
		return millicores(pid)
	}

	f.syncgov = f.Install(cluster.InstallOptions{Via: proxy, Values: "{replicaCount: 1, webhook: {shutdownDelay: 0}}"})
	leader := f.syncgov.Leader()
	f.Await("the leader has every Application", func() bool { return int(leader.Metric("syncgov_applications")) == mock.size })
	ours := millicores(leader.PID())
	f.uninstall()

	compare := func(measure string, ours, theirs float64, contender string) {
		results.add(fmt.Sprintf("Status rewrites, %d a second: %s", time.Second/mock.interval(), measure),
			fmt.Sprintf("%.1f millicores", ours), fmt.Sprintf("%.1f millicores, %s", theirs, contender), fmt.Sprintf("%.1f× less", theirs/ours))
	}
	compare("CPU", ours, contend("informer"), rival)
	compare("CPU of the watch alone", contend("watch", "batched"), contend("watch"), "without batches")
}

const placeholder = "app-placeholder"

// rewritingWatch streams a fleet of copies of one stored Application, and then rewrites each in turn.
type rewritingWatch struct {
	size     int
	stored   string
	rewrites atomic.Int64
}

func (m *rewritingWatch) interval() time.Duration { return refreshPeriod / time.Duration(m.size) }

func (m *rewritingWatch) serve(w http.ResponseWriter, r *http.Request) bool {
	if !strings.HasSuffix(r.URL.Path, "/applications") || r.URL.Query().Get("sendInitialEvents") != "true" {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	send := func(kind string, serial int) {
		copied := strings.NewReplacer(placeholder, fmt.Sprint("app-", serial%m.size), `"resourceVersion":"`, fmt.Sprint(`"resourceVersion":"`, serial+1),
			reconciledAt(0), reconciledAt(serial)).Replace(m.stored)
		_, _ = fmt.Fprintf(w, `{"type":%q,"object":%s}`+"\n", kind, strings.TrimSpace(copied))
	}
	for serial := range m.size {
		send("ADDED", serial)
	}
	_, _ = fmt.Fprintln(w, `{"type":"BOOKMARK","object":{"apiVersion":"argoproj.io/v1alpha1","kind":"Application",`+
		`"metadata":{"resourceVersion":"1","annotations":{"k8s.io/initial-events-end":"true"}}}}`)
	ticks := time.NewTicker(m.interval())
	defer ticks.Stop()
	for serial := m.size; http.NewResponseController(w).Flush() == nil; serial++ {
		select {
		case <-ticks.C:
			send("MODIFIED", serial)
			m.rewrites.Add(1)
		case <-r.Context().Done():
			return true
		}
	}
	return true
}

// watchApplications is the governor's watch with nothing around it. With an argument, it reads in batches as the governor does.
func watchApplications(batched []string) error {
	connection, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	if len(batched) > 0 {
		connection = apiclient.Batched(connection)
	}
	client, err := apiclient.New(connection, config.API{})
	if err != nil {
		return err
	}
	apps := informer.New(client, informer.Options[argocd.App]{Target: apiclient.Applications.In(""), Decode: argocd.Decode})
	go apps.Run(context.Background())
	apps.WaitForSync(context.Background())
	fmt.Println(cacheFilled)
	select {}
}
