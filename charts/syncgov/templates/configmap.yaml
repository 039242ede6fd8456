apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "syncgov.metadata" (list $ "") | nindent 2 }}
    app.kubernetes.io/component: config
data:
  config.yaml: |
    {{- include "syncgov.config" . | nindent 4 }}
