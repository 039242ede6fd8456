# Puts syncgov before Helm on the repo server's PATH.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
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
      containers:
        - name: argocd-repo-server
          env:
            # If you set PATH already, put /syncgov-bin in front of it.
            - {name: PATH, value: "/syncgov-bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
            # Keeps a weak password from being guessed from a workload's mark. Any lasting random value will do.
            - {name: SYNCGOV_HELM_KEY, valueFrom: {secretKeyRef: {name: argocd-redis, key: auth, optional: true}}}
          volumeMounts:
            - {name: syncgov-bin, mountPath: /syncgov-bin, readOnly: true}
      volumes:
        - {name: syncgov-bin, emptyDir: {}}
