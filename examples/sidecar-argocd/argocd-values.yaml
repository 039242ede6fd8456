# Values for Argo CD's own chart, argo/argo-cd. They put the sidecar into each component that reads
# cluster Secrets, so that a proxyUrl works whether or not syncgov is up.

controller:
  initContainers:
    - &sidecar
      name: syncgov-proxy
      # Name your own image here, and then drop the line after it. This name must never be pulled.
      image: ghcr.io/syncgov/syncgov:0.1.0
      imagePullPolicy: Never
      restartPolicy: Always
      args:
        - proxy
        - --listen=127.0.0.1:17443
        - --tunnel=127.0.0.1:17444
        - --metrics=:17445
        - --call-timeout=90s
        - --upstream-ca=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt
        - --state-dir=/var/run/syncgov
        - --link=/var/run/secrets/syncgov.io/original/token
        - --link=/var/run/secrets/syncgov.io/original/namespace
      ports:
        - {name: syncgov-metrics, containerPort: 17445}
      startupProbe:
        exec: {command: [/syncgov, proxy, "--probe=127.0.0.1:17445"]}
        periodSeconds: 1
        timeoutSeconds: 20
        failureThreshold: 120
      # Nothing fits these to a LimitRange or a quota for you.
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 256Mi}
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault} # As the chart's own containers have it. Drop it where you drop theirs.
      volumeMounts:
        - {name: syncgov-proxy, mountPath: /var/run/syncgov}
        # This mount also keeps Kubernetes from giving the sidecar the pod's token.
        - &ca-mount {name: syncgov-proxy-ca, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  env:
    - {name: KUBERNETES_SERVICE_HOST, value: 127.0.0.1}
    - {name: KUBERNETES_SERVICE_PORT, value: "17443"}
  volumeMounts:
    - {name: syncgov-proxy, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
    - {name: kube-api-access-syncgov, mountPath: /var/run/secrets/syncgov.io/original, readOnly: true}
  volumes:
    - {name: syncgov-proxy, emptyDir: {}}
    - &ca-volume
      name: syncgov-proxy-ca
      projected:
        sources:
          - &ca
            configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
    # Kubernetes gives this volume to every other container that you add, so it has all three files.
    - name: kube-api-access-syncgov
      projected:
        sources:
          - *ca
          - serviceAccountToken: {path: token, expirationSeconds: 3607}
          - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}

# These two need only the tunnel. It has no limit here, so that a quiet log or terminal in the UI stays open.
server:
  initContainers:
    - &tunnel
      <<: *sidecar
      args: [proxy, --listen=, "--tunnel=127.0.0.1:17444", "--metrics=:17445", --call-timeout=unlimited]
      volumeMounts: [*ca-mount]
  volumes: [*ca-volume]

applicationSet:
  initContainers: [*tunnel]
  extraVolumes: [*ca-volume]
