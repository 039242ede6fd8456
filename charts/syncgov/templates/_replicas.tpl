{{/* Entries of the MutatingWebhookConfiguration. */}}
{{- define "syncgov.replicas.mutating" -}}
{{- $kinds := default list .Values.replicas.kinds -}}
- name: workloads.syncgov.io
  {{- include "syncgov.webhook" (list $ "/mutate/objects" $.Values.webhook.timeoutSeconds) | nindent 2 }}
  # A later webhook may change the count too.
  reinvocationPolicy: IfNeeded
  {{- include "syncgov.selected" . | nindent 2 }}
  rules:
    {{- include "syncgov.workloadRules" (list "CREATE" "UPDATE") | nindent 4 }}
    {{- include "syncgov.rules" (list (list "CREATE" "UPDATE") $kinds) | indent 4 }}
  matchConditions:
    - name: has-something-to-keep
      expression: |-
        {{- if .Values.replicas.enabled }}
        oldObject != null && (
          {{- include "syncgov.cel.mayChangeCount" . | nindent 10 }} &&
          {{- include "syncgov.cel.managed" . | nindent 10 }} ||
          has(oldObject.metadata.labels) && 'syncgov.io/hasDeferred' in oldObject.metadata.labels) ||
        {{- end }}
        {{ include "syncgov.cel.keeps" . }} ||
        {{- include "syncgov.cel.templateKeys" . | nindent 8 }} ||
        {{- include "syncgov.cel.newKeys" . | nindent 8 }}
{{- if .Values.replicas.enabled }}

# A condition cannot see a namespace's labels, so the workloads that only those cover take an entry.
- name: workloads-by-namespace.syncgov.io
  {{- include "syncgov.webhook" (list $ "/mutate/objects" $.Values.webhook.timeoutSeconds) | nindent 2 }}
  reinvocationPolicy: IfNeeded
  {{- $selectors := include "syncgov.selected" . | fromYaml }}
  namespaceSelector:
    matchExpressions:
      {{- include "syncgov.namespaces" . | nindent 6 }}
      - {key: syncgov.io/replicas, operator: Exists}
      - {key: syncgov.io/replicas, operator: NotIn, values: ["off", "Off", "OFF", "false"]}
  objectSelector: {{ toJson $selectors.objectSelector }}
  rules:
    {{- include "syncgov.workloadRules" (list "UPDATE") | nindent 4 }}
    {{- include "syncgov.rules" (list (list "UPDATE") $kinds) | indent 4 }}
  matchConditions:
    - name: no-deploy-tool
      expression: |-
        {{- include "syncgov.cel.mayChangeCount" . | nindent 8 }} &&
        !{{ include "syncgov.cel.managed" . | nindent 8 | trim }}

# Only admission can decide who owns a count that the governor writes to /scale.
- name: own-scale.syncgov.io
  {{- include "syncgov.scaleWebhook" . | nindent 2 }}
  matchConditions:
    - name: written-by-syncgov
      expression: request.userInfo.username == '{{ include "syncgov.user" . }}'
{{- if .Values.replicas.helmScaleHook }}

- name: helm-scale.syncgov.io
  {{- include "syncgov.scaleWebhook" . | nindent 2 }}
  matchConditions:
    - name: helm-owns-the-count
      expression: oldObject.metadata.?managedFields.orValue([]).exists(m, m.manager == 'helm' && m.operation == 'Apply')
{{- end }}
{{- end }}
{{- end -}}

{{/* What both entries on /scale have. A Scale has no labels to select by. */}}
{{- define "syncgov.scaleWebhook" -}}
{{ include "syncgov.webhook" (list $ "/mutate/scale" 1) }}
namespaceSelector:
  matchExpressions:
    {{- include "syncgov.namespaces" . | nindent 4 }}
rules:
  - {operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments/scale, statefulsets/scale]}
  - {operations: [UPDATE], apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [rollouts/scale]}
  {{- range .Values.replicas.kinds }}
  - {operations: [UPDATE], apiGroups: [{{ default "" .apiGroup | quote }}], apiVersions: ["*"], resources: [{{ printf "%s/scale" .resource | quote }}]}
  {{- end }}
{{- end -}}

{{/* Rules of the ClusterRole. Only the metadata of workloads with a deferred count is watched. */}}
{{- define "syncgov.replicas.rbac" -}}
{{- if .Values.replicas.enabled }}
{{- $crds := list "scaledobjects.keda.sh" "rollouts.argoproj.io" }}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
- {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [list, watch]}
- {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [deployments/scale, statefulsets/scale], verbs: [patch]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, list, watch]}
- {apiGroups: [argoproj.io], resources: [rollouts/scale], verbs: [patch]}
{{- range .Values.replicas.kinds }}
{{- $group := default "" .apiGroup }}
{{- $crds = append $crds (printf "%s.%s" .resource $group | trimSuffix ".") }}
- {apiGroups: [{{ quote $group }}], resources: [{{ quote .resource }}], verbs: [get, list, watch]}
- {apiGroups: [{{ quote $group }}], resources: [{{ printf "%s/scale" .resource | quote }}], verbs: [patch]}
{{- end }}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], resourceNames: {{ uniq $crds | toJson }}, verbs: [list, watch]}
{{- end }}
{{- end -}}

{{/* An update changes the count. For one of replicas.kinds, only its CRD knows where in the spec that is. */}}
{{- define "syncgov.cel.mayChangeCount" -}}
{{- if .Values.replicas.kinds -}}
(request.resource.group == 'apps' || request.resource.group == 'argoproj.io' && request.resource.resource == 'rollouts'
  ? object.?spec.?replicas != oldObject.?spec.?replicas : object.?spec != oldObject.?spec)
{{- else -}}
object.?spec.?replicas != oldObject.?spec.?replicas
{{- end -}}
{{- end -}}

{{/* Either version of the workload has the label or annotation of a deploy tool, or one of ours. */}}
{{- define "syncgov.cel.managed" -}}
[object, oldObject].exists(o,
  o.metadata.?labels.orValue({}).exists(k, k in [
    'syncgov.io/mode', 'syncgov.io/replicas', 'argocd.argoproj.io/instance', 'app.kubernetes.io/instance',
    'kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name'])
  || o.metadata.?annotations.orValue({}).exists(k, k in ['argocd.argoproj.io/tracking-id', 'meta.helm.sh/release-name', 'syncgov.io/scaledBy'])
  || o.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') in ['Helm', 'helm'])
{{- end -}}
