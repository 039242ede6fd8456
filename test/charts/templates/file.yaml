{{- $password := randAlphaNum 16 }}
{{- $url := printf "postgres://%s:%s@%s/app" (.Values.user | default "app") $password (.Values.host | default "db") }}
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  password: {{ quote $password }}
---
apiVersion: v1
kind: Secret
metadata: {name: url}
data:
  url: {{ b64enc $url }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: file}
data:
  app.ini: |
    [server]
    {{- with .Values.host }}
    host = {{ . }}
    {{- end }}
    cookie = {{ uuidv4 }}
    [database]
    password = {{ $password }}
{{- if .Values.copy }}
---
apiVersion: v1
kind: Secret
metadata: {name: copy}
stringData:
  password: {{ quote $password }}
{{- end }}
{{ include "workload" (dict "name" "web" "reads" "url" "annotations" (dict "checksum/url" (sha256sum $url)) "env" (list (dict "name" "PASSWORD" "value" $password))) }}
