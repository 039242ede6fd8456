// Package tools fetches the pinned programs that the tests need, on first use.
//
// A program comes from conda-forge where micromamba is present and has it, or else from Debian.
// Otherwise it is built from the Go module in the folder beside this file, which keeps it out of
// the product's go.mod.
package tools

import (
	"cmp"
	"fmt"
	"os"
)

// Tool is one pinned program.
type Tool struct {
	// Program is the name of the executable.
	Program string
	// conda is its package on conda-forge, with the version.
	conda string
	// debian is its package there, for a program that conda-forge lacks and whose version matters little.
	debian string
	// module is its folder here, and main the package to build there.
	module, main string
	toolchain    string
	ldflags      string
	// edit, if set, changes the program's source for the build.
	edit *edit
	// unoptimized builds faster, for a program whose speed no test measures.
	unoptimized bool
	// minutes is how long the build takes on two cores.
	minutes int
}

// The tools that have one version.
var (
	// Etcd is always built: conda-forge's is too old for streaming lists.
	Etcd = Tool{Program: "etcd", module: "etcd", main: "go.etcd.io/etcd/server/v3", minutes: 1}

	Kubectl = kubernetes("kubectl", "kubernetes-client", "1.34")
	Helm3   = Tool{
		Program: "helm", conda: "kubernetes-helm=3.19.0", module: "helm-3", main: "helm.sh/helm/v3/cmd/helm", minutes: 3,
	}
	Helm4 = Tool{
		Program: "helm", conda: "kubernetes-helm=4.2.0", module: "helm-4", main: "helm.sh/helm/v4/cmd/helm", minutes: 3,
	}
	Redis    = Tool{Program: "redis-server", conda: "redis-server=7.4.7", module: "redis", main: ".", minutes: 1}
	Promtool = Tool{Program: "promtool", debian: "prometheus", module: "promtool", main: "github.com/prometheus/prometheus/cmd/promtool", unoptimized: true, minutes: 4}
	SBOM     = Tool{
		Program: "cyclonedx-gomod", module: "cyclonedx-gomod", main: "github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod", unoptimized: true, minutes: 1,
	}
	ActionLint = Tool{
		Program: "actionlint", conda: "actionlint=1.7.12", module: "actionlint", main: "github.com/rhysd/actionlint/cmd/actionlint", minutes: 1,
	}
	Linter = Tool{
		Program: "golangci-lint", conda: "golangci-lint=2.12.2",
		module: "golangci-lint", main: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint", minutes: 3,
	}
)

// The controllers that write what syncgov guards.
var (
	HelmOperator   = peer("helm-operator", "github.com/operator-framework/operator-sdk/cmd/helm-operator", 3)
	HelmController = peer("helm-controller", "github.com/fluxcd/helm-controller", 3)
	KEDA           = peer("keda", "github.com/kedacore/keda/v2/cmd/operator", 6)
	Rollouts       = peer("argo-rollouts", "github.com/argoproj/argo-rollouts/cmd/rollouts-controller", 4)
)

func peer(name, main string, minutes int) Tool {
	return Tool{Program: name, module: name, main: main, unoptimized: true, minutes: minutes}
}

// KubernetesVersion is the minor version under test: 1.34, or what $KUBERNETES_VERSION says.
func KubernetesVersion() string { return cmp.Or(os.Getenv("KUBERNETES_VERSION"), "1.34") }

// ArgoCDVersion is the minor version under test: 3.6, or what $ARGOCD_VERSION says.
func ArgoCDVersion() string { return cmp.Or(os.Getenv("ARGOCD_VERSION"), "3.6") }

// APIServer is kube-apiserver.
func APIServer() Tool { return server("kube-apiserver") }

// ControllerManager is kube-controller-manager.
func ControllerManager() Tool { return server("kube-controller-manager") }

// Scheduler is kube-scheduler.
func Scheduler() Tool { return server("kube-scheduler") }

// Kubelet is the node's agent.
func Kubelet() Tool { return server("kubelet") }

// KubeProxy is kube-proxy.
func KubeProxy() Tool { return server("kube-proxy") }

func server(program string) Tool {
	return kubernetes(program, "kubernetes-server", KubernetesVersion())
}

func kubernetes(program, conda, minor string) Tool {
	release := map[string]string{"1.30": "1.30.3", "1.34": "1.34.3"}[minor]
	return Tool{
		Program: program,
		conda:   conda + "=" + cmp.Or(release, minor),
		module:  "kubernetes-" + minor,
		main:    "k8s.io/kubernetes/cmd/" + program,
		// Without these it calls itself v0.0.0, which Helm refuses.
		ldflags: fmt.Sprintf("-X %[1]s.gitVersion=v%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s",
			"k8s.io/component-base/version", release, minor[min(len(minor), len("1.")):]),
		minutes: 8,
	}
}

// ArgoCD is the one binary of all Argo CD's components.
func ArgoCD() Tool {
	tool := Tool{
		Program: "argocd", module: "argocd-" + ArgoCDVersion(), main: argoCDModule + "/cmd", minutes: 8,
		// No flag keeps the controller's metrics port off the network.
		edit: &edit{module: argoCDModule, file: "controller/appcontroller.go", old: `"0.0.0.0:%d"`, new: `"127.0.0.1:%d"`},
	}
	if ArgoCDVersion() == "3.6" {
		tool.toolchain = "go1.27.3"
	}
	return tool
}

const argoCDModule = "github.com/argoproj/argo-cd/v3"

// CRDs are a project's real CRD files, taken from its Go module.
type CRDs struct {
	module string
	files  []string
}

// The CRDs that have one version.
var (
	RolloutCRDs     = CRDs{"github.com/argoproj/argo-rollouts@v1.8.5", []string{"manifests/crds/rollout-crd.yaml"}}
	KEDACRDs        = CRDs{"github.com/kedacore/keda/v2@v2.20.2", []string{"config/crd/bases/keda.sh_scaledobjects.yaml"}}
	CertManagerCRDs = CRDs{
		"github.com/cert-manager/cert-manager@v1.21.3",
		[]string{"deploy/crds/cert-manager.io_certificates.yaml", "deploy/crds/cert-manager.io_issuers.yaml"},
	}
)

// All the CRDs that a controller watches, without which it does not start.
var (
	KEDAOperatorCRDs = CRDs{KEDACRDs.module, []string{
		"config/crd/bases/keda.sh_scaledobjects.yaml",
		"config/crd/bases/keda.sh_scaledjobs.yaml",
		"config/crd/bases/keda.sh_triggerauthentications.yaml",
		"config/crd/bases/keda.sh_clustertriggerauthentications.yaml",
		"config/crd/bases/eventing.keda.sh_cloudeventsources.yaml",
		"config/crd/bases/eventing.keda.sh_clustercloudeventsources.yaml",
	}}
	RolloutsControllerCRDs = CRDs{RolloutCRDs.module, []string{
		"manifests/crds/rollout-crd.yaml",
		"manifests/crds/experiment-crd.yaml",
		"manifests/crds/analysis-run-crd.yaml",
		"manifests/crds/analysis-template-crd.yaml",
		"manifests/crds/cluster-analysis-template-crd.yaml",
	}}
)

// ApplicationCRD is the one CRD of Argo CD that syncgov needs.
func ApplicationCRD() CRDs { return argoCRDs("application") }

// ArgoCDCRDs are all that Argo CD needs.
func ArgoCDCRDs() CRDs { return argoCRDs("application", "appproject", "applicationset") }

func argoCRDs(names ...string) CRDs {
	crds := CRDs{module: argoCDModule + "@" + map[string]string{"3.2": "v3.2.11", "3.6": "v3.6.7"}[ArgoCDVersion()]}
	for _, name := range names {
		crds.files = append(crds.files, "manifests/crds/"+name+"-crd.yaml")
	}
	return crds
}
