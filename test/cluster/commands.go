package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/tools"
)

// Output is what a command printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	Code           int
}

func (o Output) String() string { return o.Stdout + o.Stderr }

// Run runs a program with the handle's credentials.
func (c *Cluster) Run(stdin, program string, args ...string) Output {
	c.t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(c.t.Context(), program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.dir, "kube-cache"),
		"HELM_CACHE_HOME="+c.dir, "HELM_CONFIG_HOME="+c.dir, "HELM_DATA_HOME="+c.dir,
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(c.t, err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (c *Cluster) must(output Output) Output {
	c.t.Helper()
	require.Zero(c.t, output.Code, output.String())
	return output
}

// TryKubectl runs kubectl in the handle's namespace.
func (c *Cluster) TryKubectl(stdin string, args ...string) Output {
	c.t.Helper()
	return c.Run(stdin, c.tool(tools.Kubectl), append([]string{"--namespace=" + c.Namespace}, args...)...)
}

// Kubectl is TryKubectl for what must succeed. It returns the standard output.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	return c.must(c.TryKubectl("", args...)).Stdout
}

// SpawnKubectl is Spawn for kubectl.
func (c *Cluster) SpawnKubectl(args ...string) (pid int, output func() string, kill func()) {
	return c.Spawn(c.tool(tools.Kubectl), args...)
}

// Apply runs kubectl apply on a manifest, and returns all that it printed, warnings too.
func (c *Cluster) Apply(manifest string, flags ...string) string {
	c.t.Helper()
	return c.must(c.TryKubectl("---\n"+manifest, append([]string{"apply", "--filename=-"}, flags...)...)).String()
}

// TryHelm runs a version of Helm in the handle's namespace.
func (c *Cluster) TryHelm(helm tools.Tool, args ...string) Output {
	c.t.Helper()
	return c.Run("", c.tool(helm), append(args, "--namespace="+c.Namespace)...)
}

// Helm is TryHelm for what must succeed. It returns all that Helm printed.
func (c *Cluster) Helm(helm tools.Tool, args ...string) string {
	c.t.Helper()
	return c.must(c.TryHelm(helm, args...)).String()
}

// WriteChart makes a chart of one template, and returns its folder.
func (c *Cluster) WriteChart(template string) string {
	name := c.Unique("chart")
	c.WriteFile(name+"/templates/all.yaml", template)
	return filepath.Dir(c.WriteFile(name+"/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}"))
}

// InstallCRDs applies real CRDs, and waits until they are served.
func (c *Cluster) InstallCRDs(sets ...tools.CRDs) {
	c.t.Helper()
	var files []string
	for _, set := range sets {
		paths, err := set.Paths(c.t.Context())
		require.NoError(c.t, err)
		files = append(files, paths...)
	}
	for name := range strings.FieldsSeq(c.Kubectl("apply", "--server-side", "--output=name", "--filename="+strings.Join(files, ","))) {
		c.In("").AwaitField("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", filepath.Base(name), `status.conditions.#(type=="Established").status`, "True")
	}
	require.NoError(c.t, os.RemoveAll(filepath.Join(c.dir, "kube-cache")))
}

// Syncgov runs the CLI.
func (c *Cluster) Syncgov(args ...string) Output {
	c.t.Helper()
	return c.Run("", Binary(c.t), args...)
}

// Binary builds syncgov as a release is built, or with the race detector if the caller has it.
func Binary(t T) string {
	path, err := build()
	require.NoError(t, err)
	return path
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(tools.Root(), "bin", "syncgov")
	cmd := exec.Command("make", "build")
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		path += "-race"
		cmd = exec.Command("go", "build", "-race", "-o", path, "./cmd/syncgov")
	}
	cmd.Dir = tools.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building syncgov: %w\n%s", err, output)
	}
	return path, nil
})
