{{/* Entries of the MutatingWebhookConfiguration. */}}
{{- define "syncgov.proxy.mutating" -}}
{{- if .Values.proxy.enabled }}
- name: pods.syncgov.io
  {{- include "syncgov.proxy.pods" . | nindent 2 }}
  namespaceSelector:
    matchExpressions:
      {{- include "syncgov.namespaces" . | nindent 6 }}
  objectSelector:
    matchExpressions:
      {{- include "syncgov.notOff" . | nindent 6 }}
      - {key: syncgov.io/proxy, operator: Exists}
      - {key: syncgov.io/proxy, operator: NotIn, values: [disabled, Disabled, DISABLED, "false"]}
{{- end }}
{{- /* YAML reads an unquoted off as false, and that and 0 are values too. */}}
{{- $relists := not (has (toString .Values.argocd.relistInterval) (list "" "<nil>")) }}
{{- if and (or .Values.argocd.boundCalls $relists) (not (has .Values.argocd.namespace (default list .Values.webhook.excludeNamespaces))) }}
# The values name this pod, so it is covered in syncgov's own namespace too.
- name: argocd-controller.syncgov.io
  {{- include "syncgov.proxy.pods" . | nindent 2 }}
  namespaceSelector:
    matchExpressions:
      {{- include "syncgov.notOff" . | nindent 6 }}
      - {key: kubernetes.io/metadata.name, operator: In, values: [{{ trim .Values.argocd.namespace | quote }}]}
  objectSelector:
    matchExpressions:
      {{- include "syncgov.notOff" . | nindent 6 }}
      {{- include "syncgov.proxy.expressions" .Values.argocd.controllerSelector | trim | nindent 6 }}
{{- end }}
{{- if include "syncgov.proxy.on" . }}
- name: pod-templates.syncgov.io
  {{- include "syncgov.webhook" (list $ "/mutate/objects" $.Values.webhook.timeoutSeconds) | nindent 2 }}
  namespaceSelector:
    matchExpressions:
      {{- include "syncgov.namespaces" . | nindent 6 }}
  objectSelector:
    matchExpressions:
      {{- include "syncgov.notOff" . | nindent 6 }}
  rules:
    - {operations: [CREATE, UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [daemonsets]}
    - {operations: [CREATE, UPDATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs]}
  matchConditions:
    - name: template-has-new-keys
      expression: |-
        {{- include "syncgov.cel.templateKeys" . | nindent 8 }} ||
        {{- include "syncgov.cel.newKeysAt" "spec.?jobTemplate.?spec.?template" | nindent 8 }}
{{- end }}
{{- end -}}

{{/* Empty unless some pod can get the sidecar. */}}
{{- define "syncgov.proxy.on" -}}
{{- if or .Values.proxy.enabled .Values.argocd.boundCalls }}true{{ end -}}
{{- end -}}

{{/*
What both entries for pods have. They fail open whatever webhook.failurePolicy says, as the pod may be
the Argo CD that deploys syncgov. A second call covers the containers that later webhooks add.
*/}}
{{- define "syncgov.proxy.pods" -}}
{{- $common := include "syncgov.webhook" (list $ "/mutate/pods" $.Values.webhook.timeoutSeconds) | fromYaml -}}
{{ omit $common "failurePolicy" | toYaml }}
failurePolicy: Ignore
reinvocationPolicy: IfNeeded
rules:
  - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}
{{- end -}}

{{/* The matchExpressions of a selector written as kubectl takes it. */}}
{{- define "syncgov.proxy.expressions" -}}
{{- range regexFindAll `[^,(\s][^,(]*(\([^)]*\))?` . -1 }}
{{- $words := regexFindAll `[\w./-]+` . -1 }}
{{- $values := default (list "") (rest $words) }}
{{- $term := dict "key" (first $words) }}
{{- if regexMatch `[<>]` . }}
{{- fail "argocd.controllerSelector cannot use < or > with argocd.boundCalls or argocd.relistInterval" }}
{{- else if contains "(" . }}
{{- $term = merge $term (dict "operator" (ternary "NotIn" "In" (eq (first $values) "notin")) "values" (default (list "") (rest $values))) }}
{{- else if contains "=" . }}
{{- $term = merge $term (dict "operator" (ternary "NotIn" "In" (contains "!=" .)) "values" $values) }}
{{- else }}
{{- $term = merge $term (dict "operator" (ternary "DoesNotExist" "Exists" (contains "!" .))) }}
{{- end }}
- {{ toJson $term }}
{{- end }}
{{- end -}}

{{/* The write brings a key of ours into spec.template. It is a constant while no pod can get the sidecar. */}}
{{- define "syncgov.cel.templateKeys" -}}
{{- if include "syncgov.proxy.on" . }}{{ include "syncgov.cel.newKeysAt" "spec.?template" }}{{ else }}false{{ end -}}
{{- end -}}

{{/* Takes the path of a pod template. */}}
{{- define "syncgov.cel.newKeysAt" -}}
{{- $template := . -}}
({{ range $i, $place := list "labels" "annotations" }}
{{- $pairs := printf "?%s.?metadata.?%s" $template $place }}
{{- if $i }} ||
{{ end -}}
object.{{ $pairs }}.orValue({}).exists(k, k.startsWith('syncgov.io/') &&
  (oldObject == null || object.{{ $pairs }}[?k] != oldObject.{{ $pairs }}[?k]))
{{- end }})
{{- end -}}
