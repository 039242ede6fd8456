{{- /* The metadata of an object with extra labels. Takes (list $ suffix labels). */ -}}
{{- define "syncgov.monitoringMetadata" -}}
{{- $metadata := include "syncgov.metadata" (initial .) | fromYaml -}}
{{- merge (dict "labels" (last . | default dict | deepCopy)) $metadata | toYaml -}}
{{- end -}}
{{- with .Values.metrics }}
{{- if .serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "syncgov.monitoringMetadata" (list $ "" .serviceMonitor.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "syncgov.selectorLabels" $ | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if .alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "syncgov.monitoringMetadata" (list $ "" .alerts.labels) | nindent 2 }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "syncgov.monitoringMetadata" (list $ "-dashboard" .dashboard.labels) | nindent 2 }}
data:
  syncgov.json: {{ $.Files.Get "files/dashboard.json" | quote }}
{{- end }}
{{- end }}
