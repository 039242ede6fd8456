# The values that the first release lacks, for templates/zz-added-values.yaml. `make generate` writes this file.
argocd:
  boundCalls: false
  relistInterval: ""
commonAnnotations: {}
commonLabels: {}
extraEnv: []
extraVolumeMounts: []
extraVolumes: []
keep:
  failurePolicy: Ignore
  followSecrets: false
metrics:
  serviceMonitor:
    interval: ""
    metricRelabelings: []
    relabelings: []
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
proxy:
  enabled: false
  imagePullSecrets: []
  resources: {}
replicas:
  kinds: []
  mode: ""
securityContext:
  allowPrivilegeEscalation: false
  capabilities:
    drop:
    - ALL
  readOnlyRootFilesystem: true
serviceAccount:
  annotations: {}
  create: true
  name: ""
sync:
  defaults:
    protectHooks: []
  mode: ""
webhook:
  includeKubeSystem: false
