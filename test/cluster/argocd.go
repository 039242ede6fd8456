package cluster

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/tools"
)

// Argo CD's namespace, and its accounts as the audit log names them.
const (
	ArgoNamespace      = "argocd"
	ArgoControllerUser = "system:serviceaccount:argocd:argocd-application-controller"
	ApplicationSetUser = "system:serviceaccount:argocd:argocd-applicationset-controller"
)

const argoSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: unused}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  sourceNamespaces: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// ArgoOptions vary Argo CD's application controller.
type ArgoOptions struct {
	Flags, Env []string
	// Via routes its API calls through a proxy.
	Via *Proxy
	// Pod, if set, is a manifest. The controller runs as its container main, as admission leaves that.
	Pod string
	// HelmWrapper starts Argo CD as after WrapHelm(true).
	HelmWrapper bool
}

// ArgoCD is real Argo CD: Redis, the repo server and the application controller.
type ArgoCD struct {
	// Cluster is the admin's handle in Argo CD's namespace.
	*Cluster
	// ControllerPod is set where ArgoOptions.Pod was.
	ControllerPod *ClientPod

	home              string
	env               []string
	repoServer, redis string
	server            string
	account           *Cluster
	controller        *process
}

// StartArgoCD installs Argo CD's CRDs and starts its processes.
func (c *Cluster) StartArgoCD(options ArgoOptions) *ArgoCD {
	c.t.Helper()
	c.InstallCRDs(tools.ArgoCDCRDs())
	c.Kubectl("create", "namespace", ArgoNamespace)
	a := &ArgoCD{Cluster: c.In(ArgoNamespace), repoServer: c.freeAddress(), redis: c.freeAddress()}
	a.Apply(argoSettings)
	a.account = a.AsController("argocd-application-controller")

	home := filepath.Dir(c.WriteFile("argocd/git-verify-wrapper.sh", "#!/bin/sh\n"))
	require.NoError(c.t, os.Chmod(filepath.Join(home, "git-verify-wrapper.sh"), 0o700)) //nolint:gosec // It must be executable.
	a.home = home
	a.env = []string{
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "HOME=" + home, "TMPDIR=" + home,
		"ARGOCD_GPG_DATA_PATH=" + home, "ARGOCD_SSH_DATA_PATH=" + home, "ARGOCD_TLS_DATA_PATH=" + home, "ARGOCD_PLUGINSOCKFILEPATH=" + home,
		"PATH=" + strings.Join([]string{home, filepath.Dir(c.tool(tools.Helm4)), os.Getenv("PATH")}, string(os.PathListSeparator)),
	}

	if options.HelmWrapper {
		a.WrapHelm(true)
	}

	host, port, _ := net.SplitHostPort(a.redis)
	c.start("redis", c.tool(tools.Redis), nil, "--bind", host, "--port", port, "--dir", home)
	host, port, _ = net.SplitHostPort(a.repoServer)
	server := a.component("repo-server", nil, "--address="+host, "--port="+port, "--redis="+a.redis,
		"--metrics-address="+host, "--metrics-port="+c.freePort())
	c.Await("the repo server listens", func() bool {
		server.mustRun(c.t)
		connection, err := new(net.Dialer).DialContext(c.t.Context(), "tcp", a.repoServer)
		return err == nil && connection.Close() == nil
	})
	a.StartController(options)
	return a
}

func (a *ArgoCD) component(name string, env []string, args ...string) *process {
	return a.start("argocd-"+name, a.tool(tools.ArgoCD()), slices.Concat(a.env, env, []string{"ARGOCD_BINARY_NAME=argocd-" + name}), args...)
}

// StopController kills the application controller, and removes any pod of it.
func (a *ArgoCD) StopController() {
	if a.controller != nil {
		a.controller.kill()
	}
	if a.ControllerPod != nil {
		a.ControllerPod.Delete()
		a.ControllerPod = nil
	}
}

// StartController starts the application controller, after killing the one that runs.
func (a *ArgoCD) StartController(options ArgoOptions) {
	a.StopController()
	kubeconfig := a.account.Kubeconfig
	if options.Pod != "" {
		a.ControllerPod = a.RunPod(options.Pod, options.Via)
		kubeconfig, options.Env = a.ControllerPod.Inside("main").Kubeconfig, slices.Concat(options.Env, a.ControllerPod.Env("main"))
	} else if options.Via != nil {
		kubeconfig = a.account.Via(options.Via)
	}
	a.controller = a.component("application-controller", append(options.Env, "KUBECONFIG="+kubeconfig), append(options.Flags,
		"--repo-server="+a.repoServer, "--redis="+a.redis, "--metrics-port=0", "--application-namespaces=*")...)
}

// ControllerPID is the id of the application controller's process, which must be running.
func (a *ArgoCD) ControllerPID() int {
	a.controller.mustRun(a.t)
	return a.controller.cmd.Process.Pid
}

// StartApplicationSets starts the ApplicationSet controller.
func (a *ArgoCD) StartApplicationSets() {
	account := a.AsController("argocd-applicationset-controller")
	a.component("applicationset-controller", []string{"KUBECONFIG=" + account.Kubeconfig},
		"--argocd-repo-server="+a.repoServer, "--enable-progressive-syncs",
		"--metrics-addr="+a.freeAddress(), "--probe-addr="+a.freeAddress(), "--webhook-addr="+a.freeAddress())
}

// Repository is a git repository that Argo CD can read.
type Repository struct {
	cluster *Cluster
	name    string
	URL     string
}

// NewRepository makes an empty one.
func (c *Cluster) NewRepository() *Repository {
	r := &Repository{cluster: c, name: c.Unique("repository")}
	r.URL = "file://" + filepath.Dir(c.WriteFile(r.name+"/.keep", ""))
	r.git("init", "--initial-branch=main")
	return r
}

func (r *Repository) git(args ...string) string {
	c := r.cluster
	identity := []string{"-C", filepath.Join(c.dir, r.name), "-c", "user.name=syncgov tests", "-c", "user.email=tests@example.invalid"}
	return strings.TrimSpace(c.must(c.Run("", "git", append(identity, args...)...)).Stdout)
}

// Commit makes the documents the repository's manifest, and returns the commit's hash.
func (r *Repository) Commit(documents ...string) string {
	return r.CommitFiles(map[string]string{"manifest.yaml": "---\n" + strings.Join(documents, "\n---\n")})
}

// CommitFiles writes files by name, and returns the commit's hash.
func (r *Repository) CommitFiles(files map[string]string) string {
	for name, content := range files {
		r.cluster.WriteFile(r.name+"/"+name, content)
	}
	r.git("add", "--all")
	r.git("commit", "--allow-empty", "--message=Change the manifests")
	return r.git("rev-parse", "HEAD")
}

// Source is the repository as an Application's source.
func (r *Repository) Source() string {
	return fmt.Sprintf(`{repoURL: %q, path: ".", targetRevision: main}`, r.URL)
}

// Refresh tells Argo CD of a new commit for an Application, as a git host's webhook would.
func (c *Cluster) Refresh(app string) {
	c.t.Helper()
	c.Patch(Applications, app, `{metadata: {annotations: {argocd.argoproj.io/refresh: normal}}}`)
}
