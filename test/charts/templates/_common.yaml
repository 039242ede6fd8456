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
      annotations: {{ .annotations | default dict | toJson }}
    spec:
      containers:
        - name: app
          image: app:1
          env: {{ .env | default list | toJson }}
          envFrom: [{secretRef: {name: {{ .reads }}}}]
{{- end }}
