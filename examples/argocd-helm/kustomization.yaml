# List this folder under `components:` in the kustomization that installs Argo CD.
# Give syncgov's own chart syncgov-values.yaml first.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: repo-server.yaml
  - path: argocd-cm.yaml
