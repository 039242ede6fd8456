{{/* Entries of the MutatingWebhookConfiguration. They follow keep's, so a kept value is no change. */}}
{{- define "syncgov.storms.mutating" -}}
{{- range $on := list "object" "namespace" }}

- name: churn-by-{{ $on }}.syncgov.io
  {{- include "syncgov.webhook" (list $ "/mutate/churn" $.Values.webhook.timeoutSeconds) | nindent 2 }}
  {{- include "syncgov.storms.selectors" (list $ $on) | nindent 2 }}
  rules:
    - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}
  matchConditions:
    - name: the-writer-names-itself-as-deploy-tools-do
      expression: has(request.options) && has(request.options.fieldManager)
    - name: not-a-helm-revision
      expression: object.?type.orValue('') != 'helm.sh/release.v1'
{{- end }}
{{- end -}}

{{/* Entries of the ValidatingWebhookConfiguration. */}}
{{- define "syncgov.storms.validating" -}}
{{- range $on := list "object" "namespace" }}

- name: storms-by-{{ $on }}.syncgov.io
  {{- include "syncgov.webhook" (list $ "/validate/storms" $.Values.webhook.timeoutSeconds) | nindent 2 }}
  {{- include "syncgov.storms.selectors" (list $ $on) | nindent 2 }}
  rules:
    - {operations: [CREATE, UPDATE], apiGroups: [""], apiVersions: [v1], resources: [secrets, configmaps]}
    - {operations: [UPDATE], apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [applications]}
    {{- include "syncgov.workloadRules" (list "UPDATE") | nindent 4 }}
    {{- include "syncgov.rules" (list (list "UPDATE") (concat (default list $.Values.storms.kinds) (default list $.Values.replicas.kinds) | uniq)) | indent 4 }}
  matchConditions:
    - name: an-update-or-the-start-or-end-of-a-helm-revision
      expression: |-
        object.metadata.?labels[?'owner'].orValue('') == 'helm' && 'version' in object.metadata.labels
          ? oldObject == null || oldObject.metadata.?labels[?'status'].orValue('') in ['pending-install', 'pending-upgrade']
          : oldObject != null
    - name: not-argo-cds-status
      expression: request.resource.resource != 'applications' || object.?spec != oldObject.?spec
{{- end }}
{{- end -}}

{{/*
Selectors cannot say "or", so the label on the object and on its namespace take an entry each.
Takes (list $ "object") or (list $ "namespace").
*/}}
{{- define "syncgov.storms.selectors" -}}
namespaceSelector:
  matchExpressions:
    {{- include "syncgov.namespaces" (first .) | nindent 4 }}
    {{- if eq (last .) "namespace" }}
    {{- include "syncgov.switchedOn" "syncgov.io/storms" | nindent 4 }}
    {{- end }}
objectSelector:
  matchExpressions:
    {{- include "syncgov.notOff" (first .) | nindent 4 }}
    {{- if eq (last .) "object" }}
    {{- include "syncgov.switchedOn" "syncgov.io/storms" | nindent 4 }}
    {{- else }}
    - {key: syncgov.io/storms, operator: DoesNotExist}
    {{- end }}
{{- end -}}
