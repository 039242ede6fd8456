{{- if include "syncgov.on" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "syncgov.webhookMetadata" . | nindent 2 }}
{{- $timeout := .Values.webhook.timeoutSeconds }}
webhooks:
  {{- if .Values.sync.enabled }}
  - name: applications.syncgov.io
    {{- include "syncgov.webhook" (list $ "/validate/applications" $timeout) | nindent 4 }}
    {{- include "syncgov.selected" . | nindent 4 }}
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [applications]}
    matchConditions:
      - name: not-the-governor
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "syncgov.name" . }}'
      - name: new-marks-or-a-sync-after-a-failure
        expression: |-
          {{- include "syncgov.cel.newMarks" . | nindent 10 }} ||
          oldObject != null && has(object.operation) && !has(oldObject.operation) &&
          oldObject.?status.?operationState.?phase.orValue('') in ['Failed', 'Error']
  {{- end }}

  {{- /* Selectors cannot say "or", so the label on the object and on its namespace take an entry each. */}}
  {{- range $on := list "object" "namespace" }}

  - name: storms-by-{{ $on }}.syncgov.io
    {{- include "syncgov.webhook" (list $ "/validate/storms" $timeout) | nindent 4 }}
    namespaceSelector:
      matchExpressions:
        {{- include "syncgov.namespaces" $ | nindent 8 }}
        {{- if eq $on "namespace" }}
        - {key: syncgov.io/storms, operator: In, values: [report, Report, REPORT, throttle, Throttle, THROTTLE]}
        {{- end }}
    objectSelector:
      matchExpressions:
        {{- include "syncgov.notOff" $ | nindent 8 }}
        {{- if eq $on "object" }}
        - {key: syncgov.io/storms, operator: In, values: [report, Report, REPORT, throttle, Throttle, THROTTLE]}
        {{- else }}
        - {key: syncgov.io/storms, operator: DoesNotExist}
        {{- end }}
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [""], apiVersions: [v1], resources: [secrets, configmaps]}
      - {operations: [UPDATE], apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [applications]}
      {{- include "syncgov.workloadRules" (list "UPDATE") | nindent 6 }}
      {{- include "syncgov.rules" (list (list "UPDATE") $.Values.storms.kinds) | indent 6 }}
    matchConditions:
      - name: an-update-or-a-new-helm-revision
        expression: (oldObject == null) == (object.metadata.?labels[?'owner'].orValue('') == 'helm' && 'version' in object.metadata.labels)
      - name: not-argo-cds-status
        expression: request.resource.resource != 'applications' || object.?spec != oldObject.?spec
  {{- end }}
{{- end }}
