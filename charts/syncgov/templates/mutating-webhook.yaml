apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "syncgov.webhookMetadata" . | nindent 2 }}
{{- $timeout := .Values.webhook.timeoutSeconds }}
webhooks:
  - name: self-check.syncgov.io
    {{- include "syncgov.webhook" (list $ "/mutate/self-check" $timeout) | nindent 4 }}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [events]}
    objectSelector:
      matchLabels:
        syncgov.io/self-check: {{ include "syncgov.name" . | quote }}
{{- if include "syncgov.on" . }}
  {{- if .Values.sync.enabled }}

  # Argo CD's status writes match none of this. Only our own annotations are compared, since
  # Argo CD 3.2 removes one of its own in a status write.
  - name: applications.syncgov.io
    {{- include "syncgov.webhook" (list $ "/mutate/applications" $timeout) | nindent 4 }}
    {{- include "syncgov.selected" . | nindent 4 }}
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [applications]}
    matchConditions:
      - name: new-settings-or-a-rolling-sync
        expression: |-
          oldObject == null ||
          (request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "syncgov.name" . }}'
            ? object.metadata.?annotations[?'syncgov.io/injected'] != oldObject.metadata.?annotations[?'syncgov.io/injected']
            : {{ include "syncgov.cel.changed" "annotations" }}
              || oldObject.metadata.?annotations.orValue({}).exists(k, k.startsWith('syncgov.io/') && !(k in object.metadata.?annotations.orValue({})))
              || object.metadata.?labels != oldObject.metadata.?labels
              || object.?spec != oldObject.?spec
              || has(object.operation) && !has(oldObject.operation) && !has(object.operation.initiatedBy)
              || object.?operation.?initiatedBy.?username.orValue('') == 'applicationset-controller' && object.?operation != oldObject.?operation)
  {{- end }}

  - name: workloads.syncgov.io
    {{- include "syncgov.webhook" (list $ "/mutate/objects" $timeout) | nindent 4 }}
    {{- include "syncgov.selected" . | nindent 4 }}
    rules:
      {{- include "syncgov.workloadRules" (list "CREATE" "UPDATE") | nindent 6 }}
    matchConditions:
      - name: has-something-to-keep
        expression: |-
          {{- if .Values.replicas.enabled }}
          oldObject != null && object.?spec.?replicas != oldObject.?spec.?replicas &&
          {{- include "syncgov.cel.managed" . | nindent 10 }} ||
          {{- end }}
          {{ include "syncgov.cel.keeps" . }} ||
          {{- include "syncgov.cel.newMarks" . | nindent 10 }}

  # The one entry whose condition is evaluated for every Secret. Each further one would slow them all.
  # Namespaces are here for their labels: a misspelt opt-out must not pass for one.
  - name: keep.syncgov.io
    {{- include "syncgov.webhook" (list $ "/mutate/objects" $timeout) | nindent 4 }}
    namespaceSelector:
      matchExpressions:
        {{- include "syncgov.namespaces" . | nindent 8 }}
    objectSelector:
      matchExpressions:
        {{- include "syncgov.notOff" . | nindent 8 }}
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [""], apiVersions: [v1], resources: [secrets, configmaps, namespaces]}
      {{- include "syncgov.rules" (list (list "CREATE" "UPDATE") .Values.keep.kinds) | indent 6 }}
    matchConditions:
      - name: has-something-to-keep
        expression: |-
          {{ include "syncgov.cel.keeps" . }} ||
          {{- include "syncgov.cel.newMarks" . | nindent 10 }}
  {{- if and .Values.replicas.enabled .Values.replicas.helmScaleHook }}

  # A Scale has no labels to select by.
  - name: helm-scale.syncgov.io
    {{- include "syncgov.webhook" (list $ "/mutate/scale" 1) | nindent 4 }}
    namespaceSelector:
      matchExpressions:
        {{- include "syncgov.namespaces" . | nindent 8 }}
    rules:
      - {operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments/scale, statefulsets/scale]}
      - {operations: [UPDATE], apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [rollouts/scale]}
    matchConditions:
      - name: helm-owns-the-count
        expression: oldObject.metadata.?managedFields.orValue([]).exists(m, m.manager == 'helm' && m.operation == 'Apply')
  {{- end }}
{{- end }}
