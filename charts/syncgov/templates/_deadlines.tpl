{{/* Entries of the MutatingWebhookConfiguration. */}}
{{- define "syncgov.deadlines.mutating" -}}
{{- if .Values.sync.enabled }}
# Argo CD's status writes match none of this. Only our own annotations are compared, since
# Argo CD 3.2 removes one of its own in a status write.
- name: applications.syncgov.io
  {{- include "syncgov.webhook" (list $ "/mutate/applications" $.Values.webhook.timeoutSeconds) | nindent 2 }}
  {{- include "syncgov.selected" . | nindent 2 }}
  rules:
    - {operations: [CREATE, UPDATE], apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [applications]}
  matchConditions:
    - name: new-settings-or-a-rolling-sync
      expression: |-
        oldObject == null ||
        (request.userInfo.username == '{{ include "syncgov.user" . }}'
          ? object.metadata.?annotations[?'syncgov.io/injected'] != oldObject.metadata.?annotations[?'syncgov.io/injected']
          : {{ include "syncgov.cel.changed" "annotations" }}
            || oldObject.metadata.?annotations.orValue({}).exists(k, k.startsWith('syncgov.io/') && !(k in object.metadata.?annotations.orValue({})))
            || object.metadata.?labels != oldObject.metadata.?labels
            || object.?spec != oldObject.?spec
            || has(object.operation) && !has(oldObject.operation) && !has(object.operation.initiatedBy)
            || object.?operation.?initiatedBy.?username.orValue('') == 'applicationset-controller' && object.?operation != oldObject.?operation)
{{- end }}
{{- end -}}

{{/* Entries of the ValidatingWebhookConfiguration. */}}
{{- define "syncgov.deadlines.validating" -}}
{{- if .Values.sync.enabled }}
- name: applications.syncgov.io
  {{- include "syncgov.webhook" (list $ "/validate/applications" $.Values.webhook.timeoutSeconds) | nindent 2 }}
  {{- include "syncgov.selected" . | nindent 2 }}
  rules:
    - {operations: [CREATE, UPDATE], apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [applications]}
  matchConditions:
    - name: not-the-governor
      expression: request.userInfo.username != '{{ include "syncgov.user" . }}'
    - name: new-keys-or-a-sync-after-a-failure
      expression: |-
        {{- include "syncgov.cel.newKeys" . | nindent 8 }} ||
        oldObject != null && has(object.operation) && !has(oldObject.operation) &&
        oldObject.?status.?operationState.?phase.orValue('') in ['Failed', 'Error']
{{- end }}
{{- end -}}

{{/* Rules of the ClusterRole. */}}
{{- define "syncgov.deadlines.rbac" -}}
{{- if .Values.sync.enabled }}
- {apiGroups: [argoproj.io], resources: [applications], verbs: [list, watch, patch]}
- {apiGroups: [argoproj.io], resources: [appprojects], verbs: [get]}
# To tell whether what a sync waits for is paused, or has finished.
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get]}
- {apiGroups: [apps], resources: [deployments], verbs: [get]}
- {apiGroups: [batch], resources: [jobs], verbs: [get]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], resourceNames: [applications.argoproj.io], verbs: [list, watch]}
# To tell a stuck worker from an Argo CD that waits for a sync window, or takes no Application from a namespace.
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], resourceNames: [appprojects.argoproj.io], verbs: [get]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [argocd-cmd-params-cm], verbs: [get]}
{{- end }}
{{- end -}}
