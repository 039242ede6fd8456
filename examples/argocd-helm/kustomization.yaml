# List this folder under `components:` in the kustomization that installs Argo CD.
# The optional syncgov-values.yaml is for syncgov's own chart.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: repo-server.yaml
  - path: argocd-cm.yaml
