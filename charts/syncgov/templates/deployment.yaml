apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "syncgov.metadata" (list $ "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  revisionHistoryLimit: 3
  strategy:
    type: RollingUpdate
    {{- /* On the node's network, an extra pod may find no node with the ports free. */}}
    rollingUpdate: {{ ternary (dict "maxSurge" 0 "maxUnavailable" 1) (dict "maxSurge" 1 "maxUnavailable" 0) .Values.hostNetwork | toJson }}
  selector:
    matchLabels:
      {{- include "syncgov.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      {{- $annotations := merge (dict "checksum/config" (include "syncgov.config" . | sha256sum)) (default dict .Values.podAnnotations) }}
      {{- include "syncgov.labelsAndAnnotations" (list $ (dict "labels" .Values.podLabels "annotations" $annotations)) | nindent 6 }}
    spec:
      serviceAccountName: {{ include "syncgov.serviceAccount" . | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- range $field, $value := pick .Values "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range .Values.topologySpreadConstraints }}
        - {{ toJson . }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "syncgov.selectorLabels" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      {{- $podSecurity := default dict .Values.podSecurityContext | deepCopy }}
      {{- if and (include "syncgov.privilegedPorts" .) (not .Values.hostNetwork) }}
      {{- $podSecurity = merge $podSecurity (dict "sysctls" (list (dict "name" "net.ipv4.ip_unprivileged_port_start" "value" "0"))) }}
      {{- end }}
      securityContext: {{ toJson $podSecurity }}
      containers:
        - name: syncgov
          image: {{ include "syncgov.image" . | quote }}
          imagePullPolicy: {{ include "syncgov.pullPolicy" . }}
          args:
            - run
            - --config=/etc/syncgov/config/config.yaml
            {{- if include "syncgov.certManager" . }}
            - --cert-dir=/etc/syncgov/tls
            {{- end }}
          env:
            - {name: GOMEMLIMIT, value: {{ .Values.goMemLimit | quote }}}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.webhook.port }}}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
            - {name: health, containerPort: {{ .Values.health.port }}}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 5
          resources: {{ default dict .Values.resources | toJson }}
          securityContext: {{ default dict .Values.securityContext | toJson }}
          volumeMounts:
            - {name: config, mountPath: /etc/syncgov/config, readOnly: true}
            {{- if include "syncgov.certManager" . }}
            - {name: tls, mountPath: /etc/syncgov/tls, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "syncgov.name" . | quote }}}
        {{- if include "syncgov.certManager" . }}
        - name: tls
          secret: {secretName: {{ include "syncgov.name" . }}-tls, optional: true}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
