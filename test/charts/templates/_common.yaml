{{- /* Kubernetes 1.30 stores each server-side apply that has an empty map or list, so there is none. */}}
{{- define "workload" }}
---
apiVersion: apps/v1
kind: {{ .kind | default "Deployment" }}
metadata: {name: {{ .name }}}
spec:
  selector: {matchLabels: {app: {{ .name }}}}
  template:
    metadata:
      labels: {app: {{ .name }}}
      {{- with .annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      containers:
        - name: app
          image: app:1
          {{- with .env }}
          env: {{ toJson . }}
          {{- end }}
          envFrom: [{secretRef: {name: {{ .reads }}}}]
{{- end }}
