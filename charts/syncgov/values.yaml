# Each comment that starts with "--" is a row of docs/values.md. `make generate` rewrites it.

# -- `enforce`, `audit` or `off`, where no `syncgov.io/mode` label says otherwise. `off` here is final. `sync.mode`, `replicas.mode` and rules override the other two.
mode: enforce
# -- A label selector (`matchLabels`, `matchExpressions`) that narrows Applications and workloads.
selector: {}

sync:
  # -- Give Argo CD's syncs deadlines.
  enabled: true
  # -- The mode of deadlines alone, where no label says otherwise. Empty means `mode`.
  mode: ""
  defaults:
    # -- Seconds, a duration or `unlimited`.
    syncTimeout: 1h
    # -- `waitForUpdate`, `retry`, or `fail`, which holds automated syncs until a person syncs or runs `syncgov release`.
    onSyncTimeout: waitForUpdate
    # -- Retries of one revision.
    retryLimit: 3
    # -- The wait before the first retry. It doubles, up to 10m.
    retryBackoff: 30s
    # -- End an automated sync of this age when a newer revision waits.
    supersedeAfter: "off"
    # -- Globs of the names of hooks that a deadline does not kill, as a list or separated by commas.
    protectHooks: []
  # -- Other defaults and modes by name, project, namespace, destination or label; the first match wins. At most 256.
  rules: []
  #  - match:
  #      names: [shop-*]
  #      projects: [production]
  #      namespaces: [argocd]
  #      destinations: [{name: prod-*, namespace: shop}]
  #      selector: {matchLabels: {tier: database}}
  #    mode: enforce
  #    syncTimeout: 20m
  #    maxSyncTimeout: 2h
  # -- How long Argo CD may leave a termination unanswered before the sync counts as hung.
  terminationGrace: 2m
  # -- Evict Argo CD's application controller when a sync is hung. Only this grants the right to.
  restartHungController: false
  # -- The least time between two evictions.
  restartCooldown: 30m

argocd:
  # -- Where Argo CD runs.
  namespace: argocd
  # -- Selects the application controller's pod there.
  controllerSelector: app.kubernetes.io/name=argocd-application-controller
  # -- Inject the sidecar into the application controller's pod, so that none of its calls can hang.
  boundCalls: false
  # -- How often that controller lists every kind again: a duration or `off`. Empty leaves Argo CD alone.
  relistInterval: ""

proxy:
  # -- Inject the sidecar into pods with the label `syncgov.io/proxy: enabled`.
  enabled: false
  # -- The sidecar's `requests` and `limits`, laid over requests of 10m and 32Mi and a limit of 256Mi. They are fitted to each namespace.
  resources: {}
  # -- Secrets for pulling its image, each as `{name}`. They are added to the pod, and must be in the pod's namespace.
  imagePullSecrets: []

replicas:
  # -- Keep the replica count that an autoscaler owns.
  enabled: true
  # -- Leave Helm 4 the owner of `spec.replicas` when an autoscaler scales, so that its upgrades do not conflict.
  helmScaleHook: true
  # -- The mode of replicas alone, where no label says otherwise. Empty means `mode`.
  mode: ""
  # -- Kinds with a `/scale` besides Deployments, StatefulSets and Rollouts, each as `{apiGroup, resource}`.
  kinds: []

keep:
  # -- Kinds besides Secrets, ConfigMaps, Namespaces, workloads, DaemonSets, CronJobs and APIServices on which `syncgov.io/keep` works, each as `{apiGroup, resource}`.
  kinds: []
  # -- While syncgov is down, `Fail` refuses a write that changes a kept value or `syncgov.io/keep`, so that none is lost.
  failurePolicy: Ignore
  # -- When a Secret that `syncgov helm` marked is deleted, have the sync that brings it back roll the pods that read it. This lets syncgov read and patch all Secrets, ConfigMaps and workloads.
  followSecrets: false

storms:
  # -- How often a field must return to an earlier value within the window to be a fight. Also the self-heals in a row that make a loop.
  limit: 5
  # -- The window for fights. Also the longest gap between the Helm revisions of a loop, and how soon a self-heal must be undone to count.
  window: 2m
  # -- Quick revisions from the same chart and values that make a Helm loop.
  helmRepeats: 3
  # -- Kinds besides Secrets, ConfigMaps, workloads and Applications in which to look for fights, each as `{apiGroup, resource}`.
  kinds: []

api:
  # -- The time limit of each call that syncgov makes, watches aside.
  timeout: 10s
  # -- Calls per second to the API server, for each of syncgov's parts, such as deadlines, replicas and the webhook.
  qps: 50
  # -- Calls at one time, for each part.
  concurrency: 8

certs:
  # -- `builtin` or `cert-manager`.
  mode: builtin
  # -- The life of the built-in CA. It is replaced with a third left.
  caLifetime: 365d
  # -- The life of a serving certificate from the built-in CA, at most half of the CA's.
  leafLifetime: 30d
  # -- With cert-manager, an existing issuer as `{name, kind, group}`. Without one, the chart makes a CA.
  issuerRef: {}

webhook:
  # -- The pod's port for admission. The API server must be able to reach it.
  port: 9443
  # -- `Ignore` fails open. `Fail` is for tests: it blocks writes while syncgov is down.
  failurePolicy: Ignore
  # -- How long the API server waits for an answer, 1 to 3. The webhook on `/scale` always gets 1.
  timeoutSeconds: 3
  # -- Namespaces that never reach the webhook, besides syncgov's own, kube-system, kube-node-lease and those of AKS.
  excludeNamespaces: []
  # -- Lets `syncgov.io/keep` and replicas work in kube-system. Nothing is refused there, and its writes always pass while syncgov is down.
  includeKubeSystem: false
  # -- How long a stopping pod goes on serving, at most 20s.
  shutdownDelay: 5s
  # -- How often a dry run checks that the API server reaches the webhook, or `off`.
  selfCheckInterval: 5m

service:
  # -- The Service's port for admission.
  port: 443

health:
  # -- The pod's port for probes.
  port: 8081

metrics:
  # -- The pod's port for Prometheus.
  port: 8080
  serviceMonitor:
    # -- Create a ServiceMonitor.
    enabled: false
    # -- Its labels, for Prometheus to select it by.
    labels: {}
    # -- How often to scrape, such as `30s`. Empty means Prometheus's default.
    interval: ""
    # -- Relabelings of the target, before a scrape.
    relabelings: []
    # -- Relabelings of the samples, after a scrape.
    metricRelabelings: []
  alerts:
    # -- Create a PrometheusRule.
    enabled: false
    # -- Its labels.
    labels: {}
  dashboard:
    # -- Create a ConfigMap with a Grafana dashboard.
    enabled: false
    # -- Its labels, for Grafana's sidecar to select it by.
    labels: {grafana_dashboard: "1"}

networkPolicy:
  # -- Admit traffic to the webhook's and the metrics' ports only.
  enabled: false
  # -- Peers that may call the webhook. Empty means all, as API servers often have no selectable address.
  webhookFrom: []
  # -- Peers that may scrape metrics. Empty means all.
  metricsFrom: []

leaderElection:
  # -- How late a deadline can be after the leader crashes. The lease is renewed five times in this period.
  leaseDuration: 30s

log:
  # -- `debug`, `info` or `error`.
  level: info
  # -- `json` or `text`.
  format: json

image:
  # -- The image. The default name is never pulled; in a released chart it stands for that release's image, by digest.
  repository: ghcr.io/syncgov/syncgov
  # -- Its tag. Empty means the chart's appVersion.
  tag: ""
  # -- Its digest, which wins over the tag.
  digest: ""
  # -- Its pull policy.
  pullPolicy: IfNotPresent
# -- Secrets for pulling it, each as `{name}`.
imagePullSecrets: []

# -- Pods. All serve admission, and one leads.
replicaCount: 2
# -- Sized for 10,000 Applications; see docs/performance.md.
resources: {requests: {cpu: 40m, memory: 64Mi}, limits: {memory: 192Mi}}
# -- GOMEMLIMIT. Keep it below the memory limit.
goMemLimit: 160MiB
# -- The pods' priority class.
priorityClassName: ""
# -- Use the node's network, where the API server cannot reach pods. Restricted Pod Security forbids it.
hostNetwork: false
podDisruptionBudget:
  # -- Let one pod be evicted at a time.
  enabled: true
# -- Replaces the default, a soft spread over nodes and zones.
topologySpreadConstraints: []
# -- The pods' node selector.
nodeSelector: {}
# -- The pods' tolerations.
tolerations: []
# -- The pods' affinity.
affinity: {}
# -- More labels for the pods.
podLabels: {}
# -- More annotations for the pods.
podAnnotations: {}
# -- The pods' security context. The default passes restricted Pod Security.
podSecurityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
# -- The container's security context.
securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
# -- More environment variables for the container.
extraEnv: []
# -- More volumes for the pods.
extraVolumes: []
# -- More volume mounts for the container.
extraVolumeMounts: []
serviceAccount:
  # -- Create the ServiceAccount. The chart binds its roles to the account either way.
  create: true
  # -- Its name. Empty means that of the chart's other objects.
  name: ""
  # -- Its annotations.
  annotations: {}
# -- Labels for every object of the chart, the pods too.
commonLabels: {}
# -- Annotations for every object of the chart, the pods too.
commonAnnotations: {}
# -- The name of the chart's objects. Empty means one made from the release's name.
fullnameOverride: ""
