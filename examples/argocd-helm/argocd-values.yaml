# Values for Argo CD's chart, argo-cd. The optional syncgov-values.yaml is for syncgov's own chart.
repoServer:
  initContainers:
    - name: syncgov-helm
      # Name your own image here, and then drop the line after it. This name must never be pulled.
      image: ghcr.io/syncgov/syncgov:0.1.0
      imagePullPolicy: Never
      args: [helm-install, /syncgov-bin]
      volumeMounts:
        - {name: syncgov-bin, mountPath: /syncgov-bin}
      securityContext:
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
  env:
    # If you set PATH already, put /syncgov-bin in front of it.
    - {name: PATH, value: "/syncgov-bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
    # Keeps a weak password from being guessed from a workload's mark. Any lasting random value will do.
    - {name: SYNCGOV_HELM_KEY, valueFrom: {secretKeyRef: {name: argocd-redis, key: auth, optional: true}}}
  volumeMounts:
    - {name: syncgov-bin, mountPath: /syncgov-bin, readOnly: true}
  volumes:
    - {name: syncgov-bin, emptyDir: {}}
configs:
  cm:
    # The same entry as in argocd-cm.yaml.
    resource.customizations.ignoreDifferences.all: |
      jqPathExpressions:
        - >-
          getpath(. as $object | (.metadata.annotations // {})
          | ((.["syncgov.io/keep"] // "" | splits("[,\\s]+")), (.["syncgov.io/generated"] // empty | fromjson? | .values[]?.at))
          | select(startswith("/"))
          | reduce (split("/")[1:][] | gsub("~1"; "/") | gsub("~0"; "~")) as $step
          ([]; . as $path | . + [if ($object | getpath($path) | type) == "array" then $step | tonumber else $step end])?)
