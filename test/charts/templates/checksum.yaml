{{- define "secret" }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  user: {{ .Values.user | default "app" | b64enc }}
  password: {{ .Values.password | default (randAlphaNum 16) | b64enc | quote }}
{{- end }}
{{ include "secret" . }}
{{- /* Each include draws another password, as in most charts. */}}
{{ include "workload" (dict "name" "web" "reads" "db" "annotations" (dict "checksum/secret" (include "secret" . | sha256sum))) }}
{{ include "workload" (dict "kind" "StatefulSet" "name" "store" "reads" "db" "annotations" (dict "example.com/settings" (include "secret" . | sha1sum))) }}
{{ include "workload" (dict "kind" "DaemonSet" "name" "agent" "reads" "db" "annotations" (dict "hash" (include "secret" . | sha256sum | trunc 16))) }}
{{ include "workload" (dict "name" "reader" "reads" "db") }}
