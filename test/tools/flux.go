package tools

// KustomizeController is Flux's. Its module shares its dependencies with HelmController's, and so most of its build.
var KustomizeController = peer("kustomize-controller", "github.com/fluxcd/kustomize-controller", 3)

// The one CRD of each of Flux's controllers.
var (
	HelmReleaseCRD   = CRDs{"github.com/fluxcd/helm-controller@v1.6.2", []string{"config/crd/bases/helm.toolkit.fluxcd.io_helmreleases.yaml"}}
	KustomizationCRD = CRDs{"github.com/fluxcd/kustomize-controller@v1.9.0", []string{"config/crd/bases/kustomize.toolkit.fluxcd.io_kustomizations.yaml"}}
)
