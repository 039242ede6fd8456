// Command demo shows each failure on a local cluster, installs syncgov, and shows its cure. It
// checks all that it says.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

// scene is one failure. Its cure runs once syncgov is installed.
type scene struct {
	title         string
	failure, cure func()
}

func main() {
	realArgo := flag.Bool("argocd", false, "run real Argo CD")
	sandbox := flag.Bool("sandbox", false, "install syncgov, and leave the cluster up until Ctrl-C")
	onNode := flag.Bool("node", false, "give the sandbox a real node, and run syncgov as pods there")
	flag.Parse()
	signal.Ignore(syscall.SIGPIPE) // Piped into head, it must still clean up.
	os.Exit(cluster.Main(func(t cluster.T) {
		fmt.Printf("Starting Kubernetes %s as local processes.\n", tools.KubernetesVersion())
		c := start(t, *onNode)
		var argo *cluster.ArgoCD
		if *realArgo {
			fmt.Printf("Starting Argo CD %s.\n", tools.ArgoCDVersion())
			argo = c.StartArgoCD(cluster.ArgoOptions{})
		} else {
			c.InstallCRDs(tools.ApplicationCRD())
			c.Kubectl("create", "namespace", cluster.ArgoNamespace)
		}
		if *sandbox {
			leaveRunning(t, c, *onNode)
		}
		scenes := []scene{stuckSync(t, c, *realArgo), resetReplicas(t, c), helmLoop(t, c), fight(t, c), hungApply(t, c), narrowedWatch(t, c)}
		if *realArgo {
			scenes = append(scenes, generatedValues(t, argo))
		}
		play(c, scenes...)
	}))
}

func start(t cluster.T, withNode bool) *cluster.Cluster {
	if !withNode {
		return cluster.Start(t, cluster.Options{})
	}
	if err := cluster.NodeUnavailable(); err != nil {
		t.Logf("%v", err)
		t.FailNow()
	}
	return cluster.StartNode(t)
}

func play(c *cluster.Cluster, scenes ...scene) {
	heading("Without syncgov")
	for i, each := range scenes {
		fmt.Printf("\n%d. %s\n", i+1, each.title)
		each.failure()
	}
	heading("helm install syncgov charts/syncgov -n syncgov-system --create-namespace --set proxy.enabled=true")
	// Two pods would each count their own share of a storm, and the figures would vary.
	c.Install(cluster.InstallOptions{Values: "{replicaCount: 1, proxy: {enabled: true}}"})
	for i, each := range scenes {
		fmt.Printf("\n%d. %s\n", i+1, each.title)
		each.cure()
	}
	fmt.Println("\nEach line above was checked. `make sandbox` leaves such a cluster up for you.")
}

func heading(text string) { fmt.Printf("\n== %s\n", text) }

func say(format string, args ...any) { fmt.Printf("   "+format+"\n", args...) }

// quote shows syncgov's own words, wrapped.
func quote(text string) {
	line := "   >"
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) >= 100 {
			fmt.Println(line)
			line = "   >"
		}
		line += " " + word
	}
	fmt.Println(line)
}
