{{- $ca := genCA "chart-ca" 3650 }}
{{- $host := .Values.host | default "web" }}
{{- $leaf := genSignedCert $host nil (list $host) 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: tls}
data:
  tls.crt: {{ b64enc $leaf.Cert }}
  tls.key: {{ b64enc $leaf.Key }}
  password: {{ randAlphaNum 16 | b64enc | quote }}
---
apiVersion: v1
kind: Secret
metadata: {name: ca}
data:
  ca.crt: {{ b64enc $ca.Cert }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ca}
data:
  ca.crt: | {{- $ca.Cert | nindent 4 }}
{{- if .Values.apiService }}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.{{ .Release.Namespace }}.example.com}
spec:
  group: {{ .Release.Namespace }}.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: web, namespace: {{ .Release.Namespace }}, port: 443}
  caBundle: {{ b64enc $ca.Cert }}
{{- end }}
{{ include "workload" (dict "name" "web" "reads" "tls" "annotations" (dict "checksum/tls" (sha256sum $leaf.Cert))) }}
